#pragma once

#include <algorithm>
#include <span>

#include "cpu/codegen/job.hpp"
#include "cpu/runtime/thread_pool.hpp"
#include "cpu/schedule/cost_model.hpp"

namespace nnrun::cpu {

/// Jobs that don't depend on each other, dealt out to as many threads as they can keep busy.
class Wave {
 public:
  Wave(std::vector<Job> jobs, int threads, ThreadPool& pool, Storage& storage)
      : jobs_(std::move(jobs)), pool_(&pool), storage_(&storage) {
    double cycles = 0;
    uint64_t arena_bytes = 0;
    for (const Job& job : jobs_) {
      cycles += job.cycles;
      arena_bytes = std::max(arena_bytes, job.arena_bytes);
    }
    deal(cycles, useful_threads(cycles, threads));
    form_turns(cycles / static_cast<double>(ends_.size()) < least_task_cycles);
    // Inside a member, the wave runs on whichever thread has that member.
    storage.reserve_arenas(threads == 1 ? pool.size() : static_cast<int>(ends_.size()),
                           arena_bytes);
  }

  int threads() const { return static_cast<int>(ends_.size()); }

  void operator()(Frame& frame) const {
    if (ends_.size() == 1) {
      for (const Task& task : tasks_) run(task, frame);
      return;
    }
    pool_->run(turn_ends_, [this, &frame](uint32_t turn, int worker) {
      Frame own = frame;
      own.index[arena_axis] = storage_->arena(worker);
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

  void deal(double cycles, int workers) {
    // A long wave has spare tasks, for threads that finish early to take over.
    const double worker_cycles = cycles / workers;
    const double task_cycles =
        std::max(std::min(worker_cycles, least_task_cycles), worker_cycles / 64);
    double dealt = 0;
    for (size_t index = 0; index < jobs_.size(); ++index) {
      const Job& job = jobs_[index];
      const double tile_cycles = job.cycles / static_cast<double>(job.tiles);
      const auto size = static_cast<int64_t>(
          std::clamp(task_cycles / tile_cycles, 1.0, static_cast<double>(job.tiles)));
      for (int64_t tile = 0; tile < job.tiles; tile += size) {
        const int64_t count = std::min(size, job.tiles - tile);
        const double own = static_cast<double>(count) * tile_cycles;
        const auto next_worker = static_cast<double>(ends_.size());
        if (ends_.empty() || dealt + own / 2 > next_worker * worker_cycles) ends_.push_back(0);
        tasks_.push_back({index, tile, tile + count});
        ends_.back() = static_cast<uint32_t>(tasks_.size());
        dealt += own;
      }
    }
    ends_.erase(ends_.begin() + std::min<ptrdiff_t>(workers, std::ssize(ends_)) - 1,
                ends_.end() - 1);
  }

  /// A thread takes a turn at a time. In a short wave, that is all the tasks of a worker.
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
  std::vector<uint32_t> ends_;       ///< Of each worker's tasks.
  std::vector<uint32_t> turns_;      ///< The first task of each, and then the end of all.
  std::vector<uint32_t> turn_ends_;  ///< Of each worker's turns.
  ThreadPool* pool_;
  Storage* storage_;
};

}  // namespace nnrun::cpu
