#include "reference/kernels.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "nnrun/walker.h"
#include "reference/functions.hpp"

namespace nnrun::reference {
namespace {

/// One element of a task's result, of type T.
template <typename T>
class Element {
 public:
  Element(const nnrun_instruction& task, Buffers buffers, int64_t row, int64_t m, int64_t n)
      : task_(task), buffers_(buffers), row_(row), m_(m), n_(n) {}

  void store(std::vector<T>& scratch) const { *address<T>(task_.out) = value(scratch); }

 private:
  template <typename U>
  U* address(const nnrun_operand& operand, int64_t k = 0) const {
    return reinterpret_cast<U*>(buffers_[operand.buffer]) +
           nnrun_element(&operand, row_, m_, n_, k);
  }

  template <typename U = T>
  U input(int index, int64_t k = 0) const {
    const nnrun_operand& operand = task_.in[index];
    return operand.buffer < 0 ? static_cast<U>(operand.constant) : *address<U>(operand, k);
  }

  T value(std::vector<T>& scratch) const {
    // What is undefined is NaN here, so that a program that leans on it fails its tests.
    if (n_ > m_ && ((task_.flags & NNRUN_LOWER) != 0 || task_.opcode == NNRUN_CHOLESKY)) {
      return std::numeric_limits<T>::quiet_NaN();
    }
    switch (task_.opcode) {
      case NNRUN_MAP: return mapped();
      case NNRUN_IOTA: return static_cast<T>(nnrun_element(&task_.in[0], row_, m_, n_, 0));
      case NNRUN_GATHER: return input(0, std::clamp<int64_t>(input<int32_t>(1), 0, task_.k - 1));
      case NNRUN_CHOLESKY:
      case NNRUN_SOLVE:
        if constexpr (std::floating_point<T>) {
          return task_.opcode == NNRUN_SOLVE ? solved() : factored();
        }
        [[fallthrough]];
      default: return sum(scratch);
    }
  }

  /// A result that is already stored.
  T earlier(int64_t m, int64_t n) const {
    return *Element(task_, buffers_, row_, m, n).template address<T>(task_.out);
  }

  T factored() const {
    T rest = input(0);
    for (int64_t j = 0; j < n_; ++j) rest = std::fma(-earlier(m_, j), earlier(n_, j), rest);
    if (n_ < m_) return rest / earlier(n_, n_);
    return rest > 0 ? std::sqrt(rest) : std::numeric_limits<T>::quiet_NaN();
  }

  T solved() const {
    T rest = input(1);
    for (int64_t k = 0; k < m_; ++k) rest = std::fma(-input(0, k), earlier(k, n_), rest);
    return rest / input(0, m_);
  }

  T mapped() const {
    const uint32_t from = task_.in[0].type;
    switch (task_.function) {
      case NNRUN_CONVERT: return converted();
      case NNRUN_LOW_BITS:
        return static_cast<T>(from == NNRUN_F32 ? nnrun_low_bits_f32(input<float>(0))
                                                : nnrun_low_bits_f64(input<double>(0)));
      case NNRUN_HIGH_BITS:
        return static_cast<T>(from == NNRUN_F32 ? 0 : nnrun_high_bits_f64(input<double>(0)));
      default: return apply(task_.function, input(0), input(1), input(2));
    }
  }

  T converted() const {
    // f64 holds a value of any type exactly, so there is still only one rounding.
    const uint32_t from = task_.in[0].type;
    const double exact = from == NNRUN_F64   ? input<double>(0)
                         : from == NNRUN_F32 ? static_cast<double>(input<float>(0))
                                             : static_cast<double>(input<int32_t>(0));
    return std::is_integral_v<T> ? static_cast<T>(nnrun_to_i32_f64(exact)) : static_cast<T>(exact);
  }

  T chain(int64_t first, int64_t end) const {
    const bool is_max = task_.opcode == NNRUN_REDUCE && task_.function == NNRUN_MAX;
    T result = is_max ? -std::numeric_limits<T>::infinity() : 0;
    if ((task_.flags & NNRUN_CONTINUE) != 0) result = input(2);
    if (task_.opcode == NNRUN_REDUCE) {
      for (int64_t k = first; k < end; ++k) result = apply(task_.function, result, input(0, k), {});
    } else if constexpr (std::floating_point<T>) {
      for (int64_t k = first; k < end; ++k) result = std::fma(input(0, k), input(1, k), result);
    }
    return result;
  }

  T sum(std::vector<T>& level) const {
    level.clear();
    for (int64_t first = 0; first < task_.k || level.empty(); first += task_.block) {
      level.push_back(chain(first, first + std::min(task_.block, task_.k - first)));
    }
    const uint32_t combine = task_.opcode == NNRUN_REDUCE ? task_.function : uint32_t{NNRUN_ADD};
    while (level.size() > 1) {
      for (size_t left = 0; left < level.size(); left += 2) {
        const bool paired = left + 1 < level.size();
        level[left / 2] = paired ? apply(combine, level[left], level[left + 1], {}) : level[left];
      }
      level.resize((level.size() + 1) / 2);
    }
    return level.front();
  }

  const nnrun_instruction& task_;
  Buffers buffers_;
  int64_t row_, m_, n_;
};

template <typename T>
void execute_as(const nnrun_instruction& task, Buffers buffers) {
  std::vector<T> scratch;
  for (int64_t row = 0; row < task.count; ++row) {
    for (int64_t m = 0; m < task.m; ++m) {
      for (int64_t n = 0; n < task.n; ++n) Element<T>(task, buffers, row, m, n).store(scratch);
    }
  }
}

}  // namespace

void execute(const nnrun_instruction& task, Buffers buffers) {
  switch (task.out.type) {
    case NNRUN_F32: return execute_as<float>(task, buffers);
    case NNRUN_F64: return execute_as<double>(task, buffers);
    default: return execute_as<int32_t>(task, buffers);
  }
}

}  // namespace nnrun::reference
