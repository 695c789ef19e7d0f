#pragma once

#include <functional>
#include <optional>

#include "io/history_file.hpp"
#include "run/frontend.hpp"
#include "run/model_selection.hpp"
#include "run/report/page/page.hpp"
#include "run/run_folder.hpp"
#include "run/run_saver.hpp"
#include "run/watchdog.hpp"

namespace nnrun {

/// "after epoch 3 and 120 steps", or "in the search"
std::string place_text(const RunPlan& run_plan, std::span<const MemberState> states);

/// What a run's report is about.
page::Subject subject_of(const RunPlan& run_plan, std::span<const Fact> facts,
                         std::span<const MemberState> states,
                         const SelectedModel* selected = nullptr);

/// Observes a session, and tells the front end what it hears. All that a run writes to its folder
/// is written here.
class Recorder : public Observer {
 public:
  /// `facts` describe the run in its report. The folder is opened when training begins.
  Recorder(const RunPlan& run_plan, std::vector<Fact> facts,
           std::function<RunFolder&()> open_folder, const Frontend& frontend)
      : run_plan_(run_plan),
        facts_(std::move(facts)),
        open_folder_(std::move(open_folder)),
        frontend_(frontend) {}

  void warn(std::string_view message) override { frontend_.observer.warn(message); }
  void begin_training(std::span<const MemberState> states) override;
  void progress(const Progress& now) override;
  bool wants_states() override;
  void take_states(double seconds) override;
  void begin_to_stop() override;

  /// Writes the last checkpoint. If the session was stopped, throws an Error that says so.
  void end_training(bool has_ended);
  /// One of these two is the last call, unless something else fails. The first gives the report.
  std::string finish(SelectedModel& selected);
  void note_divergence(std::string_view cause);

  /// "nnrun resume runs/001", or empty while there is nothing to resume.
  std::string resume_command() const;

 private:
  Error stop_for(std::span<const MemberState> states) const;
  void give_up();
  void report_unfinished(std::string_view cause, std::span<const MemberState> states) const;

  const RunPlan& run_plan_;
  std::vector<Fact> facts_;
  std::function<RunFolder&()> open_folder_;
  const Frontend& frontend_;
  RunFolder* folder_ = nullptr;
  std::span<const MemberState> states_;
  bool is_save_due_ = false, frontend_wants_states_ = false;
  Stopwatch since_history_;
  std::optional<HistoryFile> history_;
  std::optional<RunSaver> saver_;
  std::optional<Watchdog> watchdog_;  ///< Last, since its thread uses the others
};

}  // namespace nnrun
