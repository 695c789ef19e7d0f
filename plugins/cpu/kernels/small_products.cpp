// The products of a small network. Their chains are so short that what comes between them counts,
// so all that is the same for each microtile is settled first.
#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/small_products.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/microkernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnrun::cpu::HWY_NAMESPACE {
namespace {

/// A microtile fills half of the registers.
constexpr int small_sums = 4 * panel_vectors;

template <int Columns, typename T>
HWY_NOINLINE void sum_block(const SumShape& given, int64_t count, int merges, T* out, const T* a,
                            const T* b) {
  constexpr int rows = small_sums / Columns;
  using Sums = Microkernel<SumKind::product, T, rows, Columns>;
  // In a copy, the compiler takes these as constants.
  SumShape shape = given;
  shape.b_column = panel_vectors * lanes_of<T>;
  shape.continues = false;
  for (int64_t lane = 0; lane < shape.columns * lanes_of<T>; lane += Columns * lanes_of<T>) {
    T* to = out + lane;
    const T* factors = a;
    for (int64_t row = 0; row < shape.rows; row += rows) {
      Sums::run_merged(shape, count, merges, to, factors, b + lane);
      to += rows * shape.out_row;
      factors += rows * shape.a_row;
    }
  }
}

template <typename T>
HWY_INLINE bool is_small(const SumShape& shape, const Terms& terms) {
  const bool fits_cache = shape.columns <= 16 && std::min(shape.block, terms.count) <= 64;
  return fits_cache && shape.b_column == panel_vectors * lanes_of<T> && !shape.continues &&
         terms.lookahead == nullptr && terms.count > 0;
}

template <int Columns, typename T>
HWY_INLINE bool try_microtiles(const SumShape& shape, const Terms& terms, T* out, const T* a,
                               const T* b) {
  if (shape.columns % Columns != 0 || shape.rows % (small_sums / Columns) != 0) return false;
  Progress done = progress_at(terms.first, shape.block);
  if (done.terms > 0) return false;
  for (int64_t term = 0; term < terms.count; term += shape.block, ++done.blocks) {
    const int64_t count = std::min(shape.block, terms.count - term);
    const bool sum_ends = terms.are_last && term + count == terms.count;
    sum_block<Columns>(shape, count, done.merges_after(count, shape.block, sum_ends),
                       out + done.level() * shape.out_level, a + term * shape.a_k,
                       b + term * shape.b_k);
  }
  return true;
}

}  // namespace

template <typename T>
bool try_small_product(const SumShape& shape, const Terms& terms, T* out, const T* a, const T* b) {
  if (!is_small<T>(shape, terms)) return false;
  // On Zen 3, 2 rows of 4 vectors come within 5% of the multipliers' peak, and 4 of 2 within 10%.
  if (try_microtiles<4>(shape, terms, out, a, b)) return true;
  return small_columns < 4 && try_microtiles<small_columns>(shape, terms, out, a, b);
}

template bool try_small_product(const SumShape&, const Terms&, float*, const float*, const float*);
template bool try_small_product(const SumShape&, const Terms&, double*, const double*,
                                const double*);

}  // namespace nnrun::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
