// What all kernels share. Highway includes this once for each target.
#if defined(NNRUN_CPU_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NNRUN_CPU_SIMD_INL_H
#undef NNRUN_CPU_SIMD_INL_H
#else
#define NNRUN_CPU_SIMD_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cmath>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/progress.hpp"
#include "nnrun/abi.h"

// Arrays of vectors stay in registers only if every loop over them is unrolled. A loop longer
// than the pragma's count silently isn't, so that is the most registers that a target has.
#define NNRUN_UNROLLED _Pragma("GCC unroll 32")

HWY_BEFORE_NAMESPACE();
namespace nnrun::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Tag = hn::ScalableTag<T>;
template <typename T>
using Vector = hn::Vec<Tag<T>>;
template <typename T>
inline constexpr int64_t lanes_of = hn::MaxLanes(Tag<T>());

/// With 6 rows, a product's sums fill three quarters of the 16 or 32 registers.
inline constexpr int panel_vectors = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON ? 4 : 2;

/// With the widest vectors, a layer of 32 units has only two.
inline constexpr int small_columns = HWY_TARGET == HWY_AVX3 ? 2 : 4;

/// Hides how a pointer came about. The compiler would rather work out all of a microtile's
/// addresses beforehand, and then run out of registers for them.
template <typename T>
HWY_INLINE T* opaque(T* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

template <typename T>
HWY_INLINE Vector<T> load(const T* from) {
  return hn::LoadU(Tag<T>(), from);
}

template <typename T>
HWY_INLINE void store(Vector<T> vector, T* to) {
  hn::StoreU(vector, Tag<T>(), to);
}

template <typename T>
HWY_INLINE Vector<T> splat(T value) {
  return hn::Set(Tag<T>(), value);
}

template <typename V>
HWY_INLINE V fused_multiply_add(V a, V b, V c) {
#if HWY_TARGET == HWY_SCALAR
  // Highway's rounds twice here.
  return splat(std::fma(hn::GetLane(a), hn::GetLane(b), hn::GetLane(c)));
#else
  return hn::MulAdd(a, b, c);
#endif
}

/// Highway's minimum and maximum treat NaN and zeros as the target likes. Only x86's instructions
/// do as the ABI says, given their operands in reverse.
inline constexpr bool has_exact_extremes = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3;

template <typename V>
HWY_INLINE V lesser_of(V a, V b) {
  return has_exact_extremes ? hn::Min(b, a) : hn::IfThenElse(hn::Lt(b, a), b, a);
}

template <typename V>
HWY_INLINE V greater_of(V a, V b) {
  return has_exact_extremes ? hn::Max(b, a) : hn::IfThenElse(hn::Lt(a, b), b, a);
}

/// The elements in the 128 bits within which all targets shuffle cheaply.
template <typename T>
constexpr int64_t square_side = std::min<int64_t>(16 / sizeof(T), lanes_of<T>);

/// A vector made of 128 bits from every `square_side`-th run.
template <typename D, typename RunOf>
HWY_INLINE hn::Vec<D> load_pieces(D tag, const RunOf& run_of, int64_t first) {
  if constexpr (hn::MaxLanes(D()) == square_side<hn::TFromD<D>>) {
    return hn::LoadU(tag, run_of(first));
  } else {
    const hn::Half<D> half;
    return Combine(tag, load_pieces(half, run_of, first + hn::MaxLanes(half)),
                   load_pieces(half, run_of, first));
  }
}

/// Transposes `square_side` vectors within each 128 bits.
template <typename T>
HWY_INLINE void transpose(Vector<T>* square) {
  constexpr int64_t side = square_side<T>;
  const Tag<T> tag;
  if constexpr (side > 1) {
    NNRUN_UNROLLED
    for (int64_t round = 0; round < side / 2; ++round) {
      Vector<T> mixed[side];
      NNRUN_UNROLLED
      for (int64_t i = 0; i < side / 2; ++i) {
        mixed[2 * i] = InterleaveLower(tag, square[i], square[i + side / 2]);
        mixed[2 * i + 1] = InterleaveUpper(tag, square[i], square[i + side / 2]);
      }
      NNRUN_UNROLLED
      for (int64_t i = 0; i < side; ++i) square[i] = mixed[i];
    }
  }
}

/// Gives each lane of `square_side` vectors the adjacent elements at `run_of(lane)`.
template <typename T, typename RunOf>
HWY_INLINE void load_transposed(const RunOf& run_of, Vector<T>* square) {
  NNRUN_UNROLLED
  for (int64_t i = 0; i < square_side<T>; ++i) square[i] = load_pieces(Tag<T>(), run_of, i);
  transpose<T>(square);
}

TileKernel find_map(uint32_t function, uint32_t type, uint32_t out_type, uint32_t repeated);
TileKernel find_copy(uint32_t type, const TileShape& shape);
TileKernel find_gather(uint32_t type, const TileShape& shape);
void iota(const TileShape& shape, void* out, const void* a, const void* b, const void* c);
void draw_random(const TileShape& shape, void* out, const void* a, const void* b, const void* c);
/// The second is for rows whose lanes share their key and size.
void shuffle_each(const TileShape& shape, void* out, const void* a, const void* b, const void* c);
void shuffle_alike(const TileShape& shape, void* out, const void* a, const void* b, const void* c);
SumKernel find_sum(SumKind kind, uint32_t type);
/// Does nothing and returns false unless the product is one of a small network's.
template <typename T>
bool try_small_product(const SumShape& shape, const Terms& terms, T* out, const T* a, const T* b);
SumKernel find_large_product(uint32_t type);
SparseKernels find_sparse(uint32_t type, int64_t lanes);
TileKernel find_elimination(uint32_t opcode, uint32_t type);

}  // namespace nnrun::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
