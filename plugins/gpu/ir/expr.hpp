#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

// The expressions of the kernel IR. Their arithmetic is C's. Integer constants are folded as an
// expression is built, so a writer states the general case, and the special ones cost nothing.
namespace nnrun::gpu {

/// Arithmetic on two of them gives the later. An index has 64 bits where a program needs them.
enum class Scalar { byte, boolean, i32, u32, index, unsigned_index, i64, f32, f64, four_words };

/// A pointer's address space is that of the declaration which it goes back to.
struct ExprType {
  Scalar scalar = Scalar::i32;
  bool is_pointer = false;
};

/// A dialect's table spells each of them. Arguments are listed where they aren't obvious.
enum class Op {
  integer,
  real,
  variable,
  buffer,  ///< A variable that points to a buffer of the plan

  subscript,
  element,  ///< buffer, constant offset, index
  address,
  cast,
  pointer_cast,
  negate,
  logical_not,
  add,
  subtract,
  multiply,
  divide,
  remainder,
  bit_and,
  bit_or,
  bit_xor,
  shift_right,
  less,
  less_or_equal,
  equal,
  unequal,
  logical_and,
  logical_or,
  select,
  least,
  greatest,

  // The ABI's functions, with its bits.
  to_i32,
  low_bits,
  high_bits,
  abs,
  sqrt,
  exp,
  log,
  log1p,
  tanh,
  sigmoid,
  erfc,
  divide_f32,
  fma,
  random,
  shuffle,

  thread_id,
  group_id,
  barrier,
  full_barrier,  ///< The work-group's size. It orders global memory too.
  /// index, last: for an index that leaves its array only where a guard skips the load
  guarded,
  guarded_by,  ///< condition, index
  /// A value that the compiler must keep in a register, and can't see through. All threads take it.
  kept,
  kept_shared,  ///< Likewise a place in shared memory
  prefetch,
  load_run,        ///< registers, address, and 1, 2 or 4 aligned elements
  store_run,       ///< address, registers, count
  copy_to_shared,  ///< place, source: one value, in the background where the device can
  end_copies,      ///< Ends a batch of such copies.
  await_copies,    ///< How many of the latest batches may still be under way

  // Only CUDA has these. A `Target` tells which its device can run.
  await_earlier_kernel,
  copy_filled_up,  ///< place, source, bytes, and how many of them to read. The others become 0.
  tensor_fma,      ///< four of a, two of b, and four chains
  from_lane,       ///< value, lane of the warp
  take_ticket,
  read_from_l2,
  fence,
  raise_flag,
  await_flag,
  make_empty,
  send,
  receive,
  four_of,
  read_afresh,
  has_empty_place,  ///< four words, bytes of an element
  try_root_and_quotient
};

class Expr {
 public:
  struct Term;

  Expr() = default;
  Expr(std::integral auto value)
      : Expr(integer(std::same_as<decltype(value), bool> ? Scalar::boolean : Scalar::i32,
                     static_cast<int64_t>(value))) {}
  /// Without folding.
  Expr(Op op, ExprType type, std::vector<Expr> operands, int64_t value = 0,
       std::string_view name = {});

  /// An i32 too large for that becomes an i64.
  static Expr integer(Scalar scalar, int64_t value);
  /// Distinct from all others, whatever its name, which must outlive it.
  static Expr variable(std::string_view name, ExprType type);

  bool exists() const { return term_ != nullptr; }
  const Term* operator->() const { return term_.get(); }
  Scalar scalar() const;
  std::optional<int64_t> constant() const;

  Expr operator[](const Expr& index) const;
  Expr operator-() const;
  Expr operator!() const;
  friend Expr operator+(const Expr& a, const Expr& b) { return binary(Op::add, a, b); }
  friend Expr operator-(const Expr& a, const Expr& b) { return binary(Op::subtract, a, b); }
  friend Expr operator*(const Expr& a, const Expr& b) { return binary(Op::multiply, a, b); }
  friend Expr operator/(const Expr& a, const Expr& b) { return binary(Op::divide, a, b); }
  friend Expr operator%(const Expr& a, const Expr& b) { return binary(Op::remainder, a, b); }
  friend Expr operator&(const Expr& a, const Expr& b) { return binary(Op::bit_and, a, b); }
  friend Expr operator|(const Expr& a, const Expr& b) { return binary(Op::bit_or, a, b); }
  friend Expr operator^(const Expr& a, const Expr& b) { return binary(Op::bit_xor, a, b); }
  friend Expr operator>>(const Expr& a, const Expr& b) { return binary(Op::shift_right, a, b); }
  friend Expr operator<(const Expr& a, const Expr& b) { return binary(Op::less, a, b); }
  friend Expr operator>(const Expr& a, const Expr& b) { return b < a; }
  friend Expr operator<=(const Expr& a, const Expr& b) { return binary(Op::less_or_equal, a, b); }
  friend Expr operator>=(const Expr& a, const Expr& b) { return b <= a; }
  friend Expr operator==(const Expr& a, const Expr& b) { return binary(Op::equal, a, b); }
  friend Expr operator!=(const Expr& a, const Expr& b) { return binary(Op::unequal, a, b); }
  friend Expr operator&&(const Expr& a, const Expr& b) { return logical(Op::logical_and, a, b); }
  friend Expr operator||(const Expr& a, const Expr& b) { return logical(Op::logical_or, a, b); }

  static Expr binary(Op op, const Expr& a, const Expr& b);

 private:
  static Expr logical(Op op, const Expr& a, const Expr& b);

  std::shared_ptr<const Term> term_;
};

struct Expr::Term {
  Op op;
  ExprType type;
  std::vector<Expr> operands;
  int64_t value;  ///< An integer, a real's bits, or the number of a variable or a buffer
  std::string_view name;
};

inline Scalar Expr::scalar() const { return term_->type.scalar; }

/// Bit-exact, whatever the value.
Expr literal(Scalar scalar, double value);
Expr cast(const Expr& value, Scalar scalar);
inline Expr as_int(const Expr& value) { return cast(value, Scalar::i32); }
inline Expr as_unsigned(const Expr& value) { return cast(value, Scalar::u32); }
inline Expr as_index(const Expr& value) { return cast(value, Scalar::index); }
/// The compiler makes cheaper divisions of numbers that it knows not to be negative.
inline Expr as_unsigned_index(const Expr& value) { return cast(value, Scalar::unsigned_index); }
Expr as_pointer(const Expr& pointer, Scalar scalar);
Expr address_of(const Expr& place);

Expr select(const Expr& condition, const Expr& yes, const Expr& no);
inline Expr least(const Expr& a, const Expr& b) { return Expr::binary(Op::least, a, b); }
inline Expr greatest(const Expr& a, const Expr& b) { return Expr::binary(Op::greatest, a, b); }

/// Its type is that of the first argument.
Expr call(Op op, std::vector<Expr> arguments);
inline Expr fma(const Expr& a, const Expr& b, const Expr& c) {
  return {Op::fma, c->type, {a, b, c}};
}
inline Expr guarded(const Expr& index, const Expr& last) {
  return call(Op::guarded, {index, last});
}
/// Correctly rounded.
Expr quotient_of(const Expr& a, const Expr& b);

}  // namespace nnrun::gpu
