#include <ranges>

#include "graph/lowering.hpp"
#include "graph/operator.hpp"
#include "graph/spatial.hpp"

namespace nnrun {
namespace {

/// A map over a row of results, into a buffer of its own.
Operand map_row(const OperatorSite& site, const WindowRow& row, uint32_t function,
                std::initializer_list<Operand> inputs) {
  const TensorView result{site.program.local(site.out.element_type(), site.geometry.to.pitch()),
                          row.shape()};
  site.program.map(function, row.shape(), result.elements(), inputs);
  return result.elements();
}

/// Whether a tap holds its window's result. The site's first inputs are the pooling's own input
/// and result.
Operand is_largest(const OperatorSite& site, const WindowRow& row, Size2d tap) {
  return map_row(site, row, NNRUN_EQUAL, {row.taps(site.in[0], tap), row.results(site.in[1])});
}

void write_max_pool(const OperatorSite& site) {
  const std::vector<Size2d> taps = taps_of(site.geometry.window);
  WindowRow::for_each(site, [&](const WindowRow& row) {
    Operand best = row.taps(site.in[0], taps.front());
    for (const Size2d tap : taps | std::views::drop(1)) {
      best = map_row(site, row, NNRUN_MAX, {best, row.taps(site.in[0], tap)});
    }
    site.program.map(NNRUN_COPY, row.shape(), row.results(site.out), {best});
  });
}

void write_pool_gradient(const OperatorSite& site) {
  const Geometry& it = site.geometry;
  const Operand zero = constant(site.out.element_type(), 0);
  const bool covers_all = it.to.size() * it.window.kernel.area() == it.from.size();
  if (!covers_all) write_zeros(site.program, site.out, it.from.size());
  WindowRow::for_each(site, [&](const WindowRow& row) {
    Operand unclaimed = row.results(site.in[2]), claims;
    for (const Size2d tap : taps_of(it.window)) {
      if (claims.buffer != NNRUN_UNUSED) {
        unclaimed = map_row(site, row, NNRUN_SELECT, {claims, zero, unclaimed});
      }
      claims = is_largest(site, row, tap);
      site.program.map(NNRUN_SELECT, row.shape(), row.taps(site.out, tap),
                       {claims, unclaimed, zero});
    }
  });
}

void write_pool_tangent(const OperatorSite& site) {
  const std::vector<Size2d> taps = taps_of(site.geometry.window);
  WindowRow::for_each(site, [&](const WindowRow& row) {
    Operand chosen = row.taps(site.in[2], taps.back());
    for (const Size2d tap : taps | std::views::reverse | std::views::drop(1)) {
      chosen = map_row(site, row, NNRUN_SELECT,
                       {is_largest(site, row, tap), row.taps(site.in[2], tap), chosen});
    }
    site.program.map(NNRUN_COPY, row.shape(), row.results(site.out), {chosen});
  });
}

constexpr Operator pool_gradient{Operator::Code::derivative, write_pool_gradient};
constexpr Operator pool_tangent{Operator::Code::derivative, write_pool_tangent};

Value pooling_vjp(const Geometry& it, Value y, size_t /*place*/, Value delta) {
  return add_operation(pool_gradient, it, it.from, {y.graph().inputs_of(y.id())[0], y, delta});
}

Value pooling_jvp(const Tangents& tangents);

constexpr Operator pooling{Operator::Code::max_pool, write_max_pool, pooling_vjp, pooling_jvp};

Value pooling_jvp(const Tangents& tangents) {
  const auto& [it, in, of] = tangents;
  const Value result = add_operation(pooling, it, it.to, in);
  return add_operation(pool_tangent, it, it.to, {in[0], result, *of[0]});
}

}  // namespace

Value max_pool(Value x, Size2d size) {
  const Window window{size, size};
  const Dims to{window.places_in(x.dims().grid), x.dims().channels};
  return add_operation(pooling, {x.dims(), to, window}, to, {x});
}

}  // namespace nnrun
