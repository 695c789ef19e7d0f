// The functions of one element.
#if defined(__GNUC__) && !defined(__clang__)
// GCC then interleaves the vectors of a long function, each of which would wait for itself.
#pragma GCC optimize("schedule-insns", "sched-pressure", "fp-contract=off")
#endif

#include <algorithm>
#include <type_traits>

#include "nnrun/math.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/maps.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnrun::cpu::HWY_NAMESPACE {
namespace {

#include "cpu/kernels/math-inl.h"

template <uint32_t Function, typename T, typename V = Vector<T>>
HWY_INLINE V apply(V a, V b, V c) {
  if constexpr (Function == NNRUN_NEGATE) return hn::Neg(a);
  if constexpr (Function == NNRUN_ABS) return exact_abs(a);
  if constexpr (Function == NNRUN_SQRT) return hn::Sqrt(a);
  if constexpr (Function == NNRUN_EXP) return exact_exp(a);
  if constexpr (Function == NNRUN_LOG) return exact_log(a);
  if constexpr (Function == NNRUN_LOG1P) return exact_log1p(a);
  if constexpr (Function == NNRUN_TANH) return exact_tanh(a);
  if constexpr (Function == NNRUN_SIGMOID) return exact_sigmoid(a);
  if constexpr (Function == NNRUN_ERFC) return exact_erfc(a);
  if constexpr (Function == NNRUN_ADD) return hn::Add(a, b);
  if constexpr (Function == NNRUN_SUBTRACT) return hn::Sub(a, b);
  if constexpr (Function == NNRUN_MULTIPLY) return hn::Mul(a, b);
  if constexpr (Function == NNRUN_DIVIDE) return hn::Div(a, b);
  if constexpr (Function == NNRUN_MIN) return lesser_of(a, b);
  if constexpr (Function == NNRUN_MAX) return greater_of(a, b);
  if constexpr (Function == NNRUN_LESS) return hn::IfThenElseZero(hn::Lt(a, b), splat<T>(1));
  if constexpr (Function == NNRUN_EQUAL) return hn::IfThenElseZero(hn::Eq(a, b), splat<T>(1));
  if constexpr (Function == NNRUN_FMA) return fused_multiply_add(a, b, c);
  if constexpr (Function == NNRUN_SELECT) return hn::IfThenElse(hn::Eq(a, splat<T>(0)), c, b);
}

/// One row of a map's input.
template <typename T, bool IsUsed, bool IsRepeated>
class Input {
 public:
  HWY_INLINE Input(const void* tile, int64_t offset)
      : row_(static_cast<const T*>(tile) + offset), repeated_(hn::Zero(Tag<T>())) {
    if constexpr (IsRepeated) repeated_ = splat(*row_);
  }
  HWY_INLINE Vector<T> at(int64_t lane) const {
    return IsUsed && !IsRepeated ? load(row_ + lane) : repeated_;
  }

