#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <map>
#include <vector>

#include <string>
#include "cpu/runtime/step.hpp"

// A fused kernel before it is machine code: what one point of a tile computes, in single
// assignment. Its numbers all have one width: they are f64, or else f32 and i32.
namespace nnrun::cpu::jit {

enum class Op : uint8_t {
  constant,
  load,
  store,
  product,  ///< A chain of fma that starts at in[0].
  add,
  subtract,
  multiply,
  divide,
  sqrt,
  fma,
  min,
  max,
  if_less,   ///< in[0] < in[1] ? in[2] : in[3]
  if_equal,  ///< Likewise.
  if_word_less,
  bits_add,
  bits_subtract,
  bits_and,
  bits_or,
  bits_xor,
  shift_left,
  shift_right,
  word_to_real,
  // A wide word is the low half of 64 bits. These keep to each group of four words.
  widen_first,    ///< Words 0 and 1.
  widen_second,   ///< Words 2 and 3.
  wide_multiply,  ///< Unsigned, and with the high half.
  high_half,
  narrow  ///< Two pairs of wide words as four words.
};

inline constexpr int none = -1;

struct Value {
  Op op = Op::constant;
  std::array<int, 4> in{none, none, none, none};
  uint64_t immediate = 0;  ///< A constant's bits, or the count of a shift.
  /// What a load or a store moves. Of a product, the factor that is the same in all lanes, and the
  /// next access is the one that is the same in all rows.
  int access = none;

  auto operator<=>(const Value&) const = default;
};

/// Memory whose lanes are adjacent, or all one number.
struct Access {
  View view;
  int64_t terms = 0;  ///< Of a product's factor.
  int64_t k_stride = 0;
  /// Its lanes are adjacent within each vector, and `tile.lane` only leads from vector to vector.
  bool is_packed = false;
};

/// Accesses that move alike share a base register, and a kernel has this many.
inline constexpr size_t most_bases = 12;
bool shares_base(const View& base, const View& view);
/// Whether its strides are short enough for an instruction's displacement.
bool is_addressable(const Access& access);

struct Kernel {
  uint32_t type = NNRUN_F32;
  int64_t rows = 1, lanes = 1;
  std::vector<Access> accesses;
  std::vector<Value> values;  ///< Each follows its inputs.

  /// Returns an earlier value where one computes the same.
  int add(const Value& value);
  /// Whether `apply` knows a function of nnrun/abi.h from and to these types.
  static bool can_apply(uint32_t function, uint32_t in_type, uint32_t out_type);
  /// The function, in the operations above.
  int apply(uint32_t function, uint32_t in_type, int a, int b = none, int c = none);
  /// Drops the values that no store depends on.
  void prune();
  /// One line: its tile, and what it does for each point.
  std::string summary() const;
};

}  // namespace nnrun::cpu::jit
