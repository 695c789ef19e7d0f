#include "training/memory_need.hpp"

#include "program/nesting.hpp"
#include "training/evaluator.hpp"
#include "training/optimizers.hpp"

namespace nnrun {
namespace {

uint64_t bytes_of(const nnrun_buffer& buffer) {
  return buffer.count * nnrun_type_size(buffer.type);
}

/// With a copy for each iteration of the independent loops around a buffer.
uint64_t local_bytes(NamedProgram& program) {
  program.view();  // Finds the owners.
  const std::vector<nnrun_instruction>& instructions = program.instructions();
  std::vector<uint64_t> copies(instructions.size());
  for_each_instruction(instructions, [&](size_t index, const OpenLoops& loops) {
    const nnrun_instruction& it = instructions[index];
    copies[index] = (loops.empty() ? 1 : copies[loops.back()]) *
                    ((it.flags & NNRUN_INDEPENDENT) != 0 ? it.count : 1);
  });
  uint64_t bytes = 0;
  for (const nnrun_buffer& buffer : program.buffers()) {
    if (buffer.storage != NNRUN_LOCAL) continue;
    const uint64_t count = buffer.owner < 0 ? 1 : copies[buffer.owner];
    // A backend fuses away the stages of a batch's update.
    const bool is_of_a_step =
        buffer.owner >= 0 && (instructions[buffer.owner].flags & NNRUN_RANGED) != 0;
    if (!is_of_a_step) bytes += bytes_of(buffer) * count;
  }
  return bytes;
}

}  // namespace

std::set<std::string> common_arrays(const NamedProgram& program) {
  const NamedProgram for_two = program.for_members(2);
  std::set<std::string> names;
  for (const auto& [name, first] : program.names()) {
    if (for_two.buffers()[first.buffer].count == program.buffers()[first.buffer].count)
      names.insert(name);
  }
  return names;
}

MemoryNeed memory_need(const Plan& plan) {
  std::vector programs = plan.optimizer->method->programs(plan, {});
  Evaluation evaluation(plan);
  for (Evaluation::Pass& pass : evaluation.passes) programs.push_back(std::move(pass.program));
  std::map<std::string, uint64_t> arrays;
  MemoryNeed need;
  for (NamedProgram& program : programs) {
    need.rows += local_bytes(program);
    const std::set<std::string> shared = common_arrays(program);
    for (const auto& [name, first] : program.names()) {
      const uint64_t bytes = bytes_of(program.buffers()[first.buffer]);
      const bool is_new = arrays.emplace(name, bytes).second;
      if (is_new && shared.contains(name)) need.common += bytes;
    }
  }
  arrays[array::best_weights] = arrays[array::weights];
  for (const auto& [name, bytes] : arrays) need.arrays += bytes;
  need.rows += arrays[array::weights];
  return need;
}

}  // namespace nnrun
