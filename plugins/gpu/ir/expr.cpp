#include "gpu/ir/expr.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <utility>

namespace nnrun::gpu {
namespace {

bool is_integer(Scalar scalar) { return scalar <= Scalar::i64; }

bool is_comparison(Op op) { return op >= Op::less && op <= Op::unequal; }

std::optional<int64_t> evaluate(Op op, int64_t a, int64_t b) {
  switch (op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return static_cast<int64_t>(static_cast<uint64_t>(a) * b);
    case Op::divide: return b == 0 ? std::nullopt : std::optional(a / b);
    case Op::remainder: return b == 0 ? std::nullopt : std::optional(a % b);
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::shift_right: return a >> b;
    case Op::less: return a < b;
    case Op::less_or_equal: return a <= b;
    case Op::equal: return a == b;
    case Op::unequal: return a != b;
    case Op::least: return std::min(a, b);
    case Op::greatest: return std::max(a, b);
    default: return std::nullopt;
  }
}

/// What integer arithmetic comes to where one operand is 0 or 1, if that is simpler.
std::optional<Expr> simplified(Op op, const Expr& a, const Expr& b) {
  const std::optional<int64_t> left = a.constant(), right = b.constant();
  switch (op) {
    case Op::add:
    case Op::bit_or:
    case Op::bit_xor: return right == 0 ? std::optional(a) : left == 0 ? b : std::optional<Expr>();
    case Op::subtract:
    case Op::shift_right: return right == 0 ? std::optional(a) : std::nullopt;
    case Op::multiply:
      if (left == 0 || right == 1) return a;
      return right == 0 || left == 1 ? std::optional(b) : std::nullopt;
    case Op::divide: return right == 1 ? std::optional(a) : std::nullopt;
    case Op::remainder: return right == 1 ? std::optional(Expr(0)) : std::nullopt;
    case Op::bit_and: return left == 0 || right == 0 ? std::optional(Expr(0)) : std::nullopt;
    default: return std::nullopt;
  }
}

Expr truth_of(const Expr& value) { return value.scalar() == Scalar::boolean ? value : value != 0; }

}  // namespace

Expr::Expr(Op op, ExprType type, std::vector<Expr> operands, int64_t value, std::string_view name)
    : term_(std::make_shared<const Term>(Term{op, type, std::move(operands), value, name})) {}

Expr Expr::integer(Scalar scalar, int64_t value) {
  if (scalar == Scalar::u32) value = static_cast<uint32_t>(value);
  if (scalar == Scalar::i32 && !std::in_range<int32_t>(value)) scalar = Scalar::i64;
  return {Op::integer, {scalar}, {}, value};
}

Expr Expr::variable(std::string_view name, ExprType type) {
  static std::atomic<int64_t> count;
  return {Op::variable, type, {}, count++, name};
}

std::optional<int64_t> Expr::constant() const {
  return term_->op == Op::integer ? std::optional(term_->value) : std::nullopt;
}

Expr Expr::operator[](const Expr& index) const {
  return {Op::subscript, {scalar()}, {*this, index}};
}

Expr Expr::operator-() const { return call(Op::negate, {*this}); }

Expr Expr::operator!() const {
  return constant() ? Expr(constant() == 0) : Expr(Op::logical_not, {Scalar::boolean}, {*this});
}

Expr Expr::binary(Op op, const Expr& a, const Expr& b) {
  if (a->type.is_pointer) return b.constant() == 0 ? a : Expr(op, a->type, {a, b});
  const Scalar common = std::max({a.scalar(), b.scalar(), Scalar::i32});
  const Scalar result = is_comparison(op) ? Scalar::boolean : common;
  if (a.constant() && b.constant()) {
    if (const auto value = evaluate(op, *a.constant(), *b.constant()))
      return integer(result, *value);
  }
  const std::optional<Expr> simpler = is_integer(common) ? simplified(op, a, b) : std::nullopt;
  return simpler ? cast(*simpler, result) : Expr(op, {result}, {a, b});
}

Expr Expr::logical(Op op, const Expr& a, const Expr& b) {
  const auto decides = [&](int64_t value) { return (value != 0) == (op == Op::logical_or); };
  if (a.constant()) return truth_of(decides(*a.constant()) ? a : b);
  if (b.constant()) return truth_of(decides(*b.constant()) ? b : a);
  return {op, {Scalar::boolean}, {a, b}};
}

Expr literal(Scalar scalar, double value) {
  if (is_integer(scalar)) return Expr::integer(scalar, static_cast<int64_t>(value));
  const int64_t bits = scalar == Scalar::f64 ? std::bit_cast<int64_t>(value)
                                             : std::bit_cast<uint32_t>(static_cast<float>(value));
  return {Op::real, {scalar}, {}, bits};
}

Expr cast(const Expr& value, Scalar scalar) {
  if (value.scalar() == scalar) return value;
  if (!value.constant() || !is_integer(scalar)) return {Op::cast, {scalar}, {value}};
  return Expr::integer(scalar,
                       scalar == Scalar::i32 ? static_cast<int32_t>(value->value) : value->value);
}

Expr as_pointer(const Expr& pointer, Scalar scalar) {
  return pointer.scalar() == scalar ? pointer : Expr(Op::pointer_cast, {scalar, true}, {pointer});
}

Expr address_of(const Expr& place) { return {Op::address, {place.scalar(), true}, {place}}; }

Expr select(const Expr& condition, const Expr& yes, const Expr& no) {
  const ExprType type{std::max(yes.scalar(), no.scalar()), yes->type.is_pointer};
  if (condition.constant()) return cast(condition.constant() != 0 ? yes : no, type.scalar);
  if (yes.constant() && yes.constant() == no.constant()) return cast(yes, type.scalar);
  return {Op::select, type, {condition, yes, no}};
}

Expr call(Op op, std::vector<Expr> arguments) {
  const ExprType type = arguments.empty() ? ExprType() : arguments.front()->type;
  return {op, type, std::move(arguments)};
}

Expr quotient_of(const Expr& a, const Expr& b) {
  return a.scalar() == Scalar::f32 ? call(Op::divide_f32, {a, b}) : a / b;
}

}  // namespace nnrun::gpu
