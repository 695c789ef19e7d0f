// Cholesky and the triangular solve, for triangles that fit the L1 cache.
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/elimination.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnrun::cpu::HWY_NAMESPACE {
namespace {

/// Takes each earlier row, times its factor, from the lanes of a row that lie from `lane` on.
template <typename T, int Columns = 8>
HWY_INLINE void subtract_rows(T* tile, int64_t lanes, int64_t row, int64_t lane, const T* factors,
                              int64_t factor_stride) {
  constexpr int64_t width = lanes_of<T>;
  for (; lane + Columns * width <= lanes; lane += Columns * width) {
    T* const own = tile + row * lanes + lane;
    Vector<T> rest[Columns];
    NNRUN_UNROLLED
    for (int i = 0; i < Columns; ++i) rest[i] = load(own + i * width);
    for (int64_t earlier = 0; earlier < row; ++earlier) {
      const Vector<T> factor = splat(-factors[earlier * factor_stride]);
      const T* const from = tile + earlier * lanes + lane;
      NNRUN_UNROLLED
      for (int i = 0; i < Columns; ++i) {
        rest[i] = fused_multiply_add(factor, load(from + i * width), rest[i]);
      }
    }
    NNRUN_UNROLLED
    for (int i = 0; i < Columns; ++i) store(rest[i], own + i * width);
  }
  if constexpr (Columns > 1) {
    subtract_rows<T, Columns / 2>(tile, lanes, row, lane, factors, factor_stride);
  }
}

template <typename T>
HWY_INLINE void divide_run(T* first, const T* end, T divisor) {
  for (; first < end; first += lanes_of<T>) store(hn::Div(load(first), splat(divisor)), first);
}

template <typename T>
void solve(const TileShape& shape, void* out, const void* a, const void*, const void*) {
  T* const tile = static_cast<T*>(out);
  const auto [row_stride, k_stride] = shape.in[0];
  for (int64_t row = 0; row < shape.rows; ++row) {
    const T* const factors = static_cast<const T*>(a) + row * row_stride;
    subtract_rows(tile, shape.lanes, row, 0, factors, k_stride);
    divide_run(tile + row * shape.lanes, tile + (row + 1) * shape.lanes, factors[row * k_stride]);
  }
}

template <typename T>
void factorize(const TileShape& shape, void* out, const void*, const void*, const void*) {
  T* const tile = static_cast<T*>(out);
  for (int64_t row = 0; row < shape.rows; ++row) {
    T* const own = tile + row * shape.lanes;
    const int64_t first = row / lanes_of<T> * lanes_of<T>;
    subtract_rows(tile, shape.lanes, row, first, tile + row, shape.lanes);
    const T pivot = own[row] > 0 ? std::sqrt(own[row]) : std::numeric_limits<T>::quiet_NaN();
    divide_run(own + first, own + shape.lanes, pivot);
    own[row] = pivot;
  }
}

}  // namespace

TileKernel find_elimination(uint32_t opcode, uint32_t type) {
  if (opcode == NNRUN_SOLVE) return type == NNRUN_F32 ? solve<float> : solve<double>;
  return type == NNRUN_F32 ? factorize<float> : factorize<double>;
}

}  // namespace nnrun::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
