#pragma once

#include <functional>
#include <set>
#include <string>

#include "gpu/ir/expr.hpp"

// The statements of the kernel IR. Control flow is structured, and scopes are lexical.
namespace nnrun::gpu {

struct Statement {
  enum class Kind {
    let,       ///< `target` is `value` for the rest of the scope.
    variable,  ///< Declares `target`, with a `value` or without.
    array,     ///< Declares `count` registers, which start as zeros if it `is_zeroed`.
    aligned_array,
    assign,
    evaluate,
    scope,
    branch,  ///< On `condition`
    loop,  ///< While `condition` holds. It may declare `target` as `value`, and unrolls by `count`.
    comment
  };

  Kind kind;
  Expr target, value, condition;
  int64_t count = 0;
  std::vector<Statement> body;
  std::vector<Statement> otherwise;  ///< Of a loop: the assignments that end each turn
  std::string text;
  bool is_zeroed = false;
};

/// How often to unroll a loop, beside a number.
inline constexpr int64_t unroll_fully = 0, unroll_at_will = -1;

struct Range {
  Expr first = 0;  ///< The counter has its type.
  Expr end;
  Expr step = 1;
  int64_t unroll = 1;
};

/// What the registers of an array hold at first.
enum class Contents { undefined, zeros };

/// A list of statements. While a `Body` runs, what it adds to this code goes inside its statement.
class Code {
 public:
  using Body = std::function<void()>;
  using Turn = std::function<void(const Expr& counter)>;

  const std::vector<Statement>& statements() const { return statements_; }
  Code& operator+=(Code more);
  friend Code operator+(Code first, Code second) { return std::move(first += std::move(second)); }

  /// Names a value. An integer constant stays one.
  Expr let(std::string_view name, const Expr& value);
  /// Gives a variable that other code refers to, such as an axis, its value for the rest of the
  /// scope. `value` may use its earlier one.
  void bind(const Expr& variable, const Expr& value);
  Expr variable(std::string_view name, const Expr& first_value);
  Expr variable(std::string_view name, Scalar scalar);
  Expr array(std::string_view name, Scalar scalar, int64_t count,
             Contents contents = Contents::undefined);
  /// One that vectors can be loaded from, should it end up in memory.
  Expr aligned_array(std::string_view name, Scalar scalar, int64_t count);

  void set(const Expr& place, const Expr& value);
  void run(Op op, std::vector<Expr> arguments = {});
  void comment(std::string text);

  void scope(const Body& body);
  void when(const Expr& condition, const Body& body, const Body& otherwise = {});
  void when(const Expr& condition, const Code& body);
  void loop(std::string_view name, const Range& range, const Turn& turn);
  void unrolled(std::string_view name, int64_t end, const Turn& turn);
  void unrolled(std::string_view name, int64_t end, int64_t step, const Turn& turn);
  /// `advance` sets variables at the end of each turn.
  void loop_while(const Expr& condition, int64_t unroll, const Body& body,
                  const Body& advance = {});

  /// The buffers that it uses, and doesn't bind itself. Throws std::logic_error for a negative one,
  /// such as a constant's.
  std::set<int> free_buffers() const;
  /// With each expression put through `replacement`, after its operands.
  Code rewritten(const std::function<Expr(const Expr&)>& replacement) const;

 private:
  std::vector<Statement> record(const Body& body);
  Expr declare(Statement::Kind kind, std::string_view name, ExprType type, const Expr& value,
               int64_t count = 0);

  std::vector<Statement> statements_;
};

}  // namespace nnrun::gpu
