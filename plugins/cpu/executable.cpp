#include "cpu/executable.hpp"

#include <algorithm>

#include "cpu/job.hpp"
#include "cpu/tiling.hpp"
#include "cpu/triangles.hpp"

namespace nnrun::cpu {
namespace {

/// Jobs that don't depend on each other, dealt out to as many threads as they can keep busy.
class Wave {
 public:
  Wave(std::vector<Job> jobs, int threads, Team& team, Storage& storage)
      : jobs_(std::move(jobs)), team_(&team), storage_(&storage) {
    double cycles = 0;
    uint64_t arena_bytes = 0;
    for (const Job& job : jobs_) {
      cycles += job.cycles;
      arena_bytes = std::max(arena_bytes, job.arena_bytes);
    }
    deal(cycles, useful_threads(cycles, threads));
    form_turns(cycles / static_cast<double>(ends_.size()) < least_task_cycles);
    // Inside a member, the wave runs on whichever thread has that member.
    storage.reserve_arenas(threads == 1 ? team.size() : static_cast<int>(ends_.size()),
                           arena_bytes);
  }

  int threads() const { return static_cast<int>(ends_.size()); }

  void operator()(Frame& frame) const {
    if (ends_.size() == 1) {
      for (const Task& task : tasks_) run(task, frame);
      return;
    }
    team_->run(turn_ends_, [this, &frame](uint32_t turn, int seat) {
      Frame own = frame;
      own.index[arena_axis] = storage_->arena(seat);
      const std::span<const Task> tasks(&tasks_[turns_[turn]], turns_[turn + 1] - turns_[turn]);
      for (const Task& task : tasks) fetch(task, own);
      for (const Task& task : tasks) run(task, own);
    });
  }

 private:
  static constexpr double least_task_cycles = 20000;

  struct Task {
    size_t job;
    int64_t first_tile;
    int64_t end_tile;
  };

  void deal(double cycles, int seats) {
    // A long wave has spare tasks, for threads that finish early to take over.
    const double seat_cycles = cycles / seats;
    const double task_cycles = std::max(std::min(seat_cycles, least_task_cycles), seat_cycles / 64);
    double dealt = 0;
    for (size_t index = 0; index < jobs_.size(); ++index) {
      const Job& job = jobs_[index];
      const double tile_cycles = job.cycles / static_cast<double>(job.tiles);
      const auto size = static_cast<int64_t>(
          std::clamp(task_cycles / tile_cycles, 1.0, static_cast<double>(job.tiles)));
      for (int64_t tile = 0; tile < job.tiles; tile += size) {
        const int64_t count = std::min(size, job.tiles - tile);
        const double own = static_cast<double>(count) * tile_cycles;
        const auto next_seat = static_cast<double>(ends_.size());
        if (ends_.empty() || dealt + own / 2 > next_seat * seat_cycles) ends_.push_back(0);
        tasks_.push_back({index, tile, tile + count});
        ends_.back() = static_cast<uint32_t>(tasks_.size());
        dealt += own;
      }
    }
    ends_.erase(ends_.begin() + std::min<ptrdiff_t>(seats, std::ssize(ends_)) - 1, ends_.end() - 1);
  }

  /// A thread takes a turn at a time. In a short wave, that is all the tasks of a seat.
  void form_turns(bool is_short) {
    turns_ = {0};
    for (const uint32_t end : ends_) {
      while (turns_.back() < end) turns_.push_back(is_short ? end : turns_.back() + 1);
      turn_ends_.push_back(static_cast<uint32_t>(turns_.size() - 1));
    }
  }

  void fetch(const Task& task, Frame& frame) const {
    const Job& job = jobs_[task.job];
    if (job.fetch) job.fetch(frame, task.first_tile);
  }

  void run(const Task& task, Frame& frame) const {
    const Job& job = jobs_[task.job];
    for (int64_t tile = task.first_tile; tile < task.end_tile; ++tile) job.run(frame, tile);
  }

  std::vector<Job> jobs_;
  std::vector<Task> tasks_;
  std::vector<uint32_t> ends_;       ///< Of each seat's tasks.
  std::vector<uint32_t> turns_;      ///< The first task of each, and then the end of all.
  std::vector<uint32_t> turn_ends_;  ///< Of each seat's turns.
  Team* team_;
  Storage* storage_;
};

bool keeps_sums(const sdk::Group& group) { return group.nodes.back().has(NNRUN_ACROSS); }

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
  Executable(const Strategy& strategy, std::span<sdk::Memory* const> bindings, const Target& target,
             Team& team)
      : team_(team), storage_(strategy, bindings) {
    double cycles = 0;
    steps_ = compile(strategy.plan.stages, {target, strategy, storage_, team.size()}, cycles);
    storage_.allocate_arenas();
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
      if (stage.is_loop() && !context.strategy.is_member_loop(stage)) {
        steps.push_back(stage.ranged ? all_steps : compile_loop(stage, context, cycles));
        continue;
      }
      std::vector<Job> jobs;
      if (stage.is_loop()) jobs.push_back(compile_members(stage, context));
      for (const sdk::Group& group : stage.groups) add_jobs(group, own, jobs);
      for (const Job& job : jobs) cycles += job.cycles;
      Wave wave(std::move(jobs), own.threads, team_, storage_);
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

  Team& team_;
  Storage storage_;
  Steps steps_;
  int most_threads_ = 1;  ///< Of any wave, since the ranged loop's compiling began.
};

}  // namespace

std::unique_ptr<sdk::Executable> make_executable(const nnrun_program& program,
                                                 std::span<sdk::Memory* const> bindings,
                                                 const Target& target, Team& team) {
  return std::make_unique<Executable>(choose_strategy(program, team.size()), bindings, target,
                                      team);
}

}  // namespace nnrun::cpu
