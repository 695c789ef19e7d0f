#include "gpu/ir/print.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <unordered_map>

namespace nnrun::gpu {
namespace {

std::string_view name_of(Scalar scalar) {
  constexpr std::array names{
      "char",  "bool",  "int",    "nnrun_uint32", "index_t", "unsigned_index_t",
      "int64", "float", "double", "int4"};
  return names.at(static_cast<size_t>(scalar));
}

class Printer {
 public:
  Printer(const Dialect& dialect, bool is_whole) : dialect_(dialect), is_whole_(is_whole) {
    enter(pool, Space::shared);
  }

  std::string of_kernel(const KernelCode& kernel) && {
    text_ = fmt::format(fmt::runtime(dialect_.kernel), kernel.threads, kernel.resident);
    text_ += " " + kernel.name + "(";
    for (const Expr& parameter : kernel.parameters) {
      if (text_.back() != '(') text_ += ", ";
      text_ += type_of(parameter, Space::global) + " " + enter(parameter, Space::global);
    }
    text_ += ") {\n" + fmt::format(fmt::runtime(dialect_.pool), kernel.shared_bytes / 4) + ";\n";
    return std::move(*this).of_code(kernel.body) + "}\n";
  }

  std::string of_code(const Code& code) && {
    for (const Statement& statement : code.statements()) write(statement);
    return std::move(text_);
  }

 private:
  enum class Space { registers, shared, global };
  struct Declared {
    std::string name;
    Space space;
  };

  static int64_t key_of(const Expr& it) { return it->op == Op::buffer ? ~it->value : it->value; }
  static std::string plain_name(const Expr& it) {
    return it->op == Op::buffer ? fmt::format("b{}", it->value) : std::string(it->name);
  }

  /// No name hides another, so a variable's new value may be made from its old one.
  std::string enter(const Expr& variable, Space space) {
    std::string name = plain_name(variable);
    if (const int earlier = namesakes_[name]++; earlier > 0) name += fmt::format("_{}", earlier);
    in_scope_.push_back(variable);
    declared_[key_of(variable)].push_back({name, space});
    return name;
  }

  void leave(size_t outer_count) {
    for (; in_scope_.size() > outer_count; in_scope_.pop_back()) {
      --namesakes_[plain_name(in_scope_.back())];
      declared_[key_of(in_scope_.back())].pop_back();
    }
  }

  Declared look_up(const Expr& variable) {
    const std::vector<Declared>& all = declared_[key_of(variable)];
    if (!all.empty()) return all.back();
    if (is_whole_) throw std::logic_error("a kernel doesn't declare " + plain_name(variable));
    return {"outer_" + plain_name(variable), Space::global};
  }

  /// The farthest memory that an expression's pointers lead into.
  Space space_of(const Expr& expr) {
    if (expr->op == Op::variable || expr->op == Op::buffer) return look_up(expr).space;
    Space space = Space::registers;
    for (const Expr& operand : expr->operands) {
      if (operand->type.is_pointer || expr->op == Op::address)
        space = std::max(space, space_of(operand));
    }
    return space;
  }

  std::string_view qualifier(Space space) const {
    return space == Space::global ? dialect_.global : space == Space::shared ? dialect_.shared : "";
  }

  std::string type_of(const Expr& variable, Space space) const {
    const std::string_view name = name_of(variable.scalar());
    return variable->type.is_pointer ? fmt::format("{}{}*", qualifier(space), name)
                                     : std::string(name);
  }

  const Spelling& spelling_of(Op op) const {
    const auto found = dialect_.spellings.find(op);
    if (found != dialect_.spellings.end()) return found->second;
    throw std::logic_error(
        fmt::format("{} can't spell operation {}", dialect_.prelude, static_cast<int>(op)));
  }

  Binding binding_of(const Expr& expr) const {
    if (expr->op > Op::buffer) return spelling_of(expr->op).binding;
    const bool is_plain = expr->value >= 0 && expr.scalar() <= Scalar::u32;
    return expr->op != Op::integer || is_plain ? Binding::primary : Binding::unary;
  }

  void write_integer(Scalar scalar, int64_t value) {
    if (scalar > Scalar::u32) text_ += fmt::format("({})", name_of(scalar));
    text_ += std::to_string(value);
    if (scalar == Scalar::u32) text_ += 'u';
  }

  void write_real(Scalar scalar, uint64_t bits) {
    text_ += scalar == Scalar::f64 ? fmt::format("nnrun_from_bits_f64({:#x}ul)", bits)
                                   : fmt::format("nnrun_from_bits_f32({:#x}u)", bits);
  }

