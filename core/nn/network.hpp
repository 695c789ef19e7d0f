#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "nn/conv_stack.hpp"
#include "nn/layer.hpp"
#include "nn/readout.hpp"

namespace nnrun {

/// A row-major tensor's place among a network's weights.
struct Parameter {
  /// A gate has these for each of its layer's links, and for a recurrent cell's own last output.
  /// A module may have a `vector` too, which is shaped as a bias is.
  enum class Role { weight, bias, state_weight, state_bias, vector };

  std::string name;
  size_t layer = 0;
  size_t gate = 0;
  Role role = Role::weight;
  size_t link = 0;   ///< Of a weight
  int64_t rows = 1;  ///< A weight has the source's width for each delay, the longest delay first
  int64_t columns = 0;
  int64_t offset = 0;
  std::vector<int64_t> shape;   ///< As it is stored, where its rows are several axes
  std::optional<double> start;  ///< Of every element, where they don't start at random
  std::optional<double> bound;  ///< Of a random start, in place of the layer's rule
  double rate = 1;              ///< Its share of the learning rate; with 0 it never changes
  bool decays = true;           ///< Whether weight decay applies

  bool is_bias() const { return role != Role::weight && role != Role::state_weight; }
  int64_t count() const { return rows * columns; }
};

/// Which steps of a sequence give its predictions.
struct Timing {
  Readout readout = Readout::step;
  int64_t warmup = 0;  ///< The leading steps that only set the state

  bool operator==(const Timing&) const = default;
};

/// Adjacent delays of one input, which some layer reads as one vector.
struct InputTaps {
  const Input* input;
  TapRun run;

  auto operator<=>(const InputTaps&) const = default;
};

/// Layers that read inputs and each other, now or some steps ago. Its weights lie in one flat
/// array, each tensor's start aligned.
class Network {
 public:
  /// Programs index the flat array with i32.
  static constexpr int64_t max_weights = int64_t{1} << 30;

  /// Throws NetworkError.
  Network(std::vector<Input> inputs, std::vector<Layer> layers, Timing timing = {});
  /// A `chain` without delays.
  Network(int64_t input_width, std::vector<Layer> layers);

  const std::vector<Input>& inputs() const { return inputs_; }
  /// `in_order_of_use`.
  const std::vector<Layer>& layers() const { return layers_; }
  const Timing& timing() const { return timing_; }
  const ConvStack& convolutions() const { return convolutions_; }
  /// Null where the name is of the other kind.
  const Input* find_input(const std::string& name) const;
  const Layer* find_layer(const std::string& name) const;

  /// The layer with a `window` that this one reads, or null.
  const Layer* window_of(const Layer& layer) const;

  /// Of an input or a layer.
  int64_t width_of(const std::string& source) const;
  int64_t input_width() const { return input_width_; }
  int64_t output_width() const;
  /// The layers with targets.
  std::vector<const Layer*> outputs() const;
  /// Each once, in the order of first use.
  std::vector<InputTaps> input_taps() const;
  /// The longest delay at which any layer reads this one.
  int64_t longest_delay_of(const Layer& layer) const;

  /// Whether any layer has one of `all_modules`.
  bool has_modules() const;
  /// Whether a step needs what was computed at another.
  bool has_state() const { return has_state_; }
  bool has_feedback() const;
  /// Whether it blends networks with feedback.
  bool has_branch_outputs() const;
  /// Whether it takes a sequence at a time. Otherwise rows are independent, even with taps.
  bool takes_sequences() const { return has_state() || timing_.readout != Readout::step; }
  /// Whether it reads an input at another step.
  bool has_taps() const;

  const std::vector<Parameter>& parameters() const { return parameters_; }
  /// A layer's: those of each gate, in the order of roles and links, and then its modules'.
  std::span<const Parameter> parameters_of(size_t layer) const;
  /// By its name after the layer's.
  const Parameter& parameter_of(size_t layer, std::string_view name) const;
  /// The tensor that holds this element of the flat array.
  const Parameter& parameter_at(int64_t offset) const;
  int64_t parameter_count() const;
  /// About how many products a row or a step takes: filters count at each position.
  int64_t product_count() const;
  /// The flat array's length, with its padding.
  int64_t flat_size() const { return flat_size_; }

  bool operator==(const Network& other) const {
    return inputs_ == other.inputs_ && layers_ == other.layers_ && timing_ == other.timing_;
  }

 private:
  void survey_links();
  void check_timing() const;
  void check_embedding(const Layer& layer) const;
  void check_window(const Layer& layer) const;
  void add_modules(size_t layer);
  void add_gate(size_t layer, size_t gate);
  void add_parameter(Parameter parameter);

  std::vector<Input> inputs_;
  std::vector<Layer> layers_;
  Timing timing_;
  ConvStack convolutions_;
  std::vector<Parameter> parameters_;
  std::map<std::string, size_t> input_places_, layer_places_;
  std::map<std::string, int64_t> longest_delays_;  ///< By source
  int64_t flat_size_ = 0, input_width_ = 0;
  bool has_state_ = false;
};

/// A link's delays as runs, the oldest first. A layer's present value isn't stored beside its past
/// ones, so with `present_apart` delay 0 is a run of its own.
std::vector<TapRun> runs_of(const Link& link, bool present_apart);

}  // namespace nnrun
