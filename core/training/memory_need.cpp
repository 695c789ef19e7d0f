#include "training/memory_need.hpp"

#include "training/epoch_program.hpp"
#include "training/evaluator.hpp"

namespace nnrun {
namespace {

uint64_t bytes_of(const nnrun_buffer& buffer) {
  return buffer.count * nnrun_type_size(buffer.type);
}

uint64_t row_bytes(NamedProgram& program) {
  program.view();  // Finds the owners.
  uint64_t bytes = 0;
  for (const nnrun_buffer& buffer : program.buffers()) {
    if (buffer.owner < 0) continue;
    const nnrun_instruction& loop = program.instructions()[buffer.owner];
    if ((loop.flags & NNRUN_INDEPENDENT) != 0) bytes += bytes_of(buffer) * loop.count;
  }
  return bytes;
}

}  // namespace

MemoryNeed memory_need(const Plan& plan) {
  std::vector programs{epoch_program(plan)};
  Evaluation evaluation(plan);
  for (Evaluation::Pass& pass : evaluation.passes) programs.push_back(std::move(pass.program));
  std::map<std::string, uint64_t> arrays;
  MemoryNeed need;
  for (NamedProgram& program : programs) {
    need.rows += row_bytes(program);
    for (const auto& [name, first] : program.names()) {
      arrays[name] = bytes_of(program.buffers()[first.buffer]);
    }
  }
  if (plan.validates()) arrays[array::best_weights] = arrays[array::weights];
  for (const auto& [name, bytes] : arrays) need.arrays += bytes;
  need.rows += arrays[array::weights];
  return need;
}

}  // namespace nnrun
