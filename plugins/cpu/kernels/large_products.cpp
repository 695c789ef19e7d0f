// The products that outgrow the caches. On Intel's servers a burst of requests for memory stalls
// the multipliers, so here they come one at a time, among the terms.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/large_products.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/microkernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnrun::cpu::HWY_NAMESPACE {
#if HWY_TARGET == HWY_AVX3
namespace {

/// Terms for each request. They also share a turn of the loop, which counts where another thread
/// takes half of the core's instructions.
constexpr int terms_in_turn = 4;

template <typename T>
constexpr int64_t panel_lanes = panel_vectors * lanes_of<T>;

template <int Count, typename T>
HWY_INLINE void add_terms(Vector<T>* sums, const Stride<T>& a_row, const T*& a, const T*& b) {
  constexpr int half = micro_rows / 2;
  const T* const upper = opaque(a_row.from(a, half));
  NNRUN_UNROLLED
  for (int term = 0; term < Count; ++term) {
    Vector<T> terms[panel_vectors];
    NNRUN_UNROLLED
    for (int column = 0; column < panel_vectors; ++column) {
      terms[column] = in_register(load(b + term * panel_lanes<T> + column * lanes_of<T>));
    }
    NNRUN_UNROLLED
    for (int i = 0; i < micro_rows * panel_vectors; ++i) {
      const int row = i / panel_vectors;
      const T factor = a_row.from(row < half ? a : upper, row % half)[term];
      sums[i] = fused_multiply_add(splat(factor), terms[i % panel_vectors], sums[i]);
    }
  }
  a = opaque(a + Count);
  b = opaque(b + Count * panel_lanes<T>);
}

template <typename T>
HWY_NOINLINE void sum_microtile(const SumShape& shape, const Terms& terms, Progress done, T* out,
                                const T* a, const T* b) {
  Lookahead& lookahead = *terms.lookahead;
  lookahead.step(terms.count / terms_in_turn);
  const Stride<T> a_row(shape.a_row);
  Microkernel<SumKind::product, T, micro_rows, panel_vectors>::run_chains(
      shape, terms, done, out,
      [&](auto& microtile, int64_t count, int, const T*) HWY_ATTR __attribute__((always_inline)) {
        for (; count >= terms_in_turn; count -= terms_in_turn) {
          lookahead.fetch_line();
          add_terms<terms_in_turn>(microtile.sums(), a_row, a, b);
        }
        for (; count > 0; --count) add_terms<1>(microtile.sums(), a_row, a, b);
      });
}

template <typename T>
void large_product(const SumShape& shape, const Terms& terms, void* results, const void* numbers,
                   const void* vectors) {
  T* const out = static_cast<T*>(results);
  const auto *const a = static_cast<const T*>(numbers), *const b = static_cast<const T*>(vectors);
  const Progress done = progress_at(terms.first, shape.block);
  const int64_t rows = shape.rows / micro_rows * micro_rows, panels = shape.columns / panel_vectors;
  for (int64_t row = 0; row < rows; row += micro_rows) {
    for (int64_t panel = 0; panel < panels; ++panel) {
      sum_microtile(shape, terms, done, out + row * shape.out_row + panel * panel_lanes<T>,
                    a + row * shape.a_row, b + panel * shape.b_column);
    }
  }
  const auto sum_edge = [&](int64_t first_row, int64_t end_row, int64_t first_panel) {
    SumShape edge = shape;
    edge.rows = end_row - first_row;
    edge.columns -= first_panel * panel_vectors;
    if (edge.rows == 0 || edge.columns == 0) return;
    find_sum(SumKind::product, sizeof(T) == sizeof(float) ? NNRUN_F32 : NNRUN_F64)(
        edge, terms, out + first_row * shape.out_row + first_panel * panel_lanes<T>,
        a + first_row * shape.a_row, b + first_panel * shape.b_column);
  };
  sum_edge(0, rows, panels);
  sum_edge(rows, shape.rows, 0);
}

}  // namespace

SumKernel find_large_product(uint32_t type) {
  return type == NNRUN_F32 ? large_product<float> : large_product<double>;
}
#endif
}  // namespace nnrun::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
