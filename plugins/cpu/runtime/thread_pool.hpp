#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

namespace nnrun::cpu {

/// The threads of a device. A small step takes a few microseconds, which is about what it costs to
/// fork and join through TBB's scheduler. So TBB lends the threads, and each then stays for a while
/// as a worker with a queue, where it waits for tasks by spinning. The calling thread is worker 0,
/// and runs whatever nobody else has begun, so a thread that comes late delays nothing.
class ThreadPool {
 public:
  /// 0 stands for all of the machine's threads.
  explicit ThreadPool(uint32_t threads);
  ~ThreadPool();

  int size() const;

  using Work = std::function<void(uint32_t task, int worker)>;
  /// Runs the tasks from 0 up to `ends.back()`, fewer than 2^24, on `ends.size()` workers. Those up
  /// to `ends[worker]` go to that worker first, so that their data stays in its cache.
  void run(std::span<const uint32_t> ends, const Work& work);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace nnrun::cpu
