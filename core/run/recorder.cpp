#include "run/recorder.hpp"

#include "base/error.hpp"
#include "report/page/page.hpp"
#include "run/model_selection.hpp"
#include "run/provenance.hpp"
#include "run/run_record.hpp"
#include "run/run_saver.hpp"
#include "run/watchdog.hpp"
#include "store/history_file.hpp"
#include "train/parallel/processes.hpp"

namespace nnrun {
namespace {

constexpr double seconds_between_history_writes = 1;

class Recorder {
 public:
  Recorder(const RunPlan& run_plan, std::span<const Fact> facts, SharedLoop& shared,
           RunFolder& folder, Console& console)
      : run_plan_(run_plan),
        facts_(facts),
        shared_(shared),
        loop_(shared.loop()),
        folder_(folder),
        console_(console),
        history_(folder / run_file::history, loop_.states()),
        saver_(run_plan, record_of(run_plan), folder / run_file::checkpoint, loop_.states()),
        watchdog_([this](int signal) { give_up(signal); }) {}

  Summary complete() {
    try {
      const int signal = run_epochs();
      {
        const auto lock = watchdog_.hold();
        saver_.write_checkpoint(loop_.states());
        history_.rewrite(loop_.states());
      }
      if (signal != 0) throw stop_for(signal, loop_.states());
      return finish();
    } catch (const DivergenceError& error) {
      watchdog_.dismiss();
      history_.rewrite(loop_.states());
      report_unfinished(error.what(), loop_.states());
      throw;
    }
  }

 private:
  int run_epochs() {
    Stopwatch since_history;
    const auto show = [&](const Progress& progress) {
      console_.progress(progress);
      if (!since_history.lap(seconds_between_history_writes)) return;
      const auto lock = watchdog_.hold();
      history_.catch_up(loop_.states());
    };
    const auto save = [&](double seconds_parking) {
      const auto lock = watchdog_.hold();
      saver_.save(loop_.states(), seconds_parking);
    };
    return shared_.run({show, [&] { return saver_.is_due(); }, save, [&] { watchdog_.dismiss(); }});
  }

  Summary finish() {
    SelectedModel selected = select_model(run_plan_, loop_);
    Summary& summary = selected.summary;
    summary.folder = folder_.path();
    summary.record = record_of(run_plan_, folder_.path());
    summary.devices = shared_.devices();
    summary.seconds_per_step = shared_.seconds_per_step();
    summary.usual_pace = loop_.usual_pace();
    watchdog_.dismiss();
    if (folder_.has_users_predictions()) {
      summary.warnings.push_back(fmt::format(
          "{}: no run wrote this file, so it stays. For the test rows' predictions, move it and "
          "run: nnrun resume {}",
          (folder_.path() / run_file::predictions).string(), folder_.path().string()));
    }
    const auto write_predictions = [&](const auto& write) {
      write_test_predictions(selected.predictions, has_several_test_files(run_plan_.plans.front()),
                             write);
    };
    folder_.finish(
        selected.model_bytes, write_predictions,
        page::of_finished(subject(loop_.states(), &selected.model), summary, selected.findings),
        summary_json(summary));
    for (const std::string& warning : summary.warnings) console_.warn(warning);
    return std::move(summary);
  }

  /// Once the checkpoint and the history are written.
  Error stop_for(int signal, std::span<const MemberState> states) {
    const int64_t epochs = most_epochs(states);
    int64_t steps = 0;
    for (const MemberState& state : states) {
      if (state.history.epochs() == epochs) steps = std::max(steps, state.steps_done);
    }
    const std::string message =
        fmt::format("stopped after epoch {}{}; go on with: nnrun resume {}", epochs,
                    steps > 0 ? " and " + counted(steps, "step") : "", folder_.path().string());
    report_unfinished(message, states);
    return {static_cast<ExitCode>(128 + signal), message};
  }

  /// On the watchdog's thread, while the loop's is still busy.
  [[noreturn]] void give_up(int signal) {
    try {
      const std::span<const MemberState> states = saver_.write_snapshot();
      history_.rewrite(states);
      throw stop_for(signal, states);
    } catch (const Error& error) {
      processes().fail(error.exit_code(), error.what());
    } catch (const std::exception& error) {
      processes().fail(ExitCode::failed, error.what());
    }
  }

  /// A resumed run's earlier model keeps its own report.
  void report_unfinished(std::string_view cause, std::span<const MemberState> states) {
    if (std::error_code absent; exists(folder_ / run_file::model, absent)) return;
    replace_file(folder_ / run_file::report, page::of_unfinished(subject(states), cause));
  }

  page::Subject subject(std::span<const MemberState> states, const Model* model = nullptr) const {
    page::Subject subject{.loss = *run_plan_.job.train.loss,
                          .takes_best = *run_plan_.job.ensemble.combine == Combine::best,
                          .facts = facts_,
                          .files = run_plan_.files(),
                          .warnings = run_plan_.warnings()};
    const size_t each = run_plan_.members_each();
    for (const Plan& plan : run_plan_.plans) {
      const size_t index = subject.groups.size();
      const std::span members = states.subspan(index * each, each);
      subject.groups.push_back({plan.data.schema, plan.network, members,
                                model != nullptr && !subject.takes_best
                                    ? std::ssize(model->ensembles[index].members)
                                    : std::ranges::count(members, false, &MemberState::is_lost)});
    }
    return subject;
  }

  const RunPlan& run_plan_;
  std::span<const Fact> facts_;
  SharedLoop& shared_;
  EpochLoop& loop_;
  RunFolder& folder_;
  Console& console_;
  HistoryFile history_;
  RunSaver saver_;
  Watchdog watchdog_;  ///< Last, since its thread uses the others
};

}  // namespace

Summary run_and_record(const RunPlan& run_plan, std::span<const Fact> facts, SharedLoop& shared,
                       RunFolder& folder, Console& console) {
  if (folder.is_pending()) {
    console.note(facts_text({{"folder",
                              "its earlier run stays until this one, in the files *.pending.*, "
                              "has a model"}}));
  }
  replace_file(folder / run_file::job, job_text(run_plan.job, folder.path()));
  return Recorder(run_plan, facts, shared, folder, console).complete();
}

}  // namespace nnrun
