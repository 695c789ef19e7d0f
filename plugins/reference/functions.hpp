#pragma once

#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <type_traits>

#include "nnrun/abi.h"
#include "nnrun/math.h"

// The ABI's functions whose operands and result have one type.
namespace nnrun::reference {

template <typename T>
T apply_to_any_type(uint32_t function, T a, T b, T c) {
  switch (function) {
    case NNRUN_COPY: return a;
    case NNRUN_MIN: return b < a ? b : a;
    case NNRUN_MAX: return a < b ? b : a;
    case NNRUN_LESS: return a < b ? 1 : 0;
    case NNRUN_EQUAL: return a == b ? 1 : 0;
    case NNRUN_SELECT: return a != 0 ? b : c;
    default: throw std::invalid_argument("a function got a type that it doesn't take");
  }
}

template <std::floating_point T>
T apply(uint32_t function, T a, T b, T c) {
  const auto own = [a](float (*f32)(float), double (*f64)(double)) {
    if constexpr (std::is_same_v<T, float>) {
      return f32(a);
    } else {
      return f64(a);
    }
  };
  switch (function) {
    case NNRUN_NEGATE: return -a;
    case NNRUN_ABS: return std::fabs(a);
    case NNRUN_SQRT: return std::sqrt(a);
    case NNRUN_EXP: return own(nnrun_exp_f32, nnrun_exp_f64);
    case NNRUN_LOG: return own(nnrun_log_f32, nnrun_log_f64);
    case NNRUN_LOG1P: return own(nnrun_log1p_f32, nnrun_log1p_f64);
    case NNRUN_TANH: return own(nnrun_tanh_f32, nnrun_tanh_f64);
    case NNRUN_SIGMOID: return own(nnrun_sigmoid_f32, nnrun_sigmoid_f64);
    case NNRUN_ERFC: return own(nnrun_erfc_f32, nnrun_erfc_f64);
    case NNRUN_ADD: return a + b;
    case NNRUN_SUBTRACT: return a - b;
    case NNRUN_MULTIPLY: return a * b;
    case NNRUN_DIVIDE: return a / b;
    case NNRUN_FMA: return std::fma(a, b, c);
    default: return apply_to_any_type(function, a, b, c);
  }
}

inline int32_t apply(uint32_t function, int32_t a, int32_t b, int32_t c) {
  switch (function) {
    case NNRUN_ADD: return static_cast<int32_t>(int64_t{a} + b);
    case NNRUN_SUBTRACT: return static_cast<int32_t>(int64_t{a} - b);
    case NNRUN_MULTIPLY: return static_cast<int32_t>(int64_t{a} * b);
    case NNRUN_RANDOM: return nnrun_random(a, b, c);
    case NNRUN_SHUFFLE: return nnrun_shuffle(a, b, c);
    default: return apply_to_any_type(function, a, b, c);
  }
}

}  // namespace nnrun::reference
