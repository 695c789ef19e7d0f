#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "network/activation.hpp"

namespace nnrun {

struct Layer {
  int64_t size = 0;
  const Activation* activation = nullptr;
};

/// A row-major tensor's place among a network's weights.
struct Parameter {
  std::string name;
  size_t layer = 0;
  bool is_bias = false;
  int64_t rows = 1;  ///< A matrix has one for each of its layer's inputs
  int64_t columns = 0;
  int64_t offset = 0;

  int64_t count() const { return rows * columns; }
};

/// A chain of dense layers. Its weights lie in one flat array, each tensor's start aligned.
class Network {
 public:
  /// Programs index the flat array with i32.
  static constexpr int64_t max_weights = int64_t{1} << 30;

  /// Throws std::length_error past `max_weights`.
  Network(int64_t input_width, std::vector<Layer> layers);

  int64_t input_width() const { return input_width_; }
  int64_t output_width() const { return layers_.back().size; }
  const std::vector<Layer>& layers() const { return layers_; }
  /// Each layer's matrix, then its bias.
  const std::vector<Parameter>& parameters() const { return parameters_; }
  int64_t parameter_count() const;
  /// The flat array's length, with its padding.
  int64_t flat_size() const { return flat_size_; }

 private:
  void add_parameter(Parameter parameter);

  int64_t input_width_;
  std::vector<Layer> layers_;
  std::vector<Parameter> parameters_;
  int64_t flat_size_ = 0;
};

/// "layer1" for the first.
std::string layer_name(size_t layer);

}  // namespace nnrun
