#include "training/parallel/processes.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "backend/discovery.hpp"

namespace nnrun {
namespace {

/// Long enough for the first process to report a failure that all have.
constexpr std::chrono::seconds deference{2};

/// How many processes Open MPI's launcher says that it started, or else MPICH's or Slurm's.
uint32_t launched_count() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const char* value = std::getenv(name)) return std::strtoul(value, nullptr, 10);
  }
  return 1;
}

const nnrun_messenger* load_messenger(uint32_t launched) {
  for (const std::filesystem::path& folder : plugin_folders()) {
    const std::filesystem::path file = folder / "mpi.so";
    if (std::error_code absent; !exists(file, absent)) continue;
    return static_cast<const nnrun_messenger*>(load_entry(file, NNRUN_MESSENGER_ENTRY_NAME)());
  }
  throw SystemError(
      "this is one of {} processes, but nnrun was built without MPI, so each would train alone. "
      "Install Open MPI (libopenmpi-dev) and build it again, or run it without mpirun",
      launched);
}

void check_mpi(nnrun_status status, const nnrun_error& error) {
  if (status != NNRUN_OK) throw SystemError("MPI: {}", error.message);
}

std::string host_name() {
  char name[256] = "";
  gethostname(name, sizeof(name) - 1);
  return name;
}

}  // namespace

void Processes::start() {
  const uint32_t launched = launched_count();
  if (launched <= 1) return;
  const nnrun_messenger* messenger = load_messenger(launched);
  nnrun_error error;
  check_mpi(messenger->start(&index_, &count_, &error), error);
  messenger_ = messenger;
  if (count_ != launched) {
    throw SystemError(
        "{} processes were launched, and MPI knows of {}: use the mpirun of the MPI library that "
        "nnrun was built with",
        launched, count_);
  }
  const std::vector<std::string> hosts = all_gather(host_name());
  local_index_ = std::count(hosts.begin(), hosts.begin() + index_, hosts[index_]);
  local_count_ = std::ranges::count(hosts, hosts[index_]);
}

void Processes::finish() const {
  if (messenger_ == nullptr) return;
  all_gather("");  // MPI would wait on a busy core.
  nnrun_error error;
  check_mpi(messenger_->finish(&error), error);
}

void Processes::fail(ExitCode code, std::string_view cause) const {
  std::string where;
  if (!is_first()) {
    std::signal(SIGTERM, SIG_DFL);
    std::this_thread::sleep_for(deference);
    where = fmt::format("process {} on {}: ", index_, host_name());
  }
  std::fputs(fmt::format("nnrun: {}{}\n", where, cause).c_str(), stderr);
  std::fflush(nullptr);
  if (messenger_ != nullptr) messenger_->abort(static_cast<int32_t>(code));
  std::_Exit(static_cast<int>(code));
}

void Processes::exchange(std::span<const nnrun_message> sends,
                         std::span<const nnrun_message> receives) const {
  if (sends.empty() && receives.empty()) return;
  nnrun_error error;
  check_mpi(messenger_->exchange(sends.data(), static_cast<uint32_t>(sends.size()), receives.data(),
                                 static_cast<uint32_t>(receives.size()), &error),
            error);
}

std::vector<std::string> Processes::gather(std::string own, uint32_t receivers) const {
  const auto swap_with_all = [&](const auto& message_of) {
    std::vector<nnrun_message> sends, receives;
    for (uint32_t peer = 0; peer < count_; ++peer) {
      if (peer == index_) continue;
      if (peer < receivers) sends.push_back(message_of(peer, index_));
      if (index_ < receivers) receives.push_back(message_of(peer, peer));
    }
    exchange(sends, receives);
  };
  std::vector<uint64_t> sizes(count_, own.size());
  swap_with_all([&](uint32_t peer, uint32_t whose) {
    return nnrun_message{peer, &sizes[whose], sizeof(uint64_t)};
  });
  std::vector<std::string> all(count_);
  all[index_] = std::move(own);
  swap_with_all([&](uint32_t peer, uint32_t whose) {
    all[whose].resize(sizes[whose]);
    return nnrun_message{peer, all[whose].data(), sizes[whose]};
  });
  return all;
}

Processes& processes() {
  static Processes all;
  return all;
}

}  // namespace nnrun