  void write_operand(const Expr& expr, size_t index, Binding outer) {
    const Expr& operand = expr->operands.at(index);
    const bool goes_on = index == 0 && operand->op == expr->op && expr->operands.size() == 2;
    const Binding own = binding_of(operand);
    const bool holds = own == Binding::primary || own > outer || goes_on;
    if (!holds) text_ += '(';
    write(operand);
    if (!holds) text_ += ')';
  }

  void write(const Expr& expr) {
    if (expr->op == Op::integer) return write_integer(expr.scalar(), expr->value);
    if (expr->op == Op::real) return write_real(expr.scalar(), static_cast<uint64_t>(expr->value));
    if (expr->op <= Op::buffer) {
      text_ += look_up(expr).name;
      return;
    }
    const auto [pattern, binding, around_operands] = spelling_of(expr->op);
    for (size_t at = 0; at < pattern.size(); ++at) {
      if (pattern[at] == '@') {
        write_operand(expr, pattern[++at] - '0', around_operands);
      } else if (pattern[at] == '$') {
        write_part(expr, pattern[++at]);
      } else {
        text_ += pattern[at];
      }
    }
  }

  void write_part(const Expr& expr, char part) {
    switch (part) {
      case 'T': text_ += name_of(expr.scalar()); break;
      case 'P': text_ += expr->operands.front().scalar() == Scalar::f64 ? "f64" : "f32"; break;
      case 'S': text_ += qualifier(space_of(expr)); break;
      default: write(expr->operands.at(part - '0'));
    }
  }

  void write_declaration(const Statement& it) {
    const bool is_array =
        it.kind == Statement::Kind::array || it.kind == Statement::Kind::aligned_array;
    const Space space = it.target->type.is_pointer && !is_array ? space_of(it.value) : Space{};
    std::string before = std::exchange(text_, {});
    if (it.value.exists()) write(it.value);
    const std::string value = std::exchange(text_, std::move(before));
    text_ += is_array ? std::string(name_of(it.target.scalar())) : type_of(it.target, space);
    text_ += it.kind == Statement::Kind::let ? " const " : " ";
    text_ += enter(it.target, space);
    if (is_array) text_ += fmt::format("[{}]", it.count);
    if (it.kind == Statement::Kind::aligned_array) text_ += " __attribute__((aligned(16)))";
    if (it.is_zeroed) text_ += " = {0}";
    if (it.value.exists()) text_ += " = " + value;
  }

  void write_assignment(const Statement& it) {
    write(it.target);
    text_ += " = ";
    write(it.value);
  }

  void write_block(const std::vector<Statement>& statements) {
    const size_t outer_count = in_scope_.size();
    text_ += "{\n";
    for (const Statement& statement : statements) write(statement);
    text_ += "}\n";
    leave(outer_count);
  }

  void write_branch(const Statement& it) {
    text_ += "if (";
    write(it.condition);
    text_ += ") ";
    write_block(it.body);
    if (it.otherwise.empty()) return;
    text_ += "else ";
    // Compilers limit the depth of braces.
    const bool is_chain = it.otherwise.size() == 1 && it.otherwise[0].kind == it.kind;
    is_chain ? write_branch(it.otherwise[0]) : write_block(it.otherwise);
  }

  void write_loop(const Statement& it) {
    const size_t outer_count = in_scope_.size();
    if (it.count == unroll_fully) text_ += "#pragma unroll\n";
    if (it.count > 0) text_ += fmt::format("#pragma unroll {}\n", it.count);
    text_ += "for (";
    if (it.target.exists()) write_declaration(it);
    text_ += "; ";
    write(it.condition);
    text_ += "; ";
    for (const Statement& advance : it.otherwise) {
      if (&advance != &it.otherwise.front()) text_ += ", ";
      write_assignment(advance);
    }
    text_ += ") ";
    write_block(it.body);
    leave(outer_count);
  }

  void write(const Statement& it) {
    switch (it.kind) {
      case Statement::Kind::scope: return write_block(it.body);
      case Statement::Kind::branch: return write_branch(it);
      case Statement::Kind::loop: return write_loop(it);
      case Statement::Kind::comment: text_ += "// " + it.text + "\n"; return;
      case Statement::Kind::assign: write_assignment(it); break;
      case Statement::Kind::evaluate: write(it.value); break;
      default: write_declaration(it);
    }
    text_ += ";\n";
  }

  const Dialect& dialect_;
  bool is_whole_;
  std::string text_;
  std::vector<Expr> in_scope_;
  std::unordered_map<int64_t, std::vector<Declared>> declared_;  ///< The innermost last
  std::unordered_map<std::string, int> namesakes_;
};

}  // namespace

std::string print(const KernelCode& kernel, const Dialect& dialect) {
  return Printer(dialect, true).of_kernel(kernel);
}

std::string print(const Code& code, const Dialect& dialect) {
  return Printer(dialect, false).of_code(code);
}

}  // namespace nnrun::gpu
