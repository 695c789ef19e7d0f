#include "nn/loss.hpp"

#include "nn/losses/cross_entropy.hpp"
#include "nn/losses/huber.hpp"

namespace nnrun {

Value Comparison::error() const {
  const Value difference = output - target;
  return has_gaps ? select(equal(target, target), difference, 0) : difference;
}

std::span<const Loss> all_losses() {
  static constexpr Loss table[] = {
      {"mse", [](const Comparison& row) { return row.error() * row.error(); }},
      {"mae", [](const Comparison& row) { return abs(row.error()); }},
      {"huber", losses::huber},
      {"cross_entropy", losses::cross_entropy, true},
  };
  return table;
}

}  // namespace nnrun