 private:
  const T* row_;
  Vector<T> repeated_;
};

template <uint32_t Function, typename T, int Arity, uint32_t Repeated>
void map(const TileShape& given, void* out, const void* a, const void* b, const void* c) {
  const TileShape shape = given;  // No store can change a copy.
  constexpr int64_t width = lanes_of<T>;
  // A light function would spend most of its time on counting, and a long one on waiting for
  // itself.
  constexpr int64_t unrolled = HWY_TARGET == HWY_SCALAR ? 0 : 4;
  for (int64_t row = 0; row < shape.rows; ++row) {
    const Input<T, true, (Repeated & 1) != 0> x(a, row * shape.in[0].row);
    const Input<T, (Arity > 1), (Repeated & 2) != 0> y(b, row * shape.in[1].row);
    const Input<T, (Arity > 2), (Repeated & 4) != 0> z(c, row * shape.in[2].row);
    T* const to = static_cast<T*>(out) + row * shape.out.row;
    int64_t lane = 0;
    for (; unrolled > 0 && lane + unrolled * width <= shape.lanes; lane += unrolled * width) {
      Vector<T> results[unrolled + 1];
      NNRUN_UNROLLED
      for (int64_t step = 0; step < unrolled; ++step) {
        const int64_t at = lane + step * width;
        results[step] = apply<Function, T>(x.at(at), y.at(at), z.at(at));
      }
      NNRUN_UNROLLED
      for (int64_t step = 0; step < unrolled; ++step)
        store(results[step], to + lane + step * width);
    }
    for (; lane < shape.lanes; lane += width) {
      store(apply<Function, T>(x.at(lane), y.at(lane), z.at(lane)), to + lane);
    }
  }
}

template <uint32_t Function, typename T, int Arity, uint32_t Candidate = 0>
TileKernel variant(uint32_t repeated) {
  if constexpr (Arity > 1 && Candidate + 1 < (1U << Arity)) {
    if (repeated != Candidate) return variant<Function, T, Arity, Candidate + 1>(repeated);
  }
  return map<Function, T, Arity, Candidate>;
}

template <uint32_t Function, typename From, typename To>
HWY_INLINE To convert_one(From a) {
  if constexpr (Function == NNRUN_LOW_BITS) {
    return sizeof a == 4 ? nnrun_low_bits_f32(static_cast<float>(a)) : nnrun_low_bits_f64(a);
  } else if constexpr (Function == NNRUN_HIGH_BITS) {
    return sizeof a == 4 ? 0 : nnrun_high_bits_f64(a);
  } else if constexpr (std::is_integral_v<To>) {
    return nnrun_to_i32_f64(a);
  } else {
    return static_cast<To>(a);
  }
}

template <uint32_t Function, typename From, typename To>
void convert(const TileShape& shape, void* out, const void* a, const void*, const void*) {
  constexpr int64_t width = std::min(lanes_of<From>, lanes_of<To>);
  for (int64_t row = 0; row < shape.rows; ++row) {
    const From* HWY_RESTRICT from = static_cast<const From*>(a) + row * shape.in[0].row;
    To* const to = static_cast<To*>(out) + row * shape.out.row;
    for (int64_t lane = 0; lane < shape.lanes; lane += width) {
      // The compiler makes vectors of loops whose length it knows.
      To results[width];
      for (int64_t i = 0; i < width; ++i) {
        results[i] = convert_one<Function, From, To>(from[lane + i]);
      }
      std::copy_n(results, width, to + lane);
    }
  }
}

template <typename From>
TileKernel find_conversion(uint32_t out_type) {
  if (out_type == NNRUN_F32) return convert<NNRUN_CONVERT, From, float>;
  if (out_type == NNRUN_F64) return convert<NNRUN_CONVERT, From, double>;
  return convert<NNRUN_CONVERT, From, int32_t>;
}

/// The functions that every type has. Integers do their arithmetic unsigned, where it wraps.
template <typename T, typename Wrapping = T>
TileKernel find_common(uint32_t function, uint32_t out_type, uint32_t repeated) {
  switch (function) {
    case NNRUN_CONVERT: return find_conversion<T>(out_type);
    case NNRUN_ADD: return variant<NNRUN_ADD, Wrapping, 2>(repeated);
    case NNRUN_SUBTRACT: return variant<NNRUN_SUBTRACT, Wrapping, 2>(repeated);
    case NNRUN_MULTIPLY: return variant<NNRUN_MULTIPLY, Wrapping, 2>(repeated);
    case NNRUN_MIN: return variant<NNRUN_MIN, T, 2>(repeated);
    case NNRUN_MAX: return variant<NNRUN_MAX, T, 2>(repeated);
    case NNRUN_LESS: return variant<NNRUN_LESS, T, 2>(repeated);
    case NNRUN_EQUAL: return variant<NNRUN_EQUAL, T, 2>(repeated);
    case NNRUN_SELECT: return variant<NNRUN_SELECT, T, 3>(repeated);
    default: return nullptr;
  }
}

template <typename T>
TileKernel find_real(uint32_t function, uint32_t out_type, uint32_t repeated) {
  switch (function) {
    case NNRUN_LOW_BITS: return convert<NNRUN_LOW_BITS, T, int32_t>;
    case NNRUN_HIGH_BITS: return convert<NNRUN_HIGH_BITS, T, int32_t>;
    case NNRUN_NEGATE: return map<NNRUN_NEGATE, T, 1, 0>;
    case NNRUN_ABS: return map<NNRUN_ABS, T, 1, 0>;
    case NNRUN_SQRT: return map<NNRUN_SQRT, T, 1, 0>;
    case NNRUN_EXP: return map<NNRUN_EXP, T, 1, 0>;
    case NNRUN_LOG: return map<NNRUN_LOG, T, 1, 0>;
    case NNRUN_LOG1P: return map<NNRUN_LOG1P, T, 1, 0>;
    case NNRUN_TANH: return map<NNRUN_TANH, T, 1, 0>;
    case NNRUN_SIGMOID: return map<NNRUN_SIGMOID, T, 1, 0>;
    case NNRUN_ERFC: return map<NNRUN_ERFC, T, 1, 0>;
    case NNRUN_DIVIDE: return variant<NNRUN_DIVIDE, T, 2>(repeated);
    case NNRUN_FMA: return variant<NNRUN_FMA, T, 3>(repeated);
    default: return find_common<T>(function, out_type, repeated);
  }
}

}  // namespace

TileKernel find_map(uint32_t function, uint32_t type, uint32_t out_type, uint32_t repeated) {
  if (type == NNRUN_F32) return find_real<float>(function, out_type, repeated);
  if (type == NNRUN_F64) return find_real<double>(function, out_type, repeated);
  if (function == NNRUN_RANDOM) return draw_random;
  if (function == NNRUN_SHUFFLE) return repeated == 5 ? shuffle_alike : shuffle_each;
  return find_common<int32_t, uint32_t>(function, out_type, repeated);
}

}  // namespace nnrun::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
