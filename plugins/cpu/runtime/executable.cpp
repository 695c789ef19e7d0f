#include "cpu/runtime/executable.hpp"

#include <algorithm>

#include "cpu/codegen/job.hpp"
#include "cpu/passes/rewriting.hpp"
#include "cpu/runtime/wave.hpp"
#include "cpu/schedule/element_layout.hpp"
#include "cpu/schedule/tiling.hpp"

namespace nnrun::cpu {
namespace {

bool keeps_sums(const sdk::Group& group) { return std::ranges::any_of(group.nodes, is_across); }

bool is_light_wave(const sdk::Stage& stage) {
  return !stage.is_loop() && std::ranges::all_of(stage.groups, [](const sdk::Group& group) {
    return group.kind == sdk::Group::Kind::elements && group.nodes.front().opcode != NNRUN_MATMUL &&
           sdk::volume(group.extents) <= 1 << 16;
  });
}

void add_jobs(const sdk::Group& group, Context context, std::vector<Job>& jobs) {
  if (group.kind == sdk::Group::Kind::rows) return jobs.push_back(compile_rows(group, context));
  if (group.kind == sdk::Group::Kind::matrix) return jobs.push_back(compile_matrix(group, context));
  if (!group.lower) return jobs.push_back(compile_elements(group, context));
  const std::vector<sdk::Group> panels = cut_into_panels(group, context);
  int64_t points = 0;
  for (const sdk::Group& panel : panels) points += sdk::volume(panel.extents);
  // Tiles differ in size here, so it takes a few for each thread to even that out. But each
  // packs its own factors.
  const int64_t most_tiles = context.threads == 1 ? 1 : 4 * context.threads;
  const int64_t tiles = std::clamp<int64_t>(points / 4096, 1, most_tiles);
  for (const sdk::Group& panel : panels) {
    context.threads = static_cast<int>(sdk::divide_up(tiles * sdk::volume(panel.extents), points));
    jobs.push_back(compile_elements(panel, context));
  }
}

class Executable final : public sdk::Executable {
 public:
  Executable(const Lowering& lowering, std::span<sdk::Memory* const> bindings, const Target& target,
             ThreadPool& pool)
      : pool_(pool), storage_(lowering, bindings), compiler_(target) {
    double cycles = 0;
    steps_ = compile(
        lowering.plan.stages,
        {target, lowering, storage_, lowering.can_compile ? &compiler_ : nullptr, pool.size()},
        cycles);
    storage_.allocate_arenas();
    if (!compiler_.seal()) throw std::bad_alloc();
  }

  void run(uint64_t first, uint64_t end) override {
    Frame frame{.first = first, .end = end};
    frame.index[arena_axis] = storage_.arena(0);
    run_steps(steps_, frame);
  }

 private:
  /// Adds what the stages take to `cycles`.
  Steps compile(const std::vector<sdk::Stage>& stages, const Context& context, double& cycles) {
    // Light work that comes once in an epoch isn't worth waking threads that the steps let sleep.
    const auto ranged = std::ranges::find_if(stages, &sdk::Stage::ranged);
    Step all_steps;
    int awake_threads = context.threads;
    if (ranged != stages.end()) {
      most_threads_ = 1;
      all_steps = compile_loop(*ranged, context, cycles);
      awake_threads = most_threads_;
    }
    Steps steps;
    int summing_threads = context.threads;
    for (const sdk::Stage& stage : stages) {
      // Sending a small network's gradients to more cores, and its weights back, costs more than
      // updating them does.
      Context own = context;
      if (is_light_wave(stage)) own.threads = std::min(summing_threads, awake_threads);
      summing_threads = own.threads;
      if (stage.is_loop() && !context.lowering.is_member_loop(stage)) {
        steps.push_back(stage.ranged ? all_steps : compile_loop(stage, context, cycles));
        continue;
      }
      std::vector<Job> jobs;
      if (stage.is_loop()) jobs.push_back(compile_members(stage, context));
      for (const sdk::Group& group : stage.groups) add_jobs(group, own, jobs);
      for (const Job& job : jobs) cycles += job.cycles;
      Wave wave(std::move(jobs), own.threads, pool_, storage_);
      if (std::ranges::any_of(stage.groups, keeps_sums)) summing_threads = wave.threads();
      most_threads_ = std::max(most_threads_, wave.threads());
      steps.emplace_back(std::move(wave));
    }
    return steps;
  }

  Step compile_loop(const sdk::Stage& loop, const Context& context, double& cycles) {
    double body_cycles = 0;
    Steps steps = compile(loop.body, context, body_cycles);
    cycles += body_cycles * static_cast<double>(loop.count);
    return [body = std::move(steps), axis = loop.axis, count = static_cast<uint64_t>(loop.count),
            ranged = loop.ranged](Frame& frame) {
      const uint64_t end = ranged ? std::min(count, frame.end) : count;
      for (uint64_t iteration = ranged ? frame.first : 0; iteration < end; ++iteration) {
        frame.index[axis] = static_cast<int64_t>(iteration);
        run_steps(body, frame);
      }
    };
  }

  Job compile_members(const sdk::Stage& loop, Context context) {
    context.threads = 1;
    double cycles = 0;
    Steps steps = compile(loop.body, context, cycles);
    return {.tiles = loop.count,
            .cycles = cycles * static_cast<double>(loop.count),
            .run = [body = std::move(steps), axis = loop.axis](Frame& frame, int64_t member) {
              frame.index[axis] = member;
              run_steps(body, frame);
            }};
  }

  ThreadPool& pool_;
  Storage storage_;
  jit::Compiler compiler_;
  Steps steps_;
  int most_threads_ = 1;  ///< Of any wave, since the ranged loop's compiling began.
};

}  // namespace

std::unique_ptr<sdk::Executable> make_executable(const nnrun_program& program,
                                                 std::span<sdk::Memory* const> bindings,
                                                 const Target& target, ThreadPool& pool) {
  return std::make_unique<Executable>(lower(program, target, pool.size()), bindings, target, pool);
}

}  // namespace nnrun::cpu
