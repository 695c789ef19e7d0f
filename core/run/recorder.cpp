#include "run/recorder.hpp"

#include <algorithm>
#include "base/error.hpp"
#include "run/run_record.hpp"

namespace nnrun {
namespace {

bool has_several_test_files(const DataSettings& keys, std::span<const DataFile> all) {
  const auto& sources = keys.test->sources.empty() ? *keys.train : keys.test->sources;
  const auto files = std::ranges::count(
      all, keys.test->sources.empty() ? "data.train" : "data.test", &DataFile::key);
  if (sources.size() == 1 && !sources[0].join.empty()) return false;
  // The inputs and the targets of one source may have a file each.
  return files > (sources.size() == 1 && sources[0].x != sources[0].y ? 2 : 1);
}

}  // namespace

std::string stop_text(std::span<const MemberState> states) {
  const int64_t epochs = most_epochs(states);
  int64_t steps = 0;
  for (const MemberState& state : states) {
    if (state.history.epochs() == epochs) steps = std::max(steps, state.steps_done);
  }
  return fmt::format("stopped after epoch {}{}", epochs,
                     steps > 0 ? " and " + counted(steps, "step") : "");
}

void Recorder::begin_training(std::span<const MemberState> states) {
  frontend_.observer.begin_training(states_ = states);
  RunFolder& folder = *(folder_ = &open_folder_());
  if (folder.is_pending()) {
    frontend_.observer.note(facts_text(
        {{"folder",
          "its earlier run stays until this one, in the files *.pending.*, has a model"}}));
  }
  replace_file(folder / run_file::job, job_text(run_plan_.job, folder.path()));
  history_.emplace(folder / run_file::history, states);
  saver_.emplace(run_plan_, record_of(run_plan_), folder / run_file::checkpoint, states);
  const Processes& processes = frontend_.processes;
  // mpirun sends SIGKILL a second after its SIGTERM.
  watchdog_.emplace(processes.may_be_ended() ? frontend_.stop : std::stop_token(),
                    std::chrono::milliseconds(processes.count() > 1 ? 700 : 1000),
                    [this] { give_up(); });
}

void Recorder::progress(const Progress& now) {
  constexpr double seconds_between_writes = 1;
  frontend_.observer.progress(now);
  if (!since_history_.lap(seconds_between_writes)) return;
  const auto lock = watchdog_->hold();
  history_->catch_up(states_);
}

bool Recorder::wants_states() {
  is_save_due_ = saver_->is_due();
  frontend_wants_states_ = frontend_.observer.wants_states();
  return is_save_due_ || frontend_wants_states_;
}

void Recorder::take_states(double seconds) {
  if (frontend_wants_states_) frontend_.observer.take_states(seconds);
  const auto lock = watchdog_->hold();
  if (is_save_due_) saver_->save(states_, seconds);
}

void Recorder::begin_to_stop() {
  watchdog_->dismiss();
  frontend_.observer.begin_to_stop();
}

void Recorder::end_training(bool has_ended) {
  const auto lock = watchdog_->hold();
  saver_->write_checkpoint(states_);
  history_->rewrite(states_);
  if (!has_ended) throw stop_for(states_);
}

void Recorder::finish(SelectedModel& selected) {
  Summary& summary = selected.summary;
  summary.folder = folder_->path();
  summary.record = record_of(run_plan_, folder_->path());
  watchdog_->dismiss();
  if (folder_->has_users_predictions()) {
    summary.warnings.push_back(
        fmt::format("{}: no run wrote this file, so it stays. For the test rows' predictions, move "
                    "it and run: {}",
                    (folder_->path() / run_file::predictions).string(), resume_command()));
  }
  const auto write_predictions = [&](const auto& write) {
    write_test_predictions(selected.predictions,
                           has_several_test_files(run_plan_.job.data, run_plan_.files()), write);
  };
  folder_->finish(selected.model_bytes, write_predictions,
                  page::of_finished(subject(states_, &selected.model), summary, selected.findings),
                  summary_json(summary));
}

void Recorder::note_divergence(std::string_view cause) {
  watchdog_->dismiss();
  history_->rewrite(states_);
  report_unfinished(cause, states_);
}

std::string Recorder::resume_command() const {
  std::error_code absent;
  if (folder_ == nullptr || !exists(*folder_ / run_file::job, absent)) return "";
  return "nnrun resume " + folder_->path().string();
}

/// Once the checkpoint and the history are written.
Error Recorder::stop_for(std::span<const MemberState> states) const {
  const std::string message = stop_text(states) + "; go on with: " + resume_command();
  report_unfinished(message, states);
  return {ExitCode::stopped, message};
}

/// On the watchdog's thread, while the session's is still busy.
void Recorder::give_up() {
  try {
    const std::span<const MemberState> states = saver_->write_snapshot();
    history_->rewrite(states);
    throw stop_for(states);
  } catch (...) {
    frontend_.processes.end(std::current_exception());
  }
}

/// A resumed run's earlier model keeps its own report.
void Recorder::report_unfinished(std::string_view cause,
                                 std::span<const MemberState> states) const {
  if (std::error_code absent; exists(*folder_ / run_file::model, absent)) return;
  replace_file(*folder_ / run_file::report, page::of_unfinished(subject(states), cause));
}

page::Subject Recorder::subject(std::span<const MemberState> states, const Model* model) const {
  page::Subject subject{.loss = *run_plan_.job.train.loss,
                        .takes_best = *run_plan_.job.ensemble.combine == Combine::best,
                        .facts = facts_,
                        .files = run_plan_.files(),
                        .warnings = run_plan_.warnings()};
  const size_t each = run_plan_.members_each();
  for (const Plan& plan : run_plan_.plans) {
    const size_t index = subject.groups.size();
    const std::span members = states.subspan(index * each, each);
    subject.groups.push_back({plan.data().schema, plan.network, members,
                              model != nullptr && !subject.takes_best
                                  ? std::ssize(model->ensembles[index].members)
                                  : std::ranges::count(members, false, &MemberState::is_lost)});
  }
  return subject;
}

}  // namespace nnrun
