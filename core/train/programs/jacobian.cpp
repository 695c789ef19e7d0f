#include "train/programs/jacobian.hpp"

#include <algorithm>

namespace nnrun {

int64_t JacobianColumns::of(int64_t offset) const {
  int64_t column = 0;
  for (const Parameter& parameter : network_.parameters()) {
    column += std::clamp<int64_t>(offset - parameter.offset, 0, parameter.count());
  }
  return column;
}

Value scaled_error(Value output, Value target, const std::optional<Value>& weight, Value counts) {
  output.graph().set_label("error");
  const Value is_present = equal(target, target);
  const Value is_used = select(counts, is_present, 0);
  const Value error = output - target;
  if (!weight) return select(is_used, error, 0);
  const Value scale = apply(NNRUN_SQRT, {*weight});
  return select(is_used, error * scale, 0);
}

}  // namespace nnrun
