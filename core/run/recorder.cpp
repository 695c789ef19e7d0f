#include "run/recorder.hpp"

#include <algorithm>
#include "base/error.hpp"
#include "run/run_record.hpp"

namespace nnrun {
namespace {

bool is_in_memory(const Source& source) {
  return source.memory || std::ranges::any_of(source.join, is_in_memory);
}

bool has_several_test_files(const DataSettings& keys, std::span<const DataFile> all) {
  const auto& sources = keys.test->sources.empty() ? *keys.train : keys.test->sources;
  const auto files = std::ranges::count(
      all, keys.test->sources.empty() ? "data.train" : "data.test", &DataFile::key);
  if (sources.size() == 1 && !sources[0].join.empty()) return false;
  // The inputs and the targets of one source may have a file each.
  return files > (sources.size() == 1 && sources[0].x != sources[0].y ? 2 : 1);
}

}  // namespace

std::string place_text(const RunPlan& run_plan, std::span<const MemberState> states) {
  if (run_plan.round_rule) return "in the search";
  const int64_t epochs = most_epochs(states);
  int64_t steps = 0;
  for (const MemberState& state : states) {
    if (state.history.epochs() == epochs) steps = std::max(steps, state.steps_done);
  }
  return fmt::format("after epoch {}{}", epochs, steps > 0 ? " and " + counted(steps, "step") : "");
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

std::string Recorder::finish(SelectedModel& selected) {
  Summary& summary = selected.summary;
  summary.folder = folder_->path();
  summary.record = record_of(run_plan_, folder_->path());
  watchdog_->dismiss();
  const std::string trials = trials_csv(summary.searches);
  const auto warn_if_taken = [&](std::string_view name, std::string_view content) {
    if (!folder_->is_the_users(name)) return;
    summary.warnings.push_back(
        fmt::format("{}: no run wrote this file, so it stays. For {}, move it and run: {}",
                    (folder_->path() / name).string(), content, resume_command()));
  };
  warn_if_taken(run_file::predictions, "the test rows' predictions");
  if (!trials.empty()) warn_if_taken(run_file::trials, "the search's candidates");
  const auto write_predictions = [&](const auto& write) {
    write_test_predictions(selected.predictions,
                           has_several_test_files(run_plan_.job.data, run_plan_.files()), write);
  };
  std::string report = page::of_finished(subject_of(run_plan_, facts_, states_, &selected), summary,
                                         selected.findings);
  folder_->finish(selected.model_bytes, write_predictions, trials, report, summary_json(summary));
  return report;
}

void Recorder::note_divergence(std::string_view cause) {
  watchdog_->dismiss();
  history_->rewrite(states_);
  report_unfinished(cause, states_);
}

std::string Recorder::resume_command() const {
  std::error_code absent;
  if (folder_ == nullptr || !exists(*folder_ / run_file::job, absent)) return "";
  const DataSettings& data = run_plan_.job.data;
  std::string lent;
  const auto list = [&](std::string_view key, std::span<const Source> sources) {
    if (std::ranges::any_of(sources, is_in_memory))
      lent += fmt::format("{}\"data.{}\": DATA", lent.empty() ? "" : ", ", key);
  };
  list("train", *data.train);
  list("validation", data.validation->sources);
  list("test", data.test->sources);
  if (lent.empty()) return "nnrun resume " + folder_->path().string();
  return fmt::format("nnrun.resume({}, {{{}}}), or nnrun_resume in C",
                     in_quotes(folder_->path().string()), lent);
}

/// Once the checkpoint and the history are written.
Error Recorder::stop_for(std::span<const MemberState> states) const {
  const std::string message =
      "stopped " + place_text(run_plan_, states) + "; go on with: " + resume_command();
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
  replace_file(*folder_ / run_file::report,
               page::of_unfinished(subject_of(run_plan_, facts_, states), cause));
}

page::Subject subject_of(const RunPlan& run_plan, std::span<const Fact> facts,
                         std::span<const MemberState> states, const SelectedModel* selected) {
  page::Subject subject{.combine = run_plan.combine_name(),
                        .facts = facts,
                        .files = run_plan.files(),
                        .warnings = run_plan.warnings()};
  for (size_t searches = 0; const TargetPlan& target : run_plan.targets) {
    size_t first = target.members.front(), count = target.members.size();
    if (target.search) {
      size_t leader = 0;
      if (selected != nullptr) {
        const std::vector<TrialSummary>& trials = selected->summary.searches[searches++].trials;
        leader = std::ranges::max_element(trials, {}, &TrialSummary::weight) - trials.begin();
      }
      first = target.search->candidates[leader].first_member;
      count = target.search->folds();
    }
    const std::span members = states.subspan(first, count);
    const Spec& spec = run_plan.spec_of(first);
    const Ensemble* own =
        selected != nullptr ? &selected->model.ensembles[subject.groups.size()] : nullptr;
    subject.groups.push_back({spec.data->schema, own != nullptr ? own->network : *spec.network,
                              members,
                              own != nullptr && subject.combine != "best"
                                  ? std::ssize(own->members)
                                  : std::ranges::count(members, false, &MemberState::is_lost),
                              spec.method.loss, spec.method.validation_loss});
  }
  return subject;
}

}  // namespace nnrun
