#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "train/member_state.hpp"

namespace nnrun {

struct Progress {
  int64_t epoch = 0;
  int64_t epochs = 0;
  double train_loss = 0;
  std::optional<double> validation_loss;
  bool is_last = false;
  /// Of an ensemble: the losses are the means of `training` members, out of the target's `members`.
  int64_t training = 1;
  int64_t members = 1;
  std::string_view target;  ///< Empty unless each has its own
  /// Of a session with rounds, such as a search: the share of its work that is done.
  std::optional<double> share_done;

  void serialize(auto& archive) {
    archive(epoch, epochs, train_loss, validation_loss, training, members);
  }
};

/// What a caller hears of the work. As it stands it is silent. It is called by one thread at a
/// time, which with several devices isn't the caller's.
class Observer {
 public:
  virtual ~Observer() = default;

  /// `lines` ends with a line end.
  virtual void note(std::string_view /*lines*/) {}
  virtual void warn(std::string_view /*message*/) {}
  /// While the result lives, `line` explains a crash.
  virtual std::shared_ptr<void> expect_crash(const std::string& /*line*/) { return {}; }

  /// No device has anything left to refuse. The `states` stay in their place for the session's
  /// life.
  virtual void begin_training(std::span<const MemberState> /*states*/) {}
  /// The rest is heard by the first process alone. This comes after each epoch.
  virtual void progress(const Progress& /*now*/) {}
  /// Asked between epochs, and between the slices of a long one: whether the states' arrays are to
  /// be brought up to date. `take_states` follows, and is told how many seconds that took.
  virtual bool wants_states() { return false; }
  virtual void take_states(double /*seconds*/) {}
  /// All devices have agreed to stop early.
  virtual void begin_to_stop() {}
};

}  // namespace nnrun
