#include "cpu/jit/kernel.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <sstream>
#include <stdexcept>

namespace nnrun::cpu::jit {
namespace {

struct Condition {
  Op op;
  int a, b;
};

bool compares(Op op) { return op == Op::if_less || op == Op::if_equal || op == Op::if_word_less; }

/// Binds the shared math functions to a kernel, so that calling one appends its operations.
template <typename Real, typename Bits>
struct Tracer {
  Kernel& kernel;

  int bits(uint64_t value) { return kernel.add({.immediate = value}); }
  int real(double value) { return bits(std::bit_cast<Bits>(static_cast<Real>(value))); }
  int op(Op op, int a, int b = none, int c = none) { return kernel.add({op, {a, b, c, none}}); }
  int shifted(Op op, int a, uint64_t count) {
    return kernel.add({op, {a, none, none, none}, count});
  }
  int select(Condition it, int yes, int no) { return kernel.add({it.op, {it.a, it.b, yes, no}}); }

  /// The ABI's select. Where its test is a comparison's 1 or 0, it makes that comparison itself.
  int select(int test, int yes, int no) {
    const Value source = kernel.values[test];
    if (compares(source.op) && source.in[2] == real(1) && source.in[3] == real(0))
      return select({source.op, source.in[0], source.in[1]}, yes, no);
    return select({Op::if_equal, test, real(0)}, no, yes);
  }
};

#define NNM_FUNCTION
#define NNM_NAME(name) name
#define NNM_REAL int
#define NNM_BITS int
#define NNM_SPLAT real
#define NNM_BITS_SPLAT bits
#define NNM_ADD(a, b) op(Op::add, a, b)
#define NNM_SUB(a, b) op(Op::subtract, a, b)
#define NNM_MUL(a, b) op(Op::multiply, a, b)
#define NNM_DIV(a, b) op(Op::divide, a, b)
#define NNM_FMA(a, b, c) op(Op::fma, a, b, c)
#define NNM_MIN(a, b) op(Op::min, a, b)
#define NNM_MAX(a, b) op(Op::max, a, b)
#define NNM_LESS(a, b) (Condition{Op::if_less, a, b})
#define NNM_EQUAL(a, b) (Condition{Op::if_equal, a, b})
#define NNM_SELECT select
#define NNM_TO_BITS(x) (x)
#define NNM_FROM_BITS(x) (x)
#define NNM_BITS_ADD(a, b) op(Op::bits_add, a, b)
#define NNM_BITS_SUB(a, b) op(Op::bits_subtract, a, b)
#define NNM_BITS_AND(a, b) op(Op::bits_and, a, b)
#define NNM_BITS_OR(a, b) op(Op::bits_or, a, b)
#define NNM_SHIFT_LEFT(a, count) shifted(Op::shift_left, a, count)
#define NNM_SHIFT_RIGHT(a, count) shifted(Op::shift_right, a, count)
#define NNM_WORD int
#define NNM_WORD_SPLAT bits
#define NNM_WORD_ADD NNM_BITS_ADD
#define NNM_WORD_XOR(a, b) op(Op::bits_xor, a, b)
#define NNM_WORD_MUL(a, b) op(Op::wide_multiply, a, b)
#define NNM_WORD_MUL_HIGH(a, b) op(Op::high_half, NNM_WORD_MUL(a, b))

struct Tracer32 : Tracer<float, uint32_t> {
#define NNM_WIDTH 32
#include "nnrun/math_real-inl.h"
#undef NNM_WIDTH
};

struct Tracer64 : Tracer<double, uint64_t> {
#define NNM_WIDTH 64
// NOLINTNEXTLINE(readability-duplicate-include): once for each precision
#include "nnrun/math_real-inl.h"
#undef NNM_WIDTH
};

struct WordTracer : Tracer<float, uint32_t> {
#include "nnrun/math_philox-inl.h"

  /// In wide words, one multiplication gives both halves of a product.
  int random(int key, int a, int b) {
    const auto half = [&](Op widen) {
      const std::array wide{op(widen, key), op(widen, a), op(widen, b)};
      return philox(wide[0], wide[1], wide[2]);
    };
    const int first = half(Op::widen_first);
    return op(Op::narrow, first, half(Op::widen_second));
  }

