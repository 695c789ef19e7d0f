#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "graph/graph.hpp"

namespace nnrun {

/// Brings each series of a window to a common level and scale, so that one network serves series of
/// any size and follows a trend beyond the training rows (after Kim et al., 2022).
struct WindowNorm {
  /// Nothing; less the mean; that over the deviation; or the logarithm of the ratio to the mean.
  enum class Kind { none, level, scale, log };
  static constexpr std::array<std::string_view, 4> names{"none", "level", "scale", "log"};
  /// What keeps a constant window, or a zero under `log`, finite.
  static constexpr double least_scale = 0x1p-60, least_ratio = 0x1p-6;

  Kind kind = Kind::none;
  int64_t series = 1;  ///< They lie one after another
  double zero = 0;     ///< For `log`: the scaled value of the user's 0

  bool operator==(const WindowNorm&) const = default;
};

/// One window on its way through a network.
class NormalizedWindow {
 public:
  NormalizedWindow(const WindowNorm& norm, Value window);

  Value values() const { return values_; }
  /// The inverse, for as many later values of each series.
  Value restore(Value outputs) const;

 private:
  Value by_series(Value values) const;

  WindowNorm norm_;
  Value values_, level_ = 0, scale_ = 1;
};

}  // namespace nnrun
