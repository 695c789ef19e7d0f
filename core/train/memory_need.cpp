#include "train/memory_need.hpp"

#include "base/memory.hpp"
#include "ir/nesting.hpp"
#include "ir/reals.hpp"
#include "train/evaluator.hpp"
#include "train/loading.hpp"
#include "train/trainer.hpp"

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

/// Takes the evaluation's. A model batch prepares them in this order, which decides how much memory
/// streamed rows pass through.
std::vector<NamedProgram> all_programs(const Plan& plan, Evaluation& evaluation, Share share = {}) {
  std::vector<NamedProgram> programs;
  programs.reserve(evaluation.passes.size());
  for (Evaluation::Pass& pass : evaluation.passes) programs.push_back(std::move(pass.program));
  for (NamedProgram& program : training_programs(plan, share))
    programs.push_back(std::move(program));
  return programs;
}

/// `state_bytes` are one member's on the device. The host holds each real as a double.
MemoryNeed::Host host_need(const Plan& plan, const Evaluation& evaluation, uint64_t state_bytes) {
  const Dataset& data = plan.data();
  const uint64_t members = plan.members_per_device, real = size_of(plan.type);
  const uint64_t weights = plan.network.flat_size();
  const uint64_t checkpoint = state_bytes + weights * real;
  const uint64_t model = weights * (2 * sizeof(double) + real);
  const Split& plotted = data.test.rows > 0 ? data.test
                         : plan.validates   ? data.validation
                                            : data.train;
  constexpr uint64_t bytes_of_an_origin = 24;
  MemoryNeed::Host host{.states = members * (state_bytes / real) * sizeof(double),
                        .results = members * std::max(checkpoint, model) +
                                   plotted.rows * data.schema.targets.size() * sizeof(double) +
                                   data.test.rows * bytes_of_an_origin};
  for (const Evaluation::Part& part : evaluation.parts) {
    for (const Evaluation::Bucket& bucket : part.buckets) {
      const Evaluation::Pass& pass = evaluation.passes[bucket.pass];
      const int64_t examples = std::min(bucket.places_before(part.of(0).examples, 0),
                                        evaluation.block_size(pass, plan.members_per_device));
      const uint64_t values = examples * pass.padding.steps * plan.network.output_width();
      // As they are read, decoded, laid out in rows and summed.
      host.scoring = std::max<uint64_t>(host.scoring, values * (real + 3 * sizeof(double)));
    }
  }
  return host;
}

}  // namespace

MemoryNeed memory_need(const Plan& plan) {
  Evaluation evaluation(plan);
  std::vector programs = all_programs(plan, evaluation);
  std::map<std::string, uint64_t> arrays;
  MemoryNeed need;
  uint64_t state_bytes = 0;
  for (NamedProgram& program : programs) {
    need.rows += local_bytes(program);
    for (const auto& [name, first] : program.names()) {
      const uint64_t bytes = bytes_of(program.buffers()[first.buffer]);
      const bool is_new = arrays.emplace(name, bytes).second;
      if (is_new && program.is_common(name)) need.common += bytes;
      // The arrays that don't outlast an epoch are small, or have names like "lm.matrix".
      if (is_new && !program.is_common(name) && name.find('.') == name.npos) state_bytes += bytes;
    }
  }
  arrays[array::best_weights] = arrays[array::weights];
  for (const auto& [name, bytes] : arrays) need.arrays += bytes;
  need.rows += arrays[array::weights];
  need.host = host_need(plan, evaluation, state_bytes + arrays[array::best_weights]);
  return need;
}

std::optional<uint64_t> measured_working_bytes(const Plan& plan, const MemoryNeed& need,
                                               const Device& device) {
  constexpr uint64_t too_little_to_measure = 32 << 20;
  if (device.plugin().name() != "cpu" || need.rows < too_little_to_measure) return std::nullopt;
  return try_programs(plan, device);
}

uint64_t try_programs(const Plan& plan, const Device& device, Share share) {
  Evaluation evaluation(plan);
  const std::vector programs = all_programs(plan, evaluation, share);
  Workspace workspace =
      streamed_bytes(plan, device) > 0 ? load_workspace(plan.first(1), device) : Workspace(device);
  for (const NamedProgram& program : programs) workspace.reserve(program);
  workspace.allocate(array::best_weights, plan.type, plan.network.flat_size());
  const uint64_t before = memory_reserved();
  std::vector<Routine> routines;
  routines.reserve(programs.size());
  for (const NamedProgram& program : programs) routines.push_back(workspace.prepare(program));
  return std::max<uint64_t>(memory_reserved(), before) - before;
}

uint64_t held_data_bytes(const Plan& plan) {
  uint64_t bytes = 0;
  for (const Split* split : splits_of(plan.data())) {
    for (const Matrix* matrix : {&split->inputs, &split->targets, &split->weights}) {
      if (matrix->is_held()) bytes += matrix->rows() * matrix->row_size();
    }
    bytes += std::span(split->measured).size_bytes() + std::span(split->classes).size_bytes();
  }
  return bytes;
}

}  // namespace nnrun
