#include "cpu/runtime/thread_pool.hpp"

#include <hwy/cache_control.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <optional>
#include <thread>
#include <vector>

#include "base/float_environment.hpp"

namespace nnrun::cpu {
namespace {

/// Some processors fetch cache lines in pairs.
constexpr size_t unshared = 128;
constexpr uint32_t most_workers = 256;
constexpr int spins_in_a_row = 256;
constexpr int spins_of_the_caller = 8192;
constexpr std::chrono::microseconds patience{500};

/// Spins briefly, then lets other threads have the core. Says whether it came to that.
bool relax(int64_t& attempts) {
  if (++attempts % spins_in_a_row != 0) {
    hwy::Pause();
    return false;
  }
  std::this_thread::yield();
  return true;
}

}  // namespace

class ThreadPool::State {
 public:
  explicit State(int threads) : workers_(threads), arena_(threads) {
    if (threads > tbb::info::default_concurrency()) {
      // TBB obeys the lowest of all limits, so each device asks for the same.
      oversubscription_.emplace(tbb::global_control::max_allowed_parallelism, most_workers);
    }
  }

  ~State() {
    closing_ = true;
    arena_.execute([this] { visits_.wait(); });
  }

  int size() const { return static_cast<int>(workers_.size()); }

  void run(std::span<const uint32_t> ends, const Work& work) {
    const int count = static_cast<int>(ends.size());
    for (int worker = 1; worker < count; ++worker) invite(worker);
    pending_.store(ends.back(), std::memory_order_relaxed);
    for (int worker = count - 1; worker >= 0; --worker) {
      workers_[worker].work = &work;
      const Queue queue{worker == 0 ? 0 : ends[worker - 1], ends[worker], ends.size(),
                        ends.back() > ends.size()};
      workers_[worker].queue.store(queue, std::memory_order_release);
    }
    work_at(0, count);
    // On a busy machine a yield loses the core for milliseconds, and the others are nearly done.
    for (int64_t attempts = 0; pending_.load(std::memory_order_acquire) != 0;) {
      attempts++ < spins_of_the_caller ? hwy::Pause() : std::this_thread::yield();
    }
  }

 private:
  /// A worker's tasks, in one word so that taking one is atomic.
  struct Queue {
    uint64_t next : 24;
    uint64_t end : 24;
    uint64_t workers : 15;  ///< Of this run: others have no arena for its tasks.
    uint64_t has_spare_tasks : 1;
  };

  struct Worker {
    alignas(unshared) std::atomic<Queue> queue{};
    const Work* work = nullptr;
    alignas(unshared) std::atomic<bool> is_taken = false;
  };

  void invite(int worker) {
    if (workers_[worker].is_taken.load(std::memory_order_acquire)) return;
    workers_[worker].is_taken = true;
    arena_.execute([&] { visits_.run([this, worker] { visit(worker); }); });
  }

  void visit(int worker) {
    const DefaultFloatEnvironment environment;
    using Clock = std::chrono::steady_clock;
    Clock::time_point idle_since;
    for (int64_t attempts = 0; !closing_.load(std::memory_order_relaxed);) {
      const Queue queue = workers_[worker].queue.load(std::memory_order_relaxed);
      if (queue.next < queue.end) {
        work_at(worker, queue.has_spare_tasks ? queue.workers : 1);
        attempts = 0;
      } else if (relax(attempts)) {
        if (attempts == spins_in_a_row) idle_since = Clock::now();
        if (Clock::now() - idle_since > patience) break;
      }
    }
    workers_[worker].is_taken = false;
  }

  /// Empties `queues` queues, beginning with the worker's own.
  void work_at(int worker, int queues) {
    uint32_t finished = 0;
    for (int offset = 0; offset < queues; ++offset) {
      Worker& owner = workers_[queues == 1 ? worker : (worker + offset) % queues];
      Queue queue = owner.queue.load(std::memory_order_relaxed);
      while (queue.next < queue.end && worker < queue.workers) {
        // Others take from the far end, to leave the owner the tasks that it had last time.
        Queue rest = queue;
        const auto task = static_cast<uint32_t>(offset == 0 ? rest.next++ : --rest.end);
        if (!owner.queue.compare_exchange_weak(queue, rest, std::memory_order_acquire)) continue;
        (*owner.work)(task, worker);
        ++finished;
        queue = rest;
      }
    }
    if (finished > 0) pending_.fetch_sub(finished, std::memory_order_release);
  }

  std::vector<Worker> workers_;
  std::optional<tbb::global_control> oversubscription_;
  tbb::task_arena arena_;
  tbb::task_group visits_;
  std::atomic<bool> closing_ = false;
  alignas(unshared) std::atomic<uint32_t> pending_ = 0;
};

ThreadPool::ThreadPool(uint32_t threads)
    : state_(std::make_unique<State>(static_cast<int>(std::min<uint32_t>(
          most_workers, threads > 0 ? threads : tbb::info::default_concurrency())))) {}

ThreadPool::~ThreadPool() = default;

int ThreadPool::size() const { return state_->size(); }

void ThreadPool::run(std::span<const uint32_t> ends, const Work& work) { state_->run(ends, work); }

}  // namespace nnrun::cpu
