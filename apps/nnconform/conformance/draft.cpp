#include "conformance/draft.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace nnrun::conformance {
namespace {

struct Placement {
  Operand view;
  int64_t count = 0;

  Operand in(const Operand& buffer) const {
    Operand placed = view;
    placed.buffer = buffer.buffer;
    placed.type = buffer.type;
    return placed;
  }
};

Placement place(Extents extents, Layout layout) {
  if (layout != Layout::transposed) std::ranges::reverse(extents);
  Operand view;
  view.offset = layout == Layout::shifted ? 1 : 0;
  int64_t span = layout == Layout::spaced ? 3 : 1;
  for (const auto& [axis, count] : extents) {
    view = view.along(axis, layout == Layout::reversed ? -span : span);
    // An empty view still gets elements, for a wrong write to land on.
    span = span * std::max<int64_t>(count, 1) + (layout == Layout::padded ? 3 : 0);
  }
  const int64_t count = view.offset + span;
  if (layout == Layout::reversed) view.offset = span - 1;
  return {view, count};
}

Element random_element(Rng& rng, Type type, Fill fill, double scale) {
  if (fill == Fill::any_bits) return {type, rng.bits() >> (type == Type::f64 ? 0 : 32)};
  const double unit = 2 * rng.fraction() - 1;
  if (type == Type::i32) return Element::of(type, unit * (fill == Fill::plain ? 10 : 2e9));
  if (fill == Fill::plain) return Element::of(type, unit * scale);
  const int middle = fill == Fill::spread ? 0 : (type == Type::f32 ? -134 : -1030);
  return Element::of(type, std::ldexp(unit, middle + static_cast<int>(rng.between(-12, 12))));
}

template <typename Real>
std::vector<double> special_reals() {
  using Limits = std::numeric_limits<Real>;
  std::vector<double> values{Limits::quiet_NaN()};
  const double ulp = Limits::epsilon();
  for (const double magnitude : std::initializer_list<double>{0,
                                                              Limits::denorm_min(),
                                                              Limits::min() - Limits::denorm_min(),
                                                              Limits::min(),
                                                              ulp / 2,
                                                              0.5,
                                                              0.625,
                                                              1 - ulp / 2,
                                                              1,
                                                              1 + ulp,
                                                              1.5,
                                                              3,
                                                              9.5,
                                                              26.75,
                                                              88.75,
                                                              103.5,
                                                              709.75,
                                                              744.5,
                                                              0x1p24 + 1,
                                                              0x1p31 - 1,
                                                              0x1p31,
                                                              0x1p31 + 256,
                                                              Limits::max(),
                                                              Limits::infinity()}) {
    values.insert(values.end(), {magnitude, -magnitude});
  }
  return values;
}

}  // namespace

std::vector<double> special_values(Type type) {
  if (type == Type::f32) return special_reals<float>();
  if (type == Type::f64) return special_reals<double>();
  return {0, 1, -1, 2, 255, -256, 46341, 65536, 16777217, -16777219, INT32_MAX, INT32_MIN};
}

Elements random_elements(Rng& rng, Type type, int64_t count, Fill fill, double scale) {
  Elements elements(type, count, poison);
  for (int64_t index = 0; index < count && fill != Fill::poisoned; ++index) {
    elements.set(index, random_element(rng, type, fill, scale));
  }
  return elements;
}

Elements varied_elements(Rng& rng, Elements first, int64_t samples) {
  for (const auto& [fill, scale] : {std::pair{Fill::plain, 1},
                                    {Fill::plain, 12},
                                    {Fill::plain, 800},
                                    {Fill::spread, 1},
                                    {Fill::any_bits, 1},
                                    {Fill::tiny, 1}}) {
    const Elements more = random_elements(rng, first.type(), samples, fill, scale);
    first.bytes().insert(first.bytes().end(), more.bytes().begin(), more.bytes().end());
  }
  return first;
}

Operand Draft::bound(Type of, const Extents& extents, Fill fill, Layout layout, double scale) {
  const Placement placement = place(extents, layout);
  return placement.in(trial.input(random_elements(rng, of, placement.count, fill, scale)));
}

Operand Draft::local(Type of, const Extents& extents, Layout layout) {
  const Placement placement = place(extents, layout);
  return placement.in(trial.local(of, placement.count));
}

}  // namespace nnrun::conformance
