// Fragments of a launch that differ only in where their operands start, such as those of a cell's
// gates or of equal layers, become one. That is so much less to compile.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "gpu/codegen/expressions.hpp"
#include "gpu/ir/print.hpp"
#include "gpu/passes/passes.hpp"

namespace nnrun::gpu {
namespace {

/// Where an operand starts, and the variable that stands for that.
struct Start {
  Expr buffer;
  int64_t offset;
  Expr pointer;
};

/// A fragment's code with pointers in place of its starts.
struct Pattern {
  std::vector<Start> starts;
  Code code;
  std::string text;
};

Pattern pattern_of(const Code& code, const Dialect& dialect) {
  std::vector<Start> starts;
  Code general = code.rewritten([&](const Expr& expr) {
    if (expr->op != Op::element) return expr;
    const Expr& buffer = expr->operands[0];
    const int64_t offset = expr->operands[1]->value;
    auto start = std::ranges::find_if(starts, [&](const Start& it) {
      return it.buffer->value == buffer->value && it.offset == offset;
    });
    if (start == starts.end())
      start = starts.insert(start, {buffer, offset, Expr::variable("p", buffer->type)});
    return start->pointer[expr->operands[2]];
  });
  Code declared;
  for (const Start& start : starts) declared.bind(start.pointer, pointer_to(0, NNRUN_F32));
  std::string text = print(std::move(declared) + general, dialect);
  return {std::move(starts), std::move(general), std::move(text)};
}

struct Twins {
  Fragment first;
  std::vector<Pattern> patterns;
};

Fragment merged(Twins twins) {
  Fragment& fragment = twins.first;
  const auto count = std::ssize(twins.patterns);
  if (count == 1) return std::move(fragment);
  Code code;
  const Expr twin = code.let("twin", as_int(var::group / fragment.work_groups));
  for (size_t number = 0; const Start& own : twins.patterns.front().starts) {
    Expr chosen;
    for (int64_t at = count - 1; at >= 0; --at) {
      const Start& start = twins.patterns[at].starts[number];
      const Expr first = start.buffer + start.offset;
      chosen = chosen.exists() ? select(twin == at, first, chosen) : first;
    }
    code.bind(own.pointer, chosen);
    ++number;
  }
  code.bind(var::group, var::group % fragment.work_groups);
  fragment.code = std::move(code) + std::move(twins.patterns.front().code);
  fragment.work_groups *= count;
  fragment.description += fmt::format(", and {} more like it", count - 1);
  return std::move(fragment);
}

}  // namespace

void merge_twins(Lowering& lowering) {
  for (Launch& launch : lowering.launches) {
    if (launch.fragments.size() == 1) continue;
    std::vector<Twins> sets;
    for (Fragment& fragment : std::exchange(launch.fragments, {})) {
      Pattern pattern = pattern_of(fragment.code, *lowering.target.dialect);
      auto twins = std::ranges::find_if(sets, [&](const Twins& it) {
        return it.first.work_groups == fragment.work_groups && it.patterns[0].text == pattern.text;
      });
      if (twins == sets.end()) twins = sets.insert(twins, {std::move(fragment)});
      twins->patterns.push_back(std::move(pattern));
    }
    for (Twins& twins : sets) launch.fragments.push_back(merged(std::move(twins)));
  }
}

}  // namespace nnrun::gpu
