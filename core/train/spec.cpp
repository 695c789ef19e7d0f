#include "train/spec.hpp"

#include <algorithm>

#include "nn/initial_weights.hpp"

namespace nnrun {

std::vector<double> first_weights(const Spec& spec) {
  if (!spec.uses_nguyen_widrow) return initial_weights(*spec.network, spec.seed);
  std::vector<InputSpan> spans;
  for (const InputColumn& column : spec.data->schema.inputs) {
    const auto [low, high] =
        std::minmax({column.scaling.apply(column.low), column.scaling.apply(column.high)});
    spans.push_back(column.is_text() ? InputSpan{0, 1} : InputSpan{low, high});
    spans.insert(spans.end(), column.width() - 1, InputSpan{0, 1});
  }
  return nguyen_widrow_weights(*spec.network, spec.seed, spans);
}

}  // namespace nnrun
