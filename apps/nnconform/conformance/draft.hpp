#pragma once

#include <vector>

#include "conformance/rng.hpp"
#include "run/check/trial.hpp"

namespace nnrun::conformance {

enum class Fill {
  poisoned,
  plain,     ///< Reals in (-1, 1) times a scale, with every bit in use; small integers.
  spread,    ///< Magnitudes from 2^-12 to 2^12, so that the order of a sum shows.
  any_bits,  ///< Every exponent alike, NaNs and subnormals included.
  tiny,      ///< Around the smallest normal number.
};

enum class Layout {
  dense,
  shifted,     ///< Dense, but off any vector's alignment.
  padded,      ///< With a gap after each row.
  transposed,  ///< The first axis is the fastest.
  reversed,    ///< All strides negative.
  spaced,      ///< Every third element.
};

/// For the names of cases.
inline char letter_of(Layout layout) { return "dhptrs"[static_cast<int>(layout)]; }

struct Extent {
  Axis axis;
  int64_t count;
};
/// Slowest first.
using Extents = std::vector<Extent>;

inline Extents extents_of(Shape shape) { return {{Axis::m, shape.m}, {Axis::n, shape.n}}; }

/// Zeros, infinities, NaN, the ends of each range and the places where functions change their ways.
std::vector<double> special_values(Type type);
Elements random_elements(Rng& rng, Type type, int64_t count, Fill fill, double scale = 1);
/// `first`, then `samples` of each kind of value that a math function should meet.
Elements varied_elements(Rng& rng, Elements first, int64_t samples);

/// A trial being written. Each of its methods makes a buffer just large enough for the view.
struct Draft {
  Draft(std::string_view name, Type real_type) : rng(name), type(real_type) {}

  Operand bound(Type of, const Extents& extents, Fill fill, Layout layout, double scale = 1);
  Operand input(const Extents& extents, Layout layout = Layout::dense, Fill fill = Fill::plain) {
    return bound(type, extents, fill, layout);
  }
  Operand output(const Extents& extents, Layout layout = Layout::dense) {
    return bound(type, extents, Fill::poisoned, layout);
  }
  Operand local(Type of, const Extents& extents, Layout layout = Layout::dense);
  Operand number(double value) const { return constant(type, value); }
  Program& program() { return trial.program; }

  Rng rng;
  Type type;
  Trial trial;
};

}  // namespace nnrun::conformance
