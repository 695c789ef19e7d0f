// The functions of one element.
#if defined(__GNUC__) && !defined(__clang__)
// GCC then interleaves the vectors of a long function, each of which would wait for itself.
#pragma GCC optimize("schedule-insns", "sched-pressure", "fp-contract=off")
#endif

#include <algorithm>
#include <type_traits>

#include "cpu/kernels/chains.hpp"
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

/// Works out a chain's results from the link at `Place` on. `values` has its inputs.
template <const auto& Chains, size_t Number, typename T, int Place = 0>
HWY_INLINE void follow(Vector<T>* values) {
  if constexpr (Place < Chains[Number].length) {
    constexpr Link link = Chains[Number].links[Place];
    constexpr int a = link.sources[0];
    constexpr int b = std::max(link.sources[1], 0), c = std::max(link.sources[2], 0);
    values[first_result + Place] = apply<link.function, T>(values[a], values[b], values[c]);
    follow<Chains, Number, T, Place + 1>(values);
  }
}

/// One of `chains`, or a single function.
template <uint32_t Function, typename T, typename V = Vector<T>>
HWY_INLINE V apply_all(V a, V b, V c) {
  if constexpr (is_chain(Function)) {
    V values[first_result + most_links];
    values[0] = a;
    values[1] = b;
    values[2] = c;
    follow<chains, Function - NNRUN_FUNCTION_COUNT, T>(values);
    return values[first_result + chain_of(Function).length - 1];
  } else {
    return apply<Function, T>(a, b, c);
  }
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
        results[step] = apply_all<Function, T>(x.at(at), y.at(at), z.at(at));
      }
      NNRUN_UNROLLED
      for (int64_t step = 0; step < unrolled; ++step)
        store(results[step], to + lane + step * width);
    }
    for (; lane < shape.lanes; lane += width) {
      store(apply_all<Function, T>(x.at(lane), y.at(lane), z.at(lane)), to + lane);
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

/// Takes whole vectors of an update's arrays through it. `values` has its numbers.
template <size_t Number, typename T>
HWY_INLINE void update_lanes(Vector<T>* values, T* const* arrays, int64_t lanes) {
  constexpr const Chain& chain = updates[Number];
  for (int64_t lane = 0; lane < lanes; lane += lanes_of<T>) {
    NNRUN_UNROLLED
    for (int input = 0; input < chain.inputs; ++input) {
      if (!chain.is_number(input)) values[input] = load(arrays[input] + lane);
    }
    follow<updates, Number, T>(values);
    NNRUN_UNROLLED
    for (int place = 0; place < chain.length; ++place) {
      const int target = chain.links[place].overwrites;
      if (target != no_value) store(values[first_result + place], arrays[target] + lane);
    }
  }
}

template <size_t Number, typename T>
void update(const UpdateShape& shape, const std::array<void*, most_chain_inputs>& inputs) {
  constexpr const Chain& chain = updates[Number];
  const int64_t rest = shape.lanes % lanes_of<T>;
  const int64_t whole = shape.lanes - rest;
  Vector<T> values[first_result + most_links];
  NNRUN_UNROLLED
  for (int input = 0; input < chain.inputs; ++input) {
    if (chain.is_number(input)) values[input] = splat(*static_cast<const T*>(inputs[input]));
  }
  for (int64_t row = 0; row < shape.rows; ++row) {
    T* arrays[most_chain_inputs];
    NNRUN_UNROLLED
    for (int input = 0; input < chain.inputs; ++input) {
      arrays[input] = static_cast<T*>(inputs[input]) + row * shape.row_strides[input];
    }
    update_lanes<Number>(values, arrays, whole);
    if (rest == 0) continue;

    T ends[most_chain_inputs][lanes_of<T>];
    T* padded[most_chain_inputs];
    NNRUN_UNROLLED
    for (int input = 0; input < chain.inputs; ++input) {
      if (chain.is_number(input)) continue;
      store(splat<T>(1), padded[input] = ends[input]);
      std::copy_n(arrays[input] + whole, rest, ends[input]);
    }
    update_lanes<Number>(values, padded, lanes_of<T>);
    NNRUN_UNROLLED
    for (int place = 0; place < chain.length; ++place) {
      const int target = chain.links[place].overwrites;
      if (target != no_value) std::copy_n(ends[target], rest, arrays[target] + whole);
    }
  }
}

template <typename T, size_t Candidate = 0>
UpdateKernel find_update_of(size_t number) {
  if constexpr (Candidate + 1 < updates.size()) {
    if (number != Candidate) return find_update_of<T, Candidate + 1>(number);
  }
  return update<Candidate, T>;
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

template <typename T, uint32_t Candidate = NNRUN_FUNCTION_COUNT>
TileKernel find_chain(uint32_t function, uint32_t repeated) {
  if constexpr (Candidate + 1 < NNRUN_FUNCTION_COUNT + chains.size()) {
    if (function != Candidate) return find_chain<T, Candidate + 1>(function, repeated);
  }
  return variant<Candidate, T, 3>(repeated);
}

template <typename T>
TileKernel find_real(uint32_t function, uint32_t out_type, uint32_t repeated) {
  if (is_chain(function)) return find_chain<T>(function, repeated);
  switch (function) {
    case NNRUN_LOW_BITS: return convert<NNRUN_LOW_BITS, T, int32_t>;
    case NNRUN_HIGH_BITS: return convert<NNRUN_HIGH_BITS, T, int32_t>;
    case NNRUN_NEGATE: return map<NNRUN_NEGATE, T, 1, 0>;
    case NNRUN_ABS: return map<NNRUN_ABS, T, 1, 0>;
    case NNRUN_SQRT: return map<NNRUN_SQRT, T, 1, 0>;
    case NNRUN_EXP: return map<NNRUN_EXP, T, 1, 0>;
    case NNRUN_LOG: return map<NNRUN_LOG, T, 1, 0>;
    case NNRUN_LOG1P: return map<NNRUN_LOG1P, T, 1, 0>;
    case NNRUN_TANH: return find_tanh(out_type);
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

UpdateKernel find_update(size_t number, uint32_t type) {
  return type == NNRUN_F32 ? find_update_of<float>(number) : find_update_of<double>(number);
}

}  // namespace nnrun::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
