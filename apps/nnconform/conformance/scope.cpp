#include "conformance/scope.hpp"

#include <algorithm>

namespace nnrun::conformance {
namespace {

int64_t row_stride(const Value& value) { return value.view.stride[NNRUN_AXIS_M]; }
int64_t column_stride(const Value& value) { return value.view.stride[NNRUN_AXIS_N]; }

Extents joined(Extents loops, Shape shape) {
  loops.insert(loops.end(), {{Axis::m, shape.m}, {Axis::n, shape.n}});
  return loops;
}

/// A real program has no stride along an axis of one element.
Value with_shape(const Operand& view, Shape shape, bool writable) {
  return {shape.m == 1 ? view.along(Axis::m, 0) : view, shape, writable};
}

}  // namespace

Value Value::row(int64_t index) const {
  return with_shape(view.at(index * row_stride(*this)), {1, shape.n}, writable);
}

Value Value::transposed() const {
  return {view.along(Axis::m, column_stride(*this)).along(Axis::n, row_stride(*this)),
          {shape.n, shape.m},
          writable};
}

Value Value::row_along(Axis axis, int64_t count, bool backwards) const {
  Value slice = row(backwards ? count - 1 : 0);
  slice.view = slice.view.along(axis, backwards ? -row_stride(*this) : row_stride(*this));
  return slice;
}

Scope Scope::enter(Axis axis, int64_t count, uint32_t flags) const {
  const bool independent = (flags & NNRUN_INDEPENDENT) != 0;
  Scope inner = *this;
  inner.loops_.push_back({axis, count});
  inner.independent_.push_back(independent);
  inner.iterations_ *= count;
  for (Value& value : inner.values_) value.writable = value.writable && !independent;
  std::vector<int32_t> divided;
  for (const Value& value : values_) {
    const int32_t buffer = value.view.buffer;
    if (value.shape.m < count || std::ranges::count(divided, buffer) > 0) continue;
    Value slice = value.row_along(axis, count, independent ? strays(0.3) : rng().chance(0.5));
    if (independent) slice.writable = value.writable && rng().chance(0.3);
    if (independent && slice.writable) {
      // Each iteration gets one row for its own, and so must lose every other view of the buffer.
      std::erase_if(inner.values_, [&](const Value& other) { return other.view.buffer == buffer; });
      divided.push_back(buffer);
    }
    inner.keep(slice);
  }
  inner.inherited_ = inner.values_.size();
  return inner;
}

int64_t Scope::size(int64_t most) const {
  const int64_t typical = rng().one_of({1, 2, 3, 4, 7, 8, 10, 16, 24, 31, 32, 32, 33, 50, 64, 128});
  const int64_t wanted = rng().chance(0.3) ? rng().between(1, 300) : typical;
  return wanted <= most ? wanted : rng().between((most + 1) / 2, std::max<int64_t>(most, 1));
}

int64_t Scope::block(int64_t terms) const {
  if (strays(0.5)) return rng().between(1, terms);
  return rng().one_of<int64_t>({terms, terms, terms, 32, 16, (terms + 15) / 16});
}

Layout Scope::layout() const {
  using enum Layout;
  return strays(0.4) ? rng().one_of({shifted, padded, transposed, reversed, spaced}) : dense;
}

Value Scope::cut(Value value, Shape shape) const {
  const int64_t top = rng().between(0, value.shape.m - shape.m);
  const int64_t left = rng().between(0, value.shape.n - shape.n);
  Operand view = value.view.at(top * row_stride(value) + left * column_stride(value));
  if (strays(0.15)) {
    view = view.at((shape.n - 1) * column_stride(value)).along(Axis::n, -column_stride(value));
  }
  return with_shape(view, shape, value.writable);
}

Value Scope::fitted(const Value& value) const {
  Shape shape = value.shape;
  if (rng().chance(0.15)) shape.n = size(shape.n);
  shape.n = std::min(shape.n, room());
  shape.m = std::min(shape.m, room() / shape.n);
  return cut(value, shape);
}

Value Scope::pick() const {
  const auto last = std::ssize(values_) - 1;
  const int64_t first = strays(0.3) ? 0 : std::min(static_cast<int64_t>(inherited_), last);
  const Value& value = values_[rng().chance(0.7) ? last : rng().between(first, last)];
  return fitted(strays(0.08) ? value.transposed() : value);
}

Value Scope::pick_writable() {
  for (int attempt = 0; attempt < 8; ++attempt) {
    const Value& value = values_[rng().between(0, std::ssize(values_) - 1)];
    if (value.writable) return fitted(value);
  }
  const Value source = pick();
  keep(map(NNRUN_COPY, source.shape, {source.view}));
  return values_.back();
}

Value Scope::partner(Shape shape) const {
  for (int attempt = 0; attempt < 6; ++attempt) {
    Value value = values_[rng().between(0, std::ssize(values_) - 1)];
    if (strays(0.1)) value = value.transposed();
    const Shape part{value.shape.m == 1 ? 1 : shape.m, value.shape.n == 1 ? 1 : shape.n};
    if (value.shape.m < part.m || value.shape.n < part.n) continue;
    if (value.shape.m > part.m && !strays(1)) continue;
    const Operand view = cut(value, part).view;
    return {part.n == 1 ? view.along(Axis::n, 0) : view, shape};
  }
  if (rng().chance(0.3)) return {data(shape).view, shape};
  return {parameters({1, shape.n}, 1, loops_.empty() ? 0 : loops_.size() - 1).view, shape};
}

Value Scope::data(Shape shape) const {
  return with_shape(draft_.input(joined(loops_, shape), layout()), shape, true);
}

Value Scope::parameters(Shape shape, double scale, size_t depth) const {
  Extents members;
  for (size_t outer = 0; outer < depth; ++outer) {
    if (independent_[outer]) members.push_back(loops_[outer]);
  }
  return with_shape(draft_.bound(draft_.type, joined(members, shape), Fill::plain, layout(), scale),
                    shape, false);
}

Value Scope::blank(Type type, Shape shape) const {
  if (strays(0.1)) {
    return with_shape(draft_.bound(type, joined(loops_, shape), Fill::poisoned, layout()), shape,
                      true);
  }
  return with_shape(draft_.local(type, extents_of(shape), layout()), shape, true);
}

Value Scope::map(uint32_t function, Shape shape, std::initializer_list<Operand> inputs) const {
  const Value result = blank(inputs.begin()->element_type(), shape);
  program().map(function, shape, result.view, inputs);
  return result;
}

Value Scope::scaled(const Value& value, double factor) const {
  return map(NNRUN_MULTIPLY, value.shape, {value.view, draft_.number(factor)});
}

void Scope::show(const Value& value) const {
  const Operand out = draft_.output(joined(loops_, value.shape), layout());
  program().map(NNRUN_COPY, value.shape, with_shape(out, value.shape, true).view, {value.view});
}

void Scope::show_leftovers() const {
  for (const Value& value : std::span(values_).subspan(inherited_)) {
    const int32_t buffer = value.view.buffer;
    const bool read = std::ranges::any_of(program().instructions(), [&](const auto& it) {
      return it.out.buffer != buffer &&
             std::ranges::count(it.in, buffer, &nnrun_operand::buffer) > 0;
    });
    const bool is_last = &value == &values_.back();
    if (program().buffers()[buffer].storage == NNRUN_LOCAL && (!read || is_last)) show(value);
  }
}

}  // namespace nnrun::conformance
