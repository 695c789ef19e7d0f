#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "nn/activation.hpp"
#include "nn/cell.hpp"
#include "nn/convolution.hpp"
#include "nn/embedding.hpp"
#include "nn/window_norm.hpp"

namespace nnrun {

struct Module;

/// Neighbouring columns of the scaled inputs.
struct Input {
  std::string name;
  int64_t first = 0;
  int64_t width = 0;
  std::optional<Dims> image;  ///< Where they are its pixels

  bool operator==(const Input&) const = default;
};

/// What a layer reads of one input or layer.
struct Link {
  std::string source;
  std::vector<int64_t> delays{0};  ///< Ascending and distinct

  bool operator==(const Link&) const = default;
};

struct Layer {
  int64_t size = 0;                        ///< Units, or a convolution's filters
  const Activation* activation = nullptr;  ///< Null where the cell has its own
  const Cell* cell = &all_cells().front();
  std::string name;
  bool has_bias = true;
  std::vector<Link> from;
  /// Of a layer with targets: where its values start among the network's outputs.
  std::optional<int64_t> first_output;

  std::optional<Convolution> conv;
  std::optional<Embedding> embedding;
  /// A network keeps those that fit the layer, and puts them in the order in which they act.
  std::vector<const Module*> modules;
  /// A network sets these for a convolution: its input's shape, and its output's positions. Along a
  /// sequence they are those of one step.
  Dims reads;
  Size2d grid;
  bool is_frozen = false;  ///< Training leaves its weights alone. It isn't stored

  /// Above 0 it integrates: each step adds its value over this to its last output. Output errors
  /// that it reads count in full.
  int64_t time_scale = 0;
  /// Read with a delay, this output gives the measured value less its own, or 0 without one.
  bool feeds_back_error = false;
  /// It was the only output of a network with feedback, which is now a branch of a blend.
  bool is_branch_output = false;
  /// It has no weights, and gives the window that it reads, normalized.
  std::optional<WindowNorm> window;
  /// It reads such a layer, and its output goes back to that window's level and scale.
  bool restores_window = false;

  /// Whether those that read its past get the measured outputs, where there are any.
  bool is_measured() const { return first_output || is_branch_output; }
  /// Otherwise its modules or its `window` compute all.
  bool has_gates() const { return !conv && !embedding && !window; }
  /// The values in its output.
  int64_t width() const { return size * grid.area(); }
  /// At how many positions its weights are applied.
  int64_t positions() const { return conv ? grid.area() * conv->pool.area() : 1; }

  bool operator==(const Layer&) const = default;
};

/// Why some layers are no network. The message names them.
struct NetworkError : std::runtime_error {
  NetworkError(std::string culprit, const std::string& message)
      : std::runtime_error(message), part(std::move(culprit)) {}

  std::string part;  ///< The layer or input to mend
};

}  // namespace nnrun
