#include "conformance/supervisor.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <deque>
#include <memory>
#include <utility>

#include "conformance/worker.hpp"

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
  std::unique_ptr<Worker> worker;
  Assignment assignment;
};

void attend(Slot& slot, bool readable, const Subject& subject, Ledger& ledger) {
  const std::chrono::duration<double> silence = Clock::now() - slot.assignment.last_heard;
  if (!readable && silence < subject.time_limit) return;
  if (const std::optional<Finding> finding = readable ? slot.worker->receive() : std::nullopt) {
    return ledger.hear(slot.assignment, *finding);
  }
  Result failure{Verdict::failed,
                 readable ? slot.worker->cause_of_death()
                          : fmt::format("a hang: no answer in {} s", subject.time_limit.count())};
  failure.seconds = silence.count();
  slot.worker.reset();
  ledger.broke(slot.assignment, failure);
}

void run_in_workers(const Subject& subject, std::span<const Case> cases, size_t count,
                    Ledger& ledger) {
  constexpr int poll_milliseconds = 50;
  std::vector<Slot> slots(count);
  while (!ledger.stopped()) {
    std::vector<Slot*> busy;
    std::vector<pollfd> sockets;
    for (Slot& slot : slots) {
      if (slot.assignment.open.empty()) {
        if (!ledger.assign(slot.assignment)) continue;
        if (!slot.worker) slot.worker = std::make_unique<Worker>(subject, cases);
        slot.worker->assign(slot.assignment.open);
      }
      busy.push_back(&slot);
      sockets.push_back({slot.worker->socket(), POLLIN, 0});
    }
    if (busy.empty()) return;
    poll(sockets.data(), sockets.size(), poll_milliseconds);
    for (size_t place = 0; place < busy.size(); ++place) {
      attend(*busy[place], sockets[place].revents != 0, subject, ledger);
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
    run_in_workers(subject, cases, supervision.workers, ledger);
  }
  return ledger.close();
}

}  // namespace nnrun::conformance
