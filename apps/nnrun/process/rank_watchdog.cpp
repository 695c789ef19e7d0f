#include "process/rank_watchdog.hpp"

#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "process/launch.hpp"
#include "process/signals.hpp"

namespace nnrun {

namespace {

constexpr std::chrono::duration<double> watch_interval{0.25};
/// A process that is done closes its connections. By then the others have heard that it is done.
constexpr double seconds_before_polling = 2;

double rank_timeout() {
  const char* text = std::getenv("NNRUN_RANK_TIMEOUT");
  if (text == nullptr || *text == '\0') return 60;
  char* end = nullptr;
  const double seconds = std::strtod(text, &end);
  if (*end == '\0' && seconds >= 1) return seconds;
  throw InputError("NNRUN_RANK_TIMEOUT is \"{}\", and must be a number of seconds from 1 up", text);
}

/// Throws SystemError if the run hangs.
void look_once(const Launch& launch, WatchList& list, StallDetector& detector) {
  detector.advance(watch_interval.count());
  const ProcessStatus own = list.sample(watch_interval.count());
  detector.hear(launch.index(), own);
  for (const auto& [process, status] : launch.swap_statuses(own)) {
    detector.hear(process, status);
  }
  if (detector.seconds_stalled_in_training() > seconds_before_polling) list.poll_devices();
  if (const std::optional<std::string> verdict = detector.verdict(stop_signal())) {
    throw SystemError("{}. If it is only slow, raise NNRUN_RANK_TIMEOUT", *verdict);
  }
}

void keep_watch(const std::stop_token& stop, const Launch& launch, WatchList& list,
                StallDetector detector) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  try {
    while (!never.wait_for(lock, stop, watch_interval, [&] { return stop.stop_requested(); })) {
      look_once(launch, list, detector);
    }
  } catch (const SystemError& error) {
    launch.end(std::make_exception_ptr(
        Error(stop_signal() == 0 ? ExitCode::failed : ExitCode::stopped,
              fmt::format("{}\nIf the run has a checkpoint, nnrun resume goes on from it",
                          error.what()))));
  }
}

}  // namespace

std::unique_lock<std::mutex> WatchList::lock_for_change() {
  std::unique_lock lock(mutex_);
  ++beats_;
  return lock;
}

std::shared_ptr<void> WatchList::watch_thread(int64_t rank) {
  const auto lock = lock_for_change();
  const auto own = threads_.emplace(threads_.end());
  own->rank = rank;
  has_rank_ended_ = false;
  return {&*own, [this, own, outer = std::exchange(Heartbeat::own, &own->heartbeat)](void*) {
            const auto relock = lock_for_change();
            Heartbeat::own = outer;
            threads_.erase(own);
            has_rank_ended_ = true;
          }};
}

std::shared_ptr<void> WatchList::watch_device(int64_t rank, const Device& device) {
  const auto lock = lock_for_change();
  const auto own = devices_.emplace(devices_.end(), rank, device);
  return {&*own, [this, own](void*) {
            const auto relock = lock_for_change();
            devices_.erase(own);
          }};
}

ProcessStatus WatchList::sample(double seconds) {
  const std::scoped_lock lock(mutex_);
  // A rank counts for more than the main thread, which only waits for it.
  const auto suspicion = [](const ProcessStatus& it) {
    return std::tuple(it.rank >= 0, it.activity, -it.rank);
  };
  ProcessStatus worst{.activity = Activity::waiting};
  for (Thread& thread : threads_) {
    const ProcessStatus own{.activity = thread.heartbeat.activity,
                            .rank = static_cast<int32_t>(thread.rank)};
    const uint64_t beats = thread.heartbeat.beats;
    if (std::exchange(thread.beats_seen, beats) != beats) {
      ++beats_;
      longest_call_ = std::max(longest_call_, std::exchange(thread.seconds_in_call, 0));
    }
    if (own.activity == Activity::on_device || own.activity == Activity::first_run) {
      thread.seconds_in_call += seconds;
    }
    if (suspicion(own) > suspicion(worst)) worst = own;
  }
  return {beats_, worst.activity, worst.rank, longest_call_, has_rank_ended_};
}

void WatchList::poll_devices() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [rank, device] : devices_) {
    try {
      device.poll();
    } catch (const SystemError& error) {
      throw SystemError("rank {}: {}", rank, error.what());
    }
  }
}

std::jthread start_rank_watchdog(const Launch& launch, WatchList& list) {
  return std::jthread(keep_watch, std::cref(launch), std::ref(list),
                      StallDetector(launch.hosts(), rank_timeout()));
}

}  // namespace nnrun
