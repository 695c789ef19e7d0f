#include "cpu/team.hpp"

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

#include "sdk/float_state.hpp"

namespace nnrun::cpu {
namespace {

/// Some processors fetch cache lines in pairs.
constexpr size_t unshared = 128;
constexpr uint32_t most_seats = 256;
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

class Team::State {
 public:
  explicit State(int threads) : seats_(threads), arena_(threads) {
    if (threads > tbb::info::default_concurrency()) {
      // TBB obeys the lowest of all limits, so each device asks for the same.
      oversubscription_.emplace(tbb::global_control::max_allowed_parallelism, most_seats);
    }
  }

  ~State() {
    closing_ = true;
    arena_.execute([this] { visits_.wait(); });
  }

  int size() const { return static_cast<int>(seats_.size()); }

  void run(std::span<const uint32_t> ends, const Work& work) {
    const int count = static_cast<int>(ends.size());
    for (int seat = 1; seat < count; ++seat) invite(seat);
    pending_.store(ends.back(), std::memory_order_relaxed);
    for (int seat = count - 1; seat >= 0; --seat) {
      seats_[seat].work = &work;
      const Queue queue{seat == 0 ? 0 : ends[seat - 1], ends[seat], ends.size(),
                        ends.back() > ends.size()};
      seats_[seat].queue.store(queue, std::memory_order_release);
    }
    work_at(0, count);
    // On a busy machine a yield loses the core for milliseconds, and the others are nearly done.
    for (int64_t attempts = 0; pending_.load(std::memory_order_acquire) != 0;) {
      attempts++ < spins_of_the_caller ? hwy::Pause() : std::this_thread::yield();
    }
  }

 private:
  /// A seat's tasks, in one word so that taking one is atomic.
  struct Queue {
    uint64_t next : 24;
    uint64_t end : 24;
    uint64_t seats : 15;  ///< Of this run: others have no arena for its tasks.
    uint64_t has_spare_tasks : 1;
  };

  struct Seat {
    alignas(unshared) std::atomic<Queue> queue{};
    const Work* work = nullptr;
    alignas(unshared) std::atomic<bool> is_taken = false;
  };

  void invite(int seat) {
    if (seats_[seat].is_taken.load(std::memory_order_acquire)) return;
    seats_[seat].is_taken = true;
    arena_.execute([&] { visits_.run([this, seat] { visit(seat); }); });
  }

  void visit(int seat) {
    const sdk::DefaultFloatState float_state;
    using Clock = std::chrono::steady_clock;
    Clock::time_point idle_since;
    for (int64_t attempts = 0; !closing_.load(std::memory_order_relaxed);) {
      const Queue queue = seats_[seat].queue.load(std::memory_order_relaxed);
      if (queue.next < queue.end) {
        work_at(seat, queue.has_spare_tasks ? queue.seats : 1);
        attempts = 0;
      } else if (relax(attempts)) {
        if (attempts == spins_in_a_row) idle_since = Clock::now();
        if (Clock::now() - idle_since > patience) break;
      }
    }
    seats_[seat].is_taken = false;
  }

  /// Empties `queues` queues, beginning with the seat's own.
  void work_at(int seat, int queues) {
    uint32_t finished = 0;
    for (int offset = 0; offset < queues; ++offset) {
      Seat& owner = seats_[queues == 1 ? seat : (seat + offset) % queues];
      Queue queue = owner.queue.load(std::memory_order_relaxed);
      while (queue.next < queue.end && seat < queue.seats) {
        // Others take from the far end, to leave the owner the tasks that it had last time.
        Queue rest = queue;
        const auto task = static_cast<uint32_t>(offset == 0 ? rest.next++ : --rest.end);
        if (!owner.queue.compare_exchange_weak(queue, rest, std::memory_order_acquire)) continue;
        (*owner.work)(task, seat);
        ++finished;
        queue = rest;
      }
    }
    if (finished > 0) pending_.fetch_sub(finished, std::memory_order_release);
  }

  std::vector<Seat> seats_;
  std::optional<tbb::global_control> oversubscription_;
  tbb::task_arena arena_;
  tbb::task_group visits_;
  std::atomic<bool> closing_ = false;
  alignas(unshared) std::atomic<uint32_t> pending_ = 0;
};

Team::Team(uint32_t threads)
    : state_(std::make_unique<State>(static_cast<int>(std::min<uint32_t>(
          most_seats, threads > 0 ? threads : tbb::info::default_concurrency())))) {}

Team::~Team() = default;

int Team::size() const { return state_->size(); }

void Team::run(std::span<const uint32_t> ends, const Work& work) { state_->run(ends, work); }

}  // namespace nnrun::cpu
