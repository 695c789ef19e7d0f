// Sums in the ABI's order. Their results are cut into the microtiles that suit their shape.
#include <algorithm>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/sums.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/microkernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnrun::cpu::HWY_NAMESPACE {
namespace {

/// The rows of a microtile whose chains are short. On Zen, no more than eight vectors can wait to
/// be stored while the next microtile begins.
constexpr int short_rows = HWY_TARGET == HWY_AVX2 ? 4 : micro_rows;

/// A sum's operands, and the rows of it that are cut into strips of one height.
template <typename T>
struct Strips {
  T* out;
  const T *a, *b;
  Progress done;
  int64_t first_row = 0;
  int64_t end_row = 0;
};

/// All the columns from `first` on, in the widest microtiles that fit.
template <SumKind Kind, typename T, int Rows, int Columns>
HWY_NOINLINE void sum_strips(const SumShape& shape, const Terms& terms, const Strips<T>& strips,
                             int64_t first) {
  using Sums = Microkernel<Kind, T, Rows, Columns>;
  const int64_t end = shape.columns / Columns * Columns;
  const auto for_each_microtile = [&](const auto& run) HWY_ATTR {
    // Repeats come innermost, since they share cache lines.
    const int64_t lanes = (Kind == SumKind::product ? 1 : shape.repeats) * lanes_of<T>;
    for (int64_t row = strips.first_row; row < strips.end_row; row += Rows) {
      for (int64_t column = first; column < end; column += Columns) {
        if (terms.lookahead != nullptr) terms.lookahead->step();
        for (int64_t lane = 0; lane < lanes; lane += lanes_of<T>) {
          run(strips.out + row * shape.out_row + out_offset<Kind, T>(shape, column) + lane,
              strips.a + row * shape.a_row + lane,
              strips.b + b_offset<Kind, T>(shape, column) + lane);
        }
      }
    }
  };
  if (terms.first == 0 && terms.count <= shape.block) {
    for_each_microtile([&](T* out, const T* a, const T* b)
                           HWY_ATTR { Sums::run_block(shape, terms.count, out, a, b); });
  } else {
    for_each_microtile([&](T* out, const T* a, const T* b)
                           HWY_ATTR { Sums::run(shape, terms, strips.done, out, a, b); });
  }
  if constexpr (Columns > 1) {
    if (end < shape.columns) sum_strips<Kind, T, Rows, Columns / 2>(shape, terms, strips, end);
  }
}

/// Skips the microtiles that are wider than the sum.
template <SumKind Kind, typename T, int Rows, int Columns>
HWY_INLINE void sum_columns(const SumShape& shape, const Terms& terms, const Strips<T>& strips) {
  if constexpr (Columns > 1) {
    if (shape.columns < Columns)
      return sum_columns<Kind, T, Rows, Columns / 2>(shape, terms, strips);
  }
  sum_strips<Kind, T, Rows, Columns>(shape, terms, strips, 0);
}

template <SumKind Kind, typename T, int Rows>
HWY_INLINE void sum_rows(int64_t height, const SumShape& shape, const Terms& terms,
                         const Strips<T>& strips) {
  if constexpr (Rows > 1) {
    if (height < Rows) return sum_rows<Kind, T, Rows - 1>(height, shape, terms, strips);
  }
  // Few rows need more columns to have enough chains under way.
  constexpr int columns = Kind == SumKind::transposed ? 2
                          : Rows == 1                 ? 8
                          : Rows == 2                 ? 4
                                                      : panel_vectors;
  sum_columns<Kind, T, Rows, columns>(shape, terms, strips);
}

template <SumKind Kind, typename T, int MostRows>
void sum(const SumShape& shape, const Terms& terms, void* out, const void* a, const void* b) {
  Strips<T> strips{static_cast<T*>(out), static_cast<const T*>(a), static_cast<const T*>(b),
                   progress_at(terms.first, shape.block)};
  const auto take = [&](int64_t rows, int64_t height) HWY_ATTR {
    strips.first_row = std::exchange(strips.end_row, strips.end_row + rows);
    if (rows > 0) sum_rows<Kind, T, MostRows>(height, shape, terms, strips);
  };
  if (shape.rows <= MostRows) return take(shape.rows, shape.rows);
  // Few columns are better off with more rows, and so more chains under way.
  const bool is_short =
      Kind == SumKind::product && std::min(terms.count, shape.block) <= 64 && shape.columns >= 4;
  const int64_t height = is_short ? std::min(short_rows, MostRows) : MostRows;
  // The last strips share what is left, since a thin one would wait on its own chains.
  const int64_t left = shape.rows % height == 0 ? 0 : height + shape.rows % height;
  take(shape.rows - left, height);
  if (left <= MostRows) return take(left, left);
  if (left % 2 != 0) take(left / 2 + 1, left / 2 + 1);
  take(shape.rows - strips.end_row, left / 2);
}

template <typename T, int MostRows>
void product(const SumShape& shape, const Terms& terms, void* out, const void* a, const void* b) {
  T* const to = static_cast<T*>(out);
  const auto *const numbers = static_cast<const T*>(a), *const vectors = static_cast<const T*>(b);
  // Looking at the columns here spares a time step's products a call.
  if (shape.columns % small_columns == 0 && try_small_product(shape, terms, to, numbers, vectors))
    return;
  sum<SumKind::product, T, MostRows>(shape, terms, out, a, b);
}

template <typename T>
SumKernel find_real_sum(SumKind kind) {
  // Without vectors a chain is a series of calls, and nothing stays in registers anyway.
  constexpr int rows = HWY_TARGET == HWY_SCALAR ? 1 : micro_rows;
  switch (kind) {
    case SumKind::product: return product<T, rows>;
    case SumKind::lanewise: return sum<SumKind::lanewise, T, rows>;
    case SumKind::transposed: return sum<SumKind::transposed, T, 1>;
    case SumKind::add: return sum<SumKind::add, T, 1>;
    default: return sum<SumKind::max, T, 1>;
  }
}

}  // namespace

SumKernel find_sum(SumKind kind, uint32_t type) {
  if (type == NNRUN_I32) return sum<SumKind::add, uint32_t, 1>;
  return type == NNRUN_F32 ? find_real_sum<float>(kind) : find_real_sum<double>(kind);
}

}  // namespace nnrun::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
