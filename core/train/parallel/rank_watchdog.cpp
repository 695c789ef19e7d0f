#include "train/parallel/rank_watchdog.hpp"

#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "train/interruption.hpp"
#include "train/parallel/processes.hpp"
#include "train/parallel/stall.hpp"

namespace nnrun {

/// The threads and devices of this process that are watched.
class WatchList {
 public:
  void add(WatchedThread& thread) {
    locked([&] {
      threads_.push_back(&thread);
      has_rank_ended_ = false;
    });
  }
  void add(WatchedDevice& device) {
    locked([&] { devices_.push_back(&device); });
  }
  void remove(WatchedThread& thread) {
    locked([&] {
      std::erase(threads_, &thread);
      has_rank_ended_ = true;
    });
  }
  void remove(WatchedDevice& device) {
    locked([&] { std::erase(devices_, &device); });
  }

  /// `seconds` have passed since the last one.
  ProcessStatus sample(double seconds) {
    const std::scoped_lock lock(mutex_);
    // A rank counts for more than the main thread, which only waits for it.
    const auto suspicion = [](const ProcessStatus& it) {
      return std::tuple(it.rank >= 0, it.activity, -it.rank);
    };
    ProcessStatus worst{.activity = Activity::waiting};
    for (WatchedThread* thread : threads_) {
      const ProcessStatus own{.activity = thread->heartbeat_.activity,
                              .rank = static_cast<int32_t>(thread->rank_)};
      const uint64_t beats = thread->heartbeat_.beats;
      if (std::exchange(thread->beats_seen_, beats) != beats) {
        ++beats_;
        longest_call_ = std::max(longest_call_, std::exchange(thread->seconds_in_call_, 0));
      }
      if (own.activity == Activity::on_device || own.activity == Activity::first_run) {
        thread->seconds_in_call_ += seconds;
      }
      if (suspicion(own) > suspicion(worst)) worst = own;
    }
    return {beats_, worst.activity, worst.rank, longest_call_, has_rank_ended_};
  }

  void poll_devices() {
    const std::scoped_lock lock(mutex_);
    for (const WatchedDevice* watched : devices_) {
      try {
        watched->device_.poll();
      } catch (const SystemError& error) {
        throw SystemError("rank {}: {}", watched->rank_, error.what());
      }
    }
  }

 private:
  void locked(const auto& change) {
    const std::scoped_lock lock(mutex_);
    change();
    ++beats_;
  }

  std::mutex mutex_;
  std::vector<WatchedThread*> threads_;
  std::vector<WatchedDevice*> devices_;
  uint64_t beats_ = 0;
  double longest_call_ = 0;
  bool has_rank_ended_ = false;
};

namespace {

constexpr std::chrono::duration<double> watch_interval{0.25};
/// A process that is done closes its connections. By then the others have heard that it is done.
constexpr double seconds_before_polling = 2;

WatchList& watch_list() {
  static WatchList list;
  return list;
}

double rank_timeout() {
  const char* text = std::getenv("NNRUN_RANK_TIMEOUT");
  if (text == nullptr || *text == '\0') return 60;
  char* end = nullptr;
  const double seconds = std::strtod(text, &end);
  if (*end == '\0' && seconds >= 1) return seconds;
  throw InputError("NNRUN_RANK_TIMEOUT is \"{}\", and must be a number of seconds from 1 up", text);
}

/// Throws SystemError if the run hangs.
void look_once(StallDetector& detector) {
  detector.advance(watch_interval.count());
  const ProcessStatus own = watch_list().sample(watch_interval.count());
  detector.hear(processes().index(), own);
  for (const auto& [process, status] : processes().swap_statuses(own)) {
    detector.hear(process, status);
  }
  if (detector.seconds_stalled_in_training() > seconds_before_polling) watch_list().poll_devices();
  if (const std::optional<std::string> verdict = detector.verdict(stop_signal())) {
    throw SystemError("{}. If it is only slow, raise NNRUN_RANK_TIMEOUT", *verdict);
  }
}

void keep_watch(const std::stop_token& stop, StallDetector detector) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  try {
    while (!never.wait_for(lock, stop, watch_interval, [&] { return stop.stop_requested(); })) {
      look_once(detector);
    }
  } catch (const SystemError& error) {
    const int signal = stop_signal();
    processes().fail(
        signal == 0 ? ExitCode::failed : static_cast<ExitCode>(128 + signal),
        fmt::format("{}\nIf the run has a checkpoint, nnrun resume goes on from it", error.what()));
  }
}

}  // namespace

RankWatchdog::RankWatchdog() {
  if (!processes().can_swap_statuses()) return;
  thread_ = std::jthread(keep_watch, StallDetector(processes().hosts(), rank_timeout()));
}

WatchedThread::WatchedThread(int64_t rank)
    : rank_(rank), outer_(std::exchange(Heartbeat::own, &heartbeat_)) {
  watch_list().add(*this);
}

WatchedThread::~WatchedThread() {
  watch_list().remove(*this);
  Heartbeat::own = outer_;
}

WatchedDevice::WatchedDevice(int64_t rank, Device device)
    : rank_(rank), device_(std::move(device)) {
  watch_list().add(*this);
}

WatchedDevice::~WatchedDevice() { watch_list().remove(*this); }

}  // namespace nnrun
