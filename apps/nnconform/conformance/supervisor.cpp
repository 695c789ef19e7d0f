#include "conformance/supervisor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <iostream>
#include <utility>

#include "base/child_process.hpp"
#include "base/installation.hpp"
#include "base/serialization.hpp"

namespace nnrun::conformance {
namespace {

using Clock = std::chrono::steady_clock;
using Task = std::vector<size_t>;

/// A task under way.
struct Assignment {
  Task open;  ///< Its cases that have no result yet.
  std::optional<Finding> provisional;
  Clock::time_point last_heard;
};

/// Hands out tasks and collects results. A pack that breaks is tried again case by case.
class Ledger {
 public:
  Ledger(std::span<const Case> cases, const Supervision& supervision)
      : cases_(cases), supervision_(supervision), results_(cases.size()) {
    for (size_t index = 0; index < cases.size(); ++index) {
      if (index == 0 || cases[index].pack != cases[index - 1].pack) waiting_.emplace_back();
      waiting_.back().push_back(index);
    }
  }

  bool stopped() const {
    const Verdict first = results_.front().verdict;
    return first == Verdict::failed || first == Verdict::unavailable ||
           (supervision_.most_failures > 0 && failures_ >= supervision_.most_failures);
  }

  bool assign(Assignment& assignment) {
    const bool first_is_open = results_.front().verdict == Verdict::not_run;
    if (waiting_.empty() || stopped() || (first_is_open && waiting_.front().front() != 0))
      return false;
    assignment = {std::move(waiting_.front()), std::nullopt, Clock::now()};
    waiting_.pop_front();
    return true;
  }

  void hear(Assignment& assignment, const Finding& finding) {
    assignment.last_heard = Clock::now();
    if (finding.kind == Finding::Kind::broke) return broke(assignment, finding.result);
    assignment.provisional = finding;
    if (finding.kind == Finding::Kind::final) settle(assignment);
  }

  void broke(Assignment& assignment, Result failure) {
    if (assignment.provisional) {
      settle(assignment);
    } else if (assignment.open.size() == 1) {
      const Case& only = cases_[assignment.open.front()];
      if (only.write) failure.detail += "in this program:\n" + only.trial().text();
      assignment.provisional = {Finding::Kind::final, assignment.open.front(), failure};
      settle(assignment);
    } else {
      broken_packs_.emplace_back(assignment.open, failure);
    }
    for (; !assignment.open.empty(); assignment.open.pop_back()) {
      waiting_.push_front({assignment.open.back()});
    }
  }

  /// A pack that broke stays a failure even if each of its cases passed alone.
  std::vector<Result> close() {
    for (auto& [task, failure] : broken_packs_) {
      const auto failed = [&](size_t index) { return results_[index].verdict == Verdict::failed; };
      failure.needs_pack = true;
      if (std::ranges::none_of(task, failed)) record(task.front(), failure);
    }
    return std::move(results_);
  }

 private:
  void settle(Assignment& assignment) {
    record(assignment.provisional->index, assignment.provisional->result);
    std::erase(assignment.open, assignment.provisional->index);
    assignment.provisional.reset();
  }

  void record(size_t index, Result result) {
    if (result.is_of_device && std::exchange(has_device_failed_, true)) {
      result.verdict = Verdict::skipped;
    }
    results_[index] = result;
    if (result.verdict == Verdict::failed) ++failures_;
    supervision_.on_result(index, result);
  }

  std::span<const Case> cases_;
  const Supervision& supervision_;
  std::vector<Result> results_;
  std::deque<Task> waiting_;
  std::vector<std::pair<Task, Result>> broken_packs_;
  size_t failures_ = 0;
  bool has_device_failed_ = false;
};

void run_here(const Subject& subject, std::span<const Case> cases, Ledger& ledger) {
  Assignment assignment;
  Examiner examiner(subject, cases, [&](const Finding& finding) {
    ledger.hear(assignment, finding);
    return !ledger.stopped();
  });
  while (ledger.assign(assignment)) examiner.examine(Task(assignment.open));
}

struct Slot {
  std::optional<ChildProcess> worker;
  Assignment assignment;
};

std::string crash_text(ChildProcess::Exit exit) {
  if (exit.signal != 0)
    return fmt::format("a crash: signal {} ({})", exit.signal, strsignal(exit.signal));
  return fmt::format("a crash: the process exited with status {}", exit.status);
}

/// Whether the worker had a finding.
bool attend(Slot& slot, const Subject& subject, Ledger& ledger) {
  const bool is_heard = slot.worker->is_heard_within(1);
  const std::chrono::duration<double> silence = Clock::now() - slot.assignment.last_heard;
  if (!is_heard && silence < subject.time_limit) return false;
  if (Finding finding; is_heard && receive_values(slot.worker->replies(), finding)) {
    ledger.hear(slot.assignment, finding);
    return true;
  }
  Result failure{Verdict::failed,
                 is_heard ? crash_text(slot.worker->wait())
                          : fmt::format("a hang: no answer in {} s", subject.time_limit.count())};
  failure.seconds = silence.count();
  slot.worker.reset();
  ledger.broke(slot.assignment, failure);
  return false;
}

void run_in_workers(const Subject& subject, const Supervision& supervision, Ledger& ledger) {
  std::vector<Slot> slots(supervision.workers);
  for (bool is_busy = true; std::exchange(is_busy, false) && !ledger.stopped();) {
    for (Slot& slot : slots) {
      if (slot.assignment.open.empty()) {
        if (!ledger.assign(slot.assignment)) continue;
        if (!slot.worker) slot.worker.emplace(own_binary(), supervision.worker_arguments, true);
        send_values(slot.worker->requests(), slot.assignment.open);
      }
      is_busy = true;
      while (!slot.assignment.open.empty() && !ledger.stopped() && attend(slot, subject, ledger)) {
      }
    }
  }
}

}  // namespace

std::vector<Result> run_cases(const Subject& subject, std::span<const Case> cases,
                              const Supervision& supervision) {
  Ledger ledger(cases, supervision);
  if (supervision.workers == 0) {
    run_here(subject, cases, ledger);
  } else {
    run_in_workers(subject, supervision, ledger);
  }
  return ledger.close();
}

// NOLINTNEXTLINE(bugprone-exception-escape): what no case catches is a crash, with its message
void work_for_supervisor(const Subject& subject, std::span<const Case> cases) noexcept {
  std::ostream& parent = connect_to_parent();
  Examiner examiner(subject, cases, [&](const Finding& finding) {
    send_values(parent, finding);
    return parent.good();
  });
  for (Task task; receive_values(std::cin, task);) examiner.examine(task);
  std::_Exit(0);
}

}  // namespace nnrun::conformance
