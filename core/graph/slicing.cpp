#include "graph/slicing.hpp"

#include <algorithm>

#include "base/division.hpp"
#include "graph/operator.hpp"
#include "graph/spatial.hpp"

namespace nnrun {
namespace {

void write_copy(Program& program, const Operand& to, const Operand& from, int64_t count) {
  program.map(NNRUN_COPY, {1, count}, to.along(Axis::n), {from.along(Axis::n)});
}

void write_take(const OperatorSite& site) {
  for (int64_t place = 0; const auto [first, count] : site.geometry.slices) {
    write_copy(site.program, site.out.at(place), site.in[0].at(first), count);
    place += count;
  }
}

void write_concatenation(const OperatorSite& site) {
  for (size_t part = 0; const auto [first, count] : site.geometry.slices)
    write_copy(site.program, site.out.at(first), site.in.at(part++), count);
}

/// Slices may overlap, so their parts add up.
void write_take_gradient(const OperatorSite& site) {
  write_zeros(site.program, site.out, site.geometry.from.size());
  for (int64_t place = 0; const auto [first, count] : site.geometry.slices) {
    const Operand sum = site.out.at(first).along(Axis::n);
    site.program.map(NNRUN_ADD, {1, count}, sum, {sum, site.in[0].at(place).along(Axis::n)});
    place += count;
  }
}

constexpr Operator take_gradient{Operator::Code::derivative, write_take_gradient};

constexpr Operator taking{Operator::Code::take, write_take,
                          [](const Geometry& it, Value, size_t, Value delta) {
                            return add_operation(take_gradient, it, it.from, {delta});
                          }};

constexpr Operator concatenation{Operator::Code::concatenate, write_concatenation,
                                 [](const Geometry& it, Value, size_t place, Value delta) {
                                   return take(delta, {it.slices[place]});
                                 }};

}  // namespace

Value take(Value x, std::vector<Slice> slices) {
  if (slices == std::vector{Slice{0, x.width()}}) return x;
  const Dims to{{}, total_count(slices)};
  return add_operation(taking, {.from = {{}, x.width()}, .to = to, .slices = std::move(slices)}, to,
                       {x});
}

Value concatenate(std::span<const Value> parts) {
  if (parts.size() == 1) return flatten(parts.front());
  // A node has three inputs.
  const auto each = static_cast<size_t>(divide_up(std::ssize(parts), 3));
  std::vector<Value> inputs;
  Geometry geometry;
  for (size_t first = 0; first < parts.size(); first += each) {
    inputs.push_back(concatenate(parts.subspan(first, std::min(each, parts.size() - first))));
    geometry.slices.push_back({total_count(geometry.slices), inputs.back().width()});
  }
  geometry.to = {{}, total_count(geometry.slices)};
  return add_operation(concatenation, geometry, geometry.to, inputs);
}

}  // namespace nnrun
