#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "graph/window.hpp"

// The shape of a convolutional layer, apart from any graph.
namespace nnrun {

enum class PaddingRule { same, valid, causal };
inline constexpr std::array<std::string_view, 3> padding_names{"same", "valid", "causal"};
inline std::string_view name_of(PaddingRule rule) {
  return padding_names.at(static_cast<size_t>(rule));
}

struct Convolution {
  /// Of a kernel or a pool. A program has an instruction for each.
  static constexpr int64_t most_taps = 1024;
  /// How far a layer's taps may reach, in positions or in the steps of a sequence.
  static constexpr int64_t longest_reach = 1 << 20;

  bool is_2d = false;  ///< Otherwise every height is 1
  Window window;
  PaddingRule padding = PaddingRule::same;
  Size2d pool;

  /// The zeros on each side. They don't depend on the input's size, as those of PyTorch don't.
  Size2d zeros_before() const;
  Size2d zeros_after() const;
  /// The positions of its results for an input of this size, before pooling; perhaps none.
  Size2d results_for(Size2d input) const;
  /// Why it can't be built; empty if it can.
  std::string fault() const;
  /// "5", or for an image "3x3".
  std::string text_of(Size2d size) const;

  bool operator==(const Convolution&) const = default;
};

/// Which steps of a sequence have a value after some convolutions along it: position j stands at
/// step `first + j * period`, and exists if that step does.
struct StepGrid {
  int64_t period = 1;
  int64_t first = 0;
  int64_t lookahead = 0;  ///< How many later steps a value depends on

  /// The sizes stop growing beyond `Convolution::longest_reach`.
  StepGrid after(const Convolution& conv) const;
  bool has_every_step() const { return period == 1 && first == 0; }
  /// The positions in a sequence of so many steps.
  int64_t count(int64_t steps) const {
    return steps <= first ? 0 : (steps - first - 1) / period + 1;
  }
};

}  // namespace nnrun
