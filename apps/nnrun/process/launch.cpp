#include "process/launch.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <future>
#include <thread>

#include "process/launcher.hpp"
#include "process/signals.hpp"
#include "run/failure.hpp"
#include "runtime/discovery.hpp"
#include "runtime/heartbeat.hpp"

namespace nnrun {
namespace {

/// Long enough for the first process to report a failure that all have.
constexpr std::chrono::seconds deference{2};
/// MPI starts in seconds, unless a process never comes.
constexpr std::chrono::seconds usual_start{20};

const nnrun_messenger* load_messenger(uint32_t launched) {
  for (const std::filesystem::path& folder : plugin_folders()) {
    const std::filesystem::path file = folder / "mpi.so";
    if (std::error_code absent; !exists(file, absent)) continue;
    return static_cast<const nnrun_messenger*>(load_entry(file, NNRUN_MESSENGER_ENTRY_NAME)());
  }
  throw SystemError(
      "this is one of {} processes, but nnrun was built without MPI, so each would train alone. "
      "Install Open MPI (libopenmpi-dev) and build it again. {}",
      launched, how_to_run_alone);
}

void check_mpi(nnrun_status status, const nnrun_error& error) {
  if (status != NNRUN_OK) throw SystemError("MPI: {}", error.message);
}

std::string host_name() {
  char name[256] = "";
  gethostname(name, sizeof(name) - 1);
  return name;
}

void explain_long_start(const std::future<void>& started, uint32_t launched) {
  if (started.wait_for(usual_start) == std::future_status::ready) return;
  fmt::print(stderr, "nnrun: waiting until all {} launched processes run nnrun. {}\n", launched,
             how_to_run_alone);
}

}  // namespace

void Launch::start(bool trains) {
  const uint32_t launched = launched_processes(trains);
  if (launched <= 1) return;
  note_launcher();
  const nnrun_messenger* messenger = load_messenger(launched);
  nnrun_error error;
  std::promise<void> started;
  const std::jthread explainer(explain_long_start, started.get_future(), launched);
  const nnrun_status status = messenger->start(&index_, &count_, &error);
  started.set_value();
  check_mpi(status, error);
  messenger_ = messenger;
  if (count_ != launched) {
    throw SystemError(
        "{} processes were launched, and MPI knows of {}: use the mpirun of the MPI library that "
        "nnrun was built with, or srun --mpi=pmix",
        launched, count_);
  }
  hosts_ = all_gather(host_name());
  local_index_ = std::count(hosts_.begin(), hosts_.begin() + index_, hosts_[index_]);
  local_count_ = std::ranges::count(hosts_, hosts_[index_]);
  if (!trains) return;
  main_thread_ = watch_list_.watch_thread(-1);
  start_watchdog();
}

void Launch::share_stop_signal() {
  for (const std::string& signal : gather(std::to_string(stop_signal()), 1))
    others_signal_ = std::max(others_signal_, std::atoi(signal.c_str()));
}

void Launch::finish() {
  all_gather("");
  watchdog_ = {};
  if (messenger_ == nullptr) return;
  nnrun_error error;
  check_mpi(messenger_->finish(&error), error);
}

int Launch::fail(const std::exception_ptr& failure) const {
  const Error error = as_error(failure);
  int status = static_cast<int>(error.exit_code());
  if (error.exit_code() == ExitCode::stopped) status += std::max(stop_signal(), others_signal_);
  std::string where;
  if (!is_first()) {
    std::signal(SIGTERM, SIG_DFL);
    std::this_thread::sleep_for(deference);
    where = fmt::format("process {} on {}: ", index_, host_name());
  }
  std::fputs(fmt::format("nnrun: {}{}\n", where, error.what()).c_str(), stderr);
  std::fflush(nullptr);
  if (messenger_ == nullptr) return status;
  messenger_->abort(status);
  std::_Exit(status);
}

void Launch::end(const std::exception_ptr& failure) const { std::_Exit(fail(failure)); }

std::shared_ptr<void> Launch::watch_thread(int64_t rank) const {
  if (rank > 0) start_watchdog();
  return watch_list_.watch_thread(rank);
}

std::shared_ptr<void> Launch::watch_device(int64_t rank, const Device& device) const {
  return watch_list_.watch_device(rank, device);
}

void Launch::start_watchdog() const {
  // A messenger needn't offer a way to swap statuses.
  if (messenger_ != nullptr &&
      (messenger_->size < sizeof(nnrun_messenger) || messenger_->swap_notes == nullptr))
    return;
  std::call_once(is_watching_, [this] { watchdog_ = start_rank_watchdog(*this, watch_list_); });
}

void Launch::exchange(std::span<const nnrun_message> sends,
                      std::span<const nnrun_message> receives) const {
  if (sends.empty() && receives.empty()) return;
  const ActivityScope scope(Activity::waiting);
  nnrun_error error;
  check_mpi(messenger_->exchange(sends.data(), static_cast<uint32_t>(sends.size()), receives.data(),
                                 static_cast<uint32_t>(receives.size()), &error),
            error);
}

std::map<size_t, ProcessStatus> Launch::swap_statuses(const ProcessStatus& own) const {
  static_assert(sizeof(own) <= sizeof(nnrun_note::bytes));
  std::map<size_t, ProcessStatus> heard;
  if (messenger_ == nullptr) return heard;
  nnrun_note note{};
  std::memcpy(note.bytes, &own, sizeof(own));
  std::vector<nnrun_note> notes(count_);
  nnrun_error error;
  check_mpi(messenger_->swap_notes(&note, notes.data(), &error), error);
  for (size_t process = 0; process < notes.size(); ++process) {
    if (notes[process].is_new == 0) continue;
    std::memcpy(static_cast<void*>(&heard[process]), notes[process].bytes, sizeof(own));
  }
  return heard;
}

}  // namespace nnrun
