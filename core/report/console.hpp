#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "report/stopwatch.hpp"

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

  void serialize(auto& archive) {
    archive(epoch, epochs, train_loss, validation_loss, training, members);
  }
};

/// Standard error: progress, as a bar on a terminal and as plain lines elsewhere, and warnings.
class Console {
 public:
  /// A quiet one shows only warnings.
  explicit Console(bool quiet);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { end_bar(); }

  /// `lines` ends with a line end.
  void note(std::string_view lines);
  void warn(std::string_view message);
  /// Cheap enough for every epoch: it shows the first, the last, and others now and then.
  void progress(const Progress& now);

 private:
  std::string time_left(const Progress& now) const;
  void end_bar();

  bool quiet_;
  bool is_terminal_;
  bool bar_is_open_ = false;
  int64_t first_epoch_ = 0;  ///< 0 again after a last one, since other members may follow
  Stopwatch since_first_, since_shown_;
};

}  // namespace nnrun
