// tanh is most of what a small network computes beside its products.
#include <algorithm>

#include "nnrun/math.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/tanh.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnrun::cpu::HWY_NAMESPACE {
namespace {

#include "cpu/kernels/math-inl.h"

/// One tanh waits for itself for longer than a processor can look ahead. So three stages each work
/// on a vector of their own, `lag` behind the stage before.
template <typename T>
HWY_INLINE void tanh_in_stages(const T* from, T* to, int64_t count) {
  constexpr int64_t width = lanes_of<T>, lag = 4 * width, ring = 4 * lag;
  HWY_ALIGN T rounded[ring];
  HWY_ALIGN T small[ring];
  const auto reduce = [&](int64_t at) HWY_ATTR {
    const Vector<T> x = load(from + at), n = exact_tanh_rounded(x);
    store(n, rounded + (at & (ring - 1)));
    store(exact_tanh_remainder(x, n), small + (at & (ring - 1)));
  };
  const auto approximate = [&](int64_t at) HWY_ATTR {
    T* const r = small + (at & (ring - 1));
    store(exact_tanh_near_zero(load(r)), r);
  };
  const auto join = [&](int64_t at) HWY_ATTR {
    const int64_t slot = at & (ring - 1);
    store(exact_tanh_joined(load(from + at), load(rounded + slot), load(small + slot)), to + at);
  };
  int64_t at = 0;
  for (; at < std::min(count, 2 * lag); at += width) reduce(at);
  for (at = 0; at < std::min(count, lag); at += width) approximate(at);
  for (at = 0; at + 2 * lag < count; at += width) {
    join(at);
    approximate(at + lag);
    reduce(at + 2 * lag);
  }
  for (int64_t ahead = at + lag; ahead < count; ahead += width) approximate(ahead);
  for (; at < count; at += width) join(at);
}

/// With 32 registers, a few vectors can go through each stage together and stay there.
template <int Count, typename T>
HWY_INLINE void tanh_in_groups(const T* from, T* to, int64_t count) {
  constexpr int64_t width = lanes_of<T>;
  for (; count >= Count * width;
       count -= Count * width, from += Count * width, to += Count * width) {
    Vector<T> rounded[Count], small[Count];
    NNRUN_UNROLLED
    for (int i = 0; i < Count; ++i) rounded[i] = exact_tanh_rounded(load(from + i * width));
    NNRUN_UNROLLED
    for (int i = 0; i < Count; ++i)
      small[i] = exact_tanh_remainder(load(from + i * width), rounded[i]);
    NNRUN_UNROLLED
    for (int i = 0; i < Count; ++i) small[i] = exact_tanh_near_zero(small[i]);
    NNRUN_UNROLLED
    for (int i = 0; i < Count; ++i)
      store(exact_tanh_joined(load(from + i * width), rounded[i], small[i]), to + i * width);
  }
  if constexpr (Count > 1) tanh_in_groups<1>(from, to, count);
}

template <typename T>
void map_tanh(const TileShape& shape, void* out, const void* a, const void*, const void*) {
  for (int64_t row = 0; row < shape.rows; ++row) {
    const T* const from = static_cast<const T*>(a) + row * shape.in[0].row;
    T* const to = static_cast<T*>(out) + row * shape.out.row;
    if constexpr (HWY_TARGET == HWY_AVX3) {
      tanh_in_groups<8>(from, to, shape.lanes);
    } else {
      tanh_in_stages(from, to, shape.lanes);
    }
  }
}

}  // namespace

TileKernel find_tanh(uint32_t type) {
  return type == NNRUN_F32 ? map_tanh<float> : map_tanh<double>;
}

}  // namespace nnrun::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
