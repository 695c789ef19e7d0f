#include "run/check/replay.hpp"

#include <algorithm>
#include <cstring>

#include "train/loading.hpp"

namespace nnrun::checking {
namespace {

Elements contents_of(const Array& array) {
  Elements elements(array.type, array.size());
  array.memory.read_bytes(elements.bytes());
  return elements;
}

/// Zeroes what lies above the diagonal of `out`, at each point of the loops around it.
void blank_upper_part(Elements& elements, const nnrun_instruction& it, const nnrun_operand& out,
                      std::span<const ProbeAxis> loops, int64_t first) {
  if (!loops.empty()) {
    const int64_t stride = out.stride[loops.front().axis];
    for (int64_t index = 0; index < (stride == 0 ? 1 : loops.front().count); ++index) {
      blank_upper_part(elements, it, out, loops.subspan(1), first + index * stride);
    }
    return;
  }
  for (int64_t m = 0; m < it.m; ++m) {
    for (int64_t n = m + 1; n < it.n; ++n) {
      elements.set(first + m * out.stride[NNRUN_AXIS_M] + n * out.stride[NNRUN_AXIS_N],
                   {elements.type(), 0});
    }
  }
}

/// `out` is where the probe's instruction, or the copy of it, writes in each member's `elements`.
void blank_undefined(Elements& elements, int64_t members, const Program& program,
                     const Probe& probe, const nnrun_operand& out) {
  const nnrun_instruction& it = program.instructions()[probe.instruction];
  if ((it.flags & NNRUN_LOWER) == 0 && it.opcode != NNRUN_CHOLESKY) return;
  const auto loops = std::span(probe.axes).first(probe.axes.size() - 2);
  for (int64_t member = 0; member < members; ++member) {
    blank_upper_part(elements, it, out, loops, out.offset + member * (elements.count() / members));
  }
}

}  // namespace

std::optional<Mismatch> first_mismatch(const Elements& expected, const Elements& actual) {
  const size_t bytes = expected.bytes().size();
  if (bytes == 0 || std::memcmp(expected.bytes().data(), actual.bytes().data(), bytes) == 0) {
    return std::nullopt;
  }
  for (int64_t index = 0; index < expected.count(); ++index) {
    if (!expected[index].same_as(actual[index])) {
      return Mismatch{index, expected[index], actual[index]};
    }
  }
  return std::nullopt;
}

Replay::Replay(const Plan& plan, const Device& device)
    : plan_(plan), workspace_(load_workspace(plan, device)) {
  if (plan.optimizer->rule == nullptr) return;
  trainer_ = std::make_unique<MinibatchTrainer>(plan, workspace_);
  program_ = &trainer_->program();
  start_ = state();
}

void Replay::follow(const NamedProgram& program, const Workspace& leader, int64_t epoch) {
  program_ = &program;
  if (!followed_.contains(program_)) followed_.emplace(program_, workspace_.prepare(program));
  if (program.names().contains(array::is_open)) set_feedback_mode(plan_, workspace_, epoch);
  start_.clear();
  for (const auto& [name, first] : program.names()) {
    if (!program.is_common(name)) start_[name] = contents_of(leader[name]);
  }
  set_state(start_);
  prepared_anew_.reset();
  probes_.clear();
  steps_run_ = 0;
}

void Replay::restart(std::span<const Probe> probes) {
  if (steps_run_ == 0 && probes.empty() && probes_.empty()) return;
  prepared_anew_.reset();
  for (size_t index = 0; index < probes_.size(); ++index) {
    workspace_.allocate(probe_name(index), Type::i32, 0);
  }
  probes_.assign(probes.begin(), probes.end());
  set_state(start_);
  steps_run_ = 0;

  NamedProgram probed = program();
  insert_probes(probed, probes);
  for (size_t index = 0; index < probes.size(); ++index) {
    const Type type = probed.names().at(probe_name(index)).element_type();
    const int64_t count = probes[index].count() * workspace_.members();
    // So that an element that the device never writes is the same every time.
    workspace_.allocate(probe_name(index), type, count).memory.write(Elements(type, count).bytes());
  }
  prepared_anew_ = workspace_.prepare(probed);
}

void Replay::run_until(int64_t steps) {
  while (steps_run_ < steps) {
    const int64_t first = steps_run_ % steps_per_epoch();
    const int64_t end = std::min(steps_per_epoch(), first + steps - steps_run_);
    if (first == 0 && trainer_) trainer_->begin_epoch(steps_run_ / steps_per_epoch());
    if (prepared_anew_) {
      trainer_ ? trainer_->run_steps(*prepared_anew_, first, end) : prepared_anew_->run(first, end);
    } else {
      trainer_ ? trainer_->run_steps(first, end) : followed_.at(program_).run();
    }
    steps_run_ += end - first;
  }
}

State Replay::state() const {
  const std::vector<Probe> writers = probes_of(program(), Grain::instruction);
  State arrays;
  for (const auto& [name, first] : program().names()) {
    for (const Probe& writer : writers) {
      const nnrun_operand& out = program().instructions()[writer.instruction].out;
      if (out.buffer != first.buffer) continue;
      if (!arrays.contains(name)) arrays[name] = contents_of(workspace_[name]);
      blank_undefined(arrays[name], workspace_.members(), program(), writer, out);
    }
  }
  return arrays;
}

void Replay::set_state(const State& state) {
  for (const auto& [name, elements] : state) workspace_[name].memory.write(elements.bytes());
}

Elements Replay::observed(size_t probe) const {
  Elements seen = contents_of(workspace_[probe_name(probe)]);
  blank_undefined(seen, workspace_.members(), program(), probes_[probe], probes_[probe].layout({}));
  return seen;
}

double Replay::loss() const { return trainer_->results().front().loss; }

}  // namespace nnrun::checking
