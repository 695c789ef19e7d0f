#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/heartbeat.hpp"

// Telling a run that hangs from one that is slow. There is no clock here: time is what the caller
// says has passed, so a job that was suspended as a whole has lost none.
namespace nnrun {

/// What a process tells the others about its ranks. It travels as its bytes.
struct ProcessStatus {
  uint64_t beats = 0;                     ///< Of all of them
  Activity activity = Activity::on_host;  ///< The latest among them, in that enum's order
  int32_t rank = -1;                      ///< The first with that activity; -1 outside training
  double longest_call = 0;                ///< Seconds that a device has taken, and come back
  bool has_rank_ended = false;  ///< Then the first rank scores the model, which is new work
};

class StallDetector {
 public:
  /// `hosts` has one for each process. `timeout` is the least that anything may take, in seconds.
  StallDetector(std::vector<std::string> hosts, double timeout);

  void hear(size_t process, const ProcessStatus& status);
  void advance(double seconds);

  /// For how long every process has been training without a beat.
  double seconds_stalled_in_training() const;
  /// Who is late and for how long, once that is too long. After `signal`, unless 0, that is sooner.
  std::optional<std::string> verdict(int signal) const;

 private:
  struct Peer {
    std::string host;
    ProcessStatus status;
    double seconds_silent = 0;
  };

  std::string name_of(const Peer& peer) const;

  std::vector<Peer> peers_;
  double timeout_;
  double seconds_stalled_ = 0;
};

}  // namespace nnrun