  /// A comparison gives its 1 or 0 as a real itself.
  int to_real(int word) {
    const Value source = kernel.values[word];
    if (compares(source.op) && source.in[2] == bits(1) && source.in[3] == bits(0))
      return select({source.op, source.in[0], source.in[1]}, real(1), real(0));
    return op(Op::word_to_real, word);
  }
};

int trace_words(WordTracer it, uint32_t function, int a, int b, int c) {
  switch (function) {
    case NNRUN_COPY: return a;
    case NNRUN_CONVERT: return it.to_real(a);
    case NNRUN_LESS: return it.select({Op::if_word_less, a, b}, it.bits(1), it.bits(0));
    case NNRUN_RANDOM: return it.random(a, b, c);
    default: throw std::logic_error("an unknown function of integers was fused");
  }
}

int trace(auto it, uint32_t function, int a, int b, int c) {
  switch (function) {
    case NNRUN_COPY: return a;
    case NNRUN_NEGATE: return it.op(Op::bits_xor, a, it.real(-0.0));
    case NNRUN_ABS: return it.abs(a);
    case NNRUN_SQRT: return it.op(Op::sqrt, a);
    case NNRUN_EXP: return it.exp(a);
    case NNRUN_LOG: return it.log(a);
    case NNRUN_LOG1P: return it.log1p(a);
    case NNRUN_TANH: return it.tanh(a);
    case NNRUN_SIGMOID: return it.sigmoid(a);
    case NNRUN_ERFC: return it.erfc(a);
    case NNRUN_ADD: return it.op(Op::add, a, b);
    case NNRUN_SUBTRACT: return it.op(Op::subtract, a, b);
    case NNRUN_MULTIPLY: return it.op(Op::multiply, a, b);
    case NNRUN_DIVIDE: return it.op(Op::divide, a, b);
    case NNRUN_MIN: return it.min(a, b);
    case NNRUN_MAX: return it.max(a, b);
    case NNRUN_LESS: return it.select({Op::if_less, a, b}, it.real(1), it.real(0));
    case NNRUN_EQUAL: return it.select({Op::if_equal, a, b}, it.real(1), it.real(0));
    case NNRUN_FMA: return it.op(Op::fma, a, b, c);
    case NNRUN_SELECT: return it.select(a, b, c);
    default: throw std::logic_error("an unknown function of reals was fused");
  }
}

/// A displacement has 31 bits. It holds the way from the base, 24 rows, and a few dozen steps.
constexpr int64_t farthest_from_base = 1 << 28, longest_row = 1 << 26, longest_step = 1 << 22;

}  // namespace

bool shares_base(const View& base, const View& view) {
  return base.in_arena == view.in_arena && base.stride == view.stride && base.tile == view.tile &&
         view.origin - base.origin + farthest_from_base < 2 * farthest_from_base;
}

bool is_addressable(const Access& access) {
  const View& view = access.view;
  const int64_t step = std::max({std::abs(access.k_stride), std::abs(view.ahead),
                                 access.is_packed ? 16 * view.tile.lane : 0});
  return std::abs(view.tile.row) <= longest_row / view.element_bytes &&
         step <= longest_step / view.element_bytes;
}

int Kernel::add(const Value& value) {
  const auto known = std::ranges::find(values, value);
  if (known != values.end()) return static_cast<int>(known - values.begin());
  values.push_back(value);
  return static_cast<int>(values.size()) - 1;
}

bool Kernel::can_apply(uint32_t function, uint32_t in_type, uint32_t out_type) {
  if (function == NNRUN_CONVERT) return in_type == NNRUN_I32 && out_type == NNRUN_F32;
  return out_type != NNRUN_I32 || function == NNRUN_COPY || function == NNRUN_LESS ||
         function == NNRUN_RANDOM;
}

int Kernel::apply(uint32_t function, uint32_t in_type, int a, int b, int c) {
  if (in_type == NNRUN_I32) return trace_words({{*this}}, function, a, b, c);
  return type == NNRUN_F32 ? trace(Tracer32{{*this}}, function, a, b, c)
                           : trace(Tracer64{{*this}}, function, a, b, c);
}

std::string Kernel::summary() const {
  const auto count = [&](Op op) { return std::ranges::count(values, op, &Value::op); };
  const auto moves = count(Op::constant) + count(Op::load) + count(Op::store);
  std::ostringstream text;
  text << "kernel " << rows << 'x' << lanes << ": products " << count(Op::product) << ", loads "
       << count(Op::load) << ", stores " << count(Op::store) << ", operations "
       << std::ssize(values) - moves - count(Op::product) << '\n';
  return text.str();
}

void Kernel::prune() {
  std::vector<bool> is_needed(values.size());
  for (size_t id = values.size(); id-- > 0;) {
    if (values[id].op == Op::store) is_needed[id] = true;
    for (const int input : values[id].in) {
      if (input != none && is_needed[id]) is_needed[input] = true;
    }
  }
  std::vector<int> new_ids;
  for (Value& value : std::exchange(values, {})) {
    new_ids.push_back(static_cast<int>(values.size()));
    if (!is_needed[new_ids.size() - 1]) continue;
    for (int& input : value.in) input = input == none ? none : new_ids[input];
    values.push_back(value);
  }
}

}  // namespace nnrun::cpu::jit
