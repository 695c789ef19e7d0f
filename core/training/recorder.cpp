#include "training/recorder.hpp"

#include "base/error.hpp"
#include "report/page/page.hpp"
#include "store/history_file.hpp"
#include "training/checkpointing.hpp"
#include "training/conclusion.hpp"

namespace nnrun {
namespace {

constexpr double seconds_between_history_writes = 1;

class Recorder {
 public:
  Recorder(const Ensemble& ensemble, std::span<const Fact> facts, SharedLoop& shared,
           RunFolder& folder, Console& console)
      : ensemble_(ensemble),
        facts_(facts),
        shared_(shared),
        loop_(shared.loop()),
        folder_(folder),
        console_(console) {}

  Summary complete() {
    if (folder_.is_pending()) {
      console_.note(facts_text({{"folder",
                                 "its earlier run stays until this one, in the files *.pending.*, "
                                 "has a model"}}));
    }
    replace_file(folder_ / run_file::job, job_text(ensemble_.job, folder_.path()));
    HistoryFile history(folder_ / run_file::history, loop_.states());
    try {
      const int signal = run_epochs(history);
      save_checkpoint();
      history.rewrite(loop_.states());
      return signal == 0 ? finish() : stop_for(signal);
    } catch (const DivergenceError& error) {
      history.rewrite(loop_.states());
      report_unfinished(error.what());
      throw;
    }
  }

 private:
  int run_epochs(HistoryFile& history) {
    Stopwatch since_checkpoint, since_history;
    const auto show = [&](const Progress& progress) {
      console_.progress(progress);
      if (since_history.lap(seconds_between_history_writes)) history.catch_up(loop_.states());
    };
    const auto is_due = [&] {
      return since_checkpoint.seconds() >= *ensemble_.job.train.checkpoint_every;
    };
    const auto save = [&] {
      save_checkpoint();
      since_checkpoint = {};
    };
    return shared_.run({show, is_due, save});
  }

  void save_checkpoint() {
    replace_file(folder_ / run_file::checkpoint,
                 encode_checkpoint(premises_of(ensemble_), loop_.states()));
  }

  Summary finish() {
    auto [summary, findings, model, model_bytes] = conclude(ensemble_, loop_);
    summary.folder = folder_.path();
    summary.devices = shared_.devices();
    summary.seconds_per_step = shared_.seconds_per_step();
    summary.usual_pace = loop_.usual_pace();
    folder_.finish(model_bytes, page::of_finished(subject(&model), summary, findings),
                   summary_json(summary));
    for (const std::string& warning : summary.warnings) console_.warn(warning);
    return summary;
  }

  [[noreturn]] Summary stop_for(int signal) {
    const std::string message = fmt::format("stopped after epoch {}; go on with: nnrun resume {}",
                                            most_epochs(loop_.states()), folder_.path().string());
    report_unfinished(message);
    throw Error(static_cast<ExitCode>(128 + signal), message);
  }

  /// A resumed run's earlier model keeps its own report.
  void report_unfinished(std::string_view cause) {
    if (std::error_code absent; exists(folder_ / run_file::model, absent)) return;
    replace_file(folder_ / run_file::report, page::of_unfinished(subject(), cause));
  }

  page::Subject subject(const Model* model = nullptr) const {
    page::Subject subject{.loss = *ensemble_.job.train.loss,
                          .takes_best = *ensemble_.job.ensemble.combine == Combine::best,
                          .facts = facts_,
                          .files = ensemble_.files(),
                          .warnings = ensemble_.warnings()};
    const size_t each = ensemble_.members_each();
    for (const Plan& plan : ensemble_.plans) {
      const size_t index = subject.groups.size();
      const std::span members = loop_.states().subspan(index * each, each);
      subject.groups.push_back({plan.data.schema, plan.network, members,
                                model != nullptr && !subject.takes_best
                                    ? std::ssize(model->committees[index].members)
                                    : std::ranges::count(members, false, &MemberState::is_lost)});
    }
    return subject;
  }

  const Ensemble& ensemble_;
  std::span<const Fact> facts_;
  SharedLoop& shared_;
  EpochLoop& loop_;
  RunFolder& folder_;
  Console& console_;
};

}  // namespace

Summary run_and_record(const Ensemble& ensemble, std::span<const Fact> facts, SharedLoop& shared,
                       RunFolder& folder, Console& console) {
  return Recorder(ensemble, facts, shared, folder, console).complete();
}

}  // namespace nnrun
