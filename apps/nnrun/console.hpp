#pragma once

#include <string>
#include <string_view>

#include "run/progress_meter.hpp"

namespace nnrun {

/// Standard error: progress, as a bar on a terminal and as plain lines elsewhere, and warnings.
class Console : public Observer {
 public:
  /// A quiet one shows only warnings.
  explicit Console(bool quiet);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() override { end_bar(); }

  void note(std::string_view lines) override;
  void warn(std::string_view message) override;
  std::shared_ptr<void> expect_crash(const std::string& line) override;
  /// From here on there is something to save, so signals only ask for a stop.
  void begin_training(std::span<const MemberState> states) override;
  void progress(const Progress& now) override;

 private:
  void end_bar();

  bool quiet_;
  bool is_terminal_;
  bool bar_is_open_ = false;
  ProgressMeter meter_;
};

}  // namespace nnrun
