#include "gpu/ir/code.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace nnrun::gpu {
namespace {

using Replacement = std::function<Expr(const Expr&)>;

void find_buffers(const Expr& expr, std::set<int>& used) {
  if (!expr.exists()) return;
  if (expr->op == Op::buffer) {
    if (expr->value < 0) throw std::logic_error("a kernel points to an operand without a buffer");
    used.insert(static_cast<int>(expr->value));
  }
  for (const Expr& operand : expr->operands) find_buffers(operand, used);
}

void find_buffers(const std::vector<Statement>& statements, std::set<int>& used,
                  std::set<int>& bound) {
  for (const Statement& it : statements) {
    find_buffers(it.target, it.kind == Statement::Kind::let ? bound : used);
    find_buffers(it.value, used);
    find_buffers(it.condition, used);
    find_buffers(it.body, used, bound);
    find_buffers(it.otherwise, used, bound);
  }
}

Expr replaced(const Expr& expr, const Replacement& replacement) {
  if (!expr.exists()) return expr;
  if (expr->operands.empty()) return replacement(expr);
  std::vector<Expr> operands = expr->operands;
  for (Expr& operand : operands) operand = replaced(operand, replacement);
  return replacement({expr->op, expr->type, std::move(operands)});
}

void replace_in(std::vector<Statement>& statements, const Replacement& replacement) {
  for (Statement& it : statements) {
    for (Expr* expr : {&it.target, &it.value, &it.condition}) *expr = replaced(*expr, replacement);
    replace_in(it.body, replacement);
    replace_in(it.otherwise, replacement);
  }
}

}  // namespace

Code& Code::operator+=(Code more) {
  std::ranges::move(more.statements_, std::back_inserter(statements_));
  return *this;
}

std::vector<Statement> Code::record(const Body& body) {
  std::vector<Statement> outer = std::exchange(statements_, {});
  if (body) body();
  return std::exchange(statements_, std::move(outer));
}

Expr Code::declare(Statement::Kind kind, std::string_view name, ExprType type, const Expr& value,
                   int64_t count) {
  statements_.push_back({kind, Expr::variable(name, type), value, {}, count});
  return statements_.back().target;
}

Expr Code::let(std::string_view name, const Expr& value) {
  return value.constant() ? value : declare(Statement::Kind::let, name, value->type, value);
}

void Code::bind(const Expr& variable, const Expr& value) {
  statements_.push_back({Statement::Kind::let, variable, value});
}

Expr Code::variable(std::string_view name, const Expr& first_value) {
  return declare(Statement::Kind::variable, name, first_value->type, first_value);
}

Expr Code::variable(std::string_view name, Scalar scalar) {
  return declare(Statement::Kind::variable, name, {scalar}, {});
}

Expr Code::array(std::string_view name, Scalar scalar, int64_t count, Contents contents) {
  declare(Statement::Kind::array, name, {scalar, true}, {}, count);
  statements_.back().is_zeroed = contents == Contents::zeros;
  return statements_.back().target;
}

Expr Code::aligned_array(std::string_view name, Scalar scalar, int64_t count) {
  return declare(Statement::Kind::aligned_array, name, {scalar, true}, {}, count);
}

void Code::set(const Expr& place, const Expr& value) {
  statements_.push_back({Statement::Kind::assign, place, value});
}

void Code::run(Op op, std::vector<Expr> arguments) {
  statements_.push_back({Statement::Kind::evaluate, {}, call(op, std::move(arguments))});
}

void Code::comment(std::string text) {
  statements_.push_back({.kind = Statement::Kind::comment, .text = std::move(text)});
}

void Code::scope(const Body& body) {
  Statement it{.kind = Statement::Kind::scope, .body = record(body)};
  if (!it.body.empty()) statements_.push_back(std::move(it));
}

void Code::when(const Expr& condition, const Body& body, const Body& otherwise) {
  if (condition.constant()) return scope(condition.constant() != 0 ? body : otherwise);
  Statement it{.kind = Statement::Kind::branch,
               .condition = condition,
               .body = record(body),
               .otherwise = record(otherwise)};
  statements_.push_back(std::move(it));
}

void Code::when(const Expr& condition, const Code& body) {
  if (!body.statements_.empty()) when(condition, [&] { *this += body; });
}

void Code::loop(std::string_view name, const Range& range, const Turn& turn) {
  if ((range.first >= range.end).constant() == 1) return;
  if (range.first.constant() && (range.first + range.step >= range.end).constant() == 1)
    return scope([&] { turn(range.first); });
  const Expr counter = Expr::variable(name, range.first->type);
  loop_while(
      counter < range.end, range.unroll, [&] { turn(counter); },
      [&] { set(counter, counter + range.step); });
  statements_.back().target = counter;
  statements_.back().value = range.first;
}

void Code::unrolled(std::string_view name, int64_t end, const Turn& turn) {
  unrolled(name, end, 1, turn);
}

void Code::unrolled(std::string_view name, int64_t end, int64_t step, const Turn& turn) {
  loop(name, {.end = end, .step = step, .unroll = unroll_fully}, turn);
}

void Code::loop_while(const Expr& condition, int64_t unroll, const Body& body,
                      const Body& advance) {
  Statement it{.kind = Statement::Kind::loop,
               .condition = condition,
               .count = unroll,
               .body = record(body),
               .otherwise = record(advance)};
  statements_.push_back(std::move(it));
}

std::set<int> Code::free_buffers() const {
  std::set<int> used, bound;
  find_buffers(statements_, used, bound);
  for (const int buffer : bound) used.erase(buffer);
  return used;
}

Code Code::rewritten(const Replacement& replacement) const {
  Code code = *this;
  replace_in(code.statements_, replacement);
  return code;
}

}  // namespace nnrun::gpu
