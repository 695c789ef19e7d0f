#include "ir/rewriting.hpp"

namespace nnrun {
namespace {

void rewrite_into(Instructions& result, std::span<const nnrun_instruction> instructions,
                  std::vector<int64_t>& loops, const Replacement& replace) {
  for (size_t index = 0; index < instructions.size(); index = end_of(instructions, index)) {
    const nnrun_instruction& it = instructions[index];
    if (it.opcode != NNRUN_LOOP) {
      const Instructions others = replace(it, loops);
      result.insert(result.end(), others.begin(), others.end());
      continue;
    }
    const size_t loop = result.size();
    result.push_back(it);
    loops.push_back(it.count);
    rewrite_into(result, instructions.subspan(index + 1, it.body), loops, replace);
    loops.pop_back();
    result[loop].body = static_cast<uint32_t>(result.size() - loop - 1);
    if (result[loop].body == 0) result.pop_back();
  }
}

}  // namespace

nnrun_instruction map_like(const nnrun_instruction& model, uint32_t function,
                           const nnrun_operand& out, const nnrun_operand& a,
                           const nnrun_operand& b) {
  Program program;
  program.map(function, {model.m, model.n}, Operand(out), {Operand(a), Operand(b)});
  nnrun_instruction map = program.instructions().front();
  map.label = model.label;
  return map;
}

Instructions rewritten(std::span<const nnrun_instruction> instructions,
                       const Replacement& replace) {
  Instructions result;
  std::vector<int64_t> loops;
  rewrite_into(result, instructions, loops, replace);
  return result;
}

}  // namespace nnrun
