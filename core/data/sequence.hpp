#pragma once

#include <cstddef>

namespace nnrun {

/// Neighbouring rows that are successive steps. Neither taps nor state reach beyond them.
struct Sequence {
  std::size_t first = 0;
  std::size_t length = 0;  ///< From 1 up

  std::size_t end() const { return first + length; }
  std::size_t last() const { return end() - 1; }
  bool operator==(const Sequence&) const = default;
};

}  // namespace nnrun
