#include "process/stall.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>

namespace nnrun {
namespace {

/// A call may take this many times as long as the longest one so far.
constexpr double slowdown_allowed = 10;
/// In time-outs, for work that nothing has measured: a first run, compiling, a slow disk.
constexpr double unmeasured_allowance = 30;
constexpr double timeout_after_signal = 5;

}  // namespace

StallDetector::StallDetector(std::vector<std::string> hosts, double timeout) : timeout_(timeout) {
  for (std::string& host : hosts) peers_.push_back({std::move(host)});
}

void StallDetector::hear(size_t process, const ProcessStatus& status) {
  Peer& peer = peers_[process];
  if (status.beats != peer.status.beats) seconds_stalled_ = 0;
  peer.status = status;
  peer.seconds_silent = 0;
}

void StallDetector::advance(double seconds) {
  seconds_stalled_ += seconds;
  for (Peer& peer : peers_) peer.seconds_silent += seconds;
}

double StallDetector::seconds_stalled_in_training() const {
  const auto trains = [](const Peer& peer) { return peer.status.rank >= 0; };
  return std::ranges::all_of(peers_, trains) ? seconds_stalled_ : 0;
}

std::string StallDetector::name_of(const Peer& peer) const {
  std::string process = fmt::format("process {} on {}", &peer - peers_.data(), peer.host);
  if (peer.status.rank < 0) return process;
  if (peers_.size() == 1) return fmt::format("rank {}", peer.status.rank);
  return fmt::format("rank {} ({})", peer.status.rank, process);
}

std::optional<std::string> StallDetector::verdict(int signal) const {
  const double timeout = signal == 0 ? timeout_ : std::min(timeout_, timeout_after_signal);
  Activity suspected = Activity::waiting;
  double longest_call = 0;
  bool is_anyone_held_up = false, is_measured = true;
  for (const Peer& peer : peers_) {
    if (peer.seconds_silent > timeout) {
      return fmt::format("{} has not answered for {:.0f} s: it is stopped, or can't be reached",
                         name_of(peer), peer.seconds_silent);
    }
    suspected = std::max(suspected, peer.status.activity);
    longest_call = std::max(longest_call, peer.status.longest_call);
    is_anyone_held_up |= peer.status.activity != Activity::on_host || peer.status.rank >= 0;
    is_measured &= peer.status.activity <= Activity::on_device && !peer.status.has_rank_ended;
  }
  // Where all wait, bytes are on their way, and nothing has measured how long those take.
  is_measured &= suspected != Activity::waiting;
  // The sender of SIGTERM won't wait long; other signals ask for the epoch's checkpoint.
  const double unmeasured = timeout_ * (signal == SIGTERM ? 1 : unmeasured_allowance);
  const double limit =
      std::max(is_measured ? timeout : unmeasured, slowdown_allowed * longest_call);
  if (!is_anyone_held_up || seconds_stalled_ <= limit) return std::nullopt;

  if (suspected == Activity::waiting) {
    return fmt::format("all ranks have waited for each other's bytes for {:.0f} s",
                       seconds_stalled_);
  }
  const bool is_on_host = suspected == Activity::on_host;
  std::vector<std::string> late;
  for (const Peer& peer : peers_) {
    if (peer.status.activity >= (is_on_host ? Activity::on_host : Activity::on_device)) {
      late.push_back(name_of(peer));
    }
  }
  return fmt::format("{} {} been stuck {} for {:.0f} s", fmt::join(late, " and "),
                     late.size() == 1 ? "has" : "have",
                     is_on_host ? "on the host" : "in a call to the device", seconds_stalled_);
}

}  // namespace nnrun
