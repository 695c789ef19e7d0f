#include "bench/step_parts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "ir/nesting.hpp"
#include "train/loading.hpp"

namespace nnrun::bench {
namespace {

constexpr double seconds_for_a_part = 0.2;

/// The sums over a step's batch: the gradients, and last the loss.
std::vector<size_t> sums_over_batch(const Program& program) {
  const std::vector<nnrun_instruction>& all = program.instructions();
  std::vector<size_t> sums;
  for_each_instruction(all, [&](size_t index, const OpenLoops& loops) {
    if ((all[index].flags & NNRUN_ACROSS) != 0 && loops.size() == 2) sums.push_back(index);
  });
  return sums;
}

/// These instructions, and the earlier ones that write what they read.
std::set<size_t> needed_for(const Program& program, std::span<const size_t> wanted) {
  const std::vector<nnrun_instruction>& all = program.instructions();
  std::set<size_t> needed(wanted.begin(), wanted.end());
  std::set<int32_t> read;
  // Again and again, since in a loop an instruction may feed one before it.
  for (size_t known = 0; known != needed.size() + read.size();) {
    known = needed.size() + read.size();
    for (size_t index = wanted.back() + 1; index-- > 0;) {
      if (read.contains(all[index].out.buffer)) needed.insert(index);
      if (!needed.contains(index)) continue;
      for (const nnrun_operand& input : all[index].in) {
        if (input.buffer >= 0) read.insert(input.buffer);
      }
    }
  }
  return needed;
}

/// A value that was kept for each step of time, for a later loop that is gone, now belongs to one
/// step, and may not move with it.
void stop_keeping(Program& program) {
  std::vector<nnrun_instruction>& all = program.instructions();
  std::map<int32_t, OpenLoops> around_all_uses;
  std::vector<nnrun_operand*> uses;
  for_each_instruction(all, [&](size_t index, const OpenLoops& loops) {
    nnrun_instruction& it = all[index];
    for (nnrun_operand* use : {&it.out, &it.in[0], &it.in[1], &it.in[2]}) {
      if (use->buffer < 0 || program.buffers()[use->buffer].storage != NNRUN_LOCAL) continue;
      OpenLoops& common = around_all_uses.try_emplace(use->buffer, loops).first->second;
      common.erase(std::ranges::mismatch(common, loops).in1, common.end());
      uses.push_back(use);
    }
  });
  for (nnrun_operand* use : uses) {
    std::fill_n(use->stride + NNRUN_AXIS_LOOP, around_all_uses[use->buffer].size(), 0);
  }
}

/// The program that computes only these sums, and stores them so that no backend skips one.
NamedProgram ending_at(NamedProgram program, std::span<const size_t> sums) {
  for (const size_t sum : sums) {
    nnrun_operand& out = program.instructions()[sum].out;
    const nnrun_buffer buffer = program.buffers()[out.buffer];
    if (buffer.storage != NNRUN_LOCAL) continue;
    const std::string name = "sum " + std::to_string(out.buffer);
    out.buffer = program.named(name, static_cast<Type>(buffer.type), buffer.count).buffer;
  }
  const std::set<size_t> needed = needed_for(program, sums);
  const std::vector<nnrun_instruction> all = std::exchange(program.instructions(), {});
  std::vector<nnrun_instruction>& kept = program.instructions();
  std::map<size_t, size_t> place_of_loop;
  for_each_instruction(all, [&](size_t index, const OpenLoops& loops) {
    if (!needed.contains(index)) return;
    for (const size_t loop : loops) {
      if (place_of_loop.emplace(loop, kept.size()).second) kept.push_back(all[loop]);
    }
    for (const size_t loop : loops) {
      kept[place_of_loop[loop]].body = static_cast<uint32_t>(kept.size() - place_of_loop[loop]);
    }
    kept.push_back(all[index]);
  });
  stop_keeping(program);
  return program;
}

std::vector<Part> parts_of_a_batch(StepTimer& timer) {
  const NamedProgram& whole = timer.minibatch()->program();
  const auto seconds_until = [&](std::span<const size_t> sums) {
    const Routine routine = timer.workspace().prepare(ending_at(whole, sums));
    routine.run(0, 1);
    return timer.waves() * seconds_for_each(timer.workspace().device(), timer.plan().steps,
                                            seconds_for_a_part,
                                            [&](int64_t steps) { routine.run(0, steps); });
  };
  const std::vector<size_t> sums = sums_over_batch(whole);
  const double loss = seconds_until(std::span(sums).last(1)), gradients = seconds_until(sums);
  const double all = timer.seconds_per_step(seconds_for_a_part);
  constexpr double noise = 1.05;
  if (loss > gradients || gradients > noise * all) return {};
  return {{"rows, forward pass and loss", loss},
          {"gradients", gradients - loss},
          {"update", std::max(0.0, all - gradients)}};
}

std::string name_of(const Program& program) {
  const std::string_view first = program.instructions().front().label;
  return fmt::format("{}{}{}", first, first.empty() ? "" : " ... ",
                     program.instructions().back().label);
}

std::vector<Part> parts_of_an_iteration(StepTimer& timer) {
  constexpr int64_t most_iterations = 20;
  const Device& device = timer.workspace().device();
  std::vector<Part> parts;
  std::vector<const NamedProgram*> programs;
  size_t running = SIZE_MAX;
  Stopwatch clock;
  const auto close_part = [&] {
    device.finish();
    const double seconds = std::exchange(clock, {}).seconds();
    if (running < parts.size()) parts[running].seconds += seconds;
  };
  Workspace workspace = load_workspace(timer.plan(), device);
  workspace.watch([&](const NamedProgram& program) {
    close_part();
    running = std::ranges::find(programs, &program) - programs.begin();
    if (running < programs.size()) return;
    programs.push_back(&program);
    parts.push_back({name_of(program)});
  });
  const std::unique_ptr<Trainer> trainer = make_trainer(timer.plan(), workspace);
  const Stopwatch all;
  int64_t iterations = 0;
  for (bool goes_on = true; goes_on;) {
    const bool has_stopped = !trainer->run_epoch(iterations++).front().stop.empty();
    goes_on = !has_stopped && iterations < most_iterations && all.seconds() < seconds_for_a_part;
  }
  close_part();
  for (Part& part : parts) part.seconds *= timer.waves() / static_cast<double>(iterations);
  return parts;
}

}  // namespace

std::vector<Part> time_step_parts(StepTimer& timer) {
  return timer.minibatch() != nullptr ? parts_of_a_batch(timer) : parts_of_an_iteration(timer);
}

}  // namespace nnrun::bench
