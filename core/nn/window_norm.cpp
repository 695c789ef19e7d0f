#include "nn/window_norm.hpp"

#include "graph/spatial.hpp"

namespace nnrun {

NormalizedWindow::NormalizedWindow(const WindowNorm& norm, Value window)
    : norm_(norm), values_(window) {
  if (norm.kind == WindowNorm::Kind::none) return;
  Value values = by_series(window);
  const Dims dims = values.dims();
  const auto mean = [&](Value it) { return sum_channels(it) / static_cast<double>(dims.channels); };
  if (norm.kind == WindowNorm::Kind::log) {
    values = values - norm.zero;
    scale_ = at_least(mean(values), WindowNorm::least_scale);
    values =
        apply(NNRUN_LOG, {at_least(values / broadcast(scale_, dims), WindowNorm::least_ratio)});
  } else {
    level_ = mean(values);
    values = values - broadcast(level_, dims);
  }
  if (norm.kind == WindowNorm::Kind::scale) {
    constexpr double least_variance = WindowNorm::least_scale * WindowNorm::least_scale;
    scale_ = apply(NNRUN_SQRT, {at_least(mean(values * values), least_variance)});
    values = values / broadcast(scale_, dims);
  }
  values_ = flatten(values);
}

Value NormalizedWindow::restore(Value outputs) const {
  if (norm_.kind == WindowNorm::Kind::none) return outputs;
  const Value values = by_series(outputs);
  const auto each = [&](Value it) { return broadcast(it, values.dims()); };
  if (norm_.kind == WindowNorm::Kind::level) return flatten(values + each(level_));
  return flatten(norm_.kind == WindowNorm::Kind::scale
                     ? fma(values, each(scale_), each(level_))
                     : fma(exp(values), each(scale_), norm_.zero));
}

Value NormalizedWindow::by_series(Value values) const {
  return reshape(values, {{1, norm_.series}, values.width() / norm_.series});
}

}  // namespace nnrun
