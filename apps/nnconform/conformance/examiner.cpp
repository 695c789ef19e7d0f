#include "conformance/examiner.hpp"

#include "base/error.hpp"
#include "conformance/abi_check.hpp"
#include "conformance/diagnosis.hpp"
#include "conformance/rules.hpp"
#include "conformance/shrink.hpp"
#include "runtime/discovery.hpp"

namespace nnrun::conformance {
namespace {

using Clock = std::chrono::steady_clock;

Result failure_of(const std::exception& error) {
  // A compiler's log runs to many lines.
  const std::string message = error.what();
  const size_t line_end = std::min(message.find('\n'), message.size());
  return {.verdict = Verdict::failed,
          .cause = "a call failed: " + message.substr(0, line_end),
          .detail = line_end == message.size() ? "" : message.substr(line_end + 1) + "\n",
          .symptom = Symptom::failed_call};
}

/// Only f64 is optional.
std::string reason_to_skip(const DeviceInfo& info, Type type) {
  if (type != Type::f64) return {};
  if ((info.types & NNRUN_BIT(NNRUN_F64)) == 0) return "the device has no f64";
  const std::string& inexact = info.inexact[NNRUN_F64];
  return inexact.empty() ? "" : "the device declares its f64 inexact: " + inexact;
}

}  // namespace

void Examiner::examine(const std::vector<size_t>& task) {
  clock_ = Clock::now();
  const Case& first = cases_[task.front()];
  std::optional<Result> common = open_bench();
  if (!common) {
    const std::string reason = reason_to_skip(bench_->device.info(), first.type);
    if (!reason.empty()) common = Result{Verdict::skipped, reason};
  }
  if (!common && !first.takes_inexact && !bench_->device.info().inexact[NNRUN_F32].empty()) {
    common = check_features(*bench_);
  }
  if (common) {
    for (const size_t index : task) finish(index, *common);
    return;
  }
  try {
    if (first.check) {
      finish(task.front(), first.check(*bench_));
    } else {
      examine_programs(task);
    }
  } catch (const std::exception& error) {
    bench_.reset();  // After NNRUN_FAILED only releasing remains.
    tell_({Finding::Kind::broke, task.front(), failure_of(error)});
  }
}

std::optional<Result> Examiner::open_bench() {
  if (bench_) return std::nullopt;
  Verdict verdict = Verdict::failed;
  try {
    const Plugin plugin = load_plugin(subject_.plugin);
    verdict = Verdict::unavailable;
    bench_ = Bench{Device(plugin, subject_.device, subject_.threads),
                   Device(load_plugin("reference"), 0), subject_.threads};
    return std::nullopt;
  } catch (const Error& error) {
    return Result{verdict, error.what()};
  }
}

void Examiner::examine_programs(const std::vector<size_t>& task) {
  Trial pack = cases_[task.front()].trial();
  std::vector<size_t> starts{0, pack.contents.size()};
  for (const size_t index : std::span(task).subspan(1)) {
    pack.absorb(cases_[index].trial());
    starts.push_back(pack.contents.size());
  }
  std::vector<size_t> suspects = task;
  if (task.size() > 1) {
    const Outcome expected = execute(bench_->reference, pack);
    const Outcome actual = execute(bench_->device, pack);
    suspects.clear();
    for (size_t place = 0; place < task.size(); ++place) {
      if (first_difference(pack, expected, actual, starts[place], starts[place + 1])) {
        suspects.push_back(task[place]);
      } else {
        finish(task[place], {Verdict::passed});
      }
    }
  }
  for (const size_t index : suspects) {
    const Trial alone = cases_[index].trial();
    std::optional<Result> failure = judge(alone);
    if (const std::string rule = failure ? broken_rule(alone) : ""; !rule.empty()) {
      failure->cause = "a bug in nnconform, not in the plugin: its program breaks a rule: " + rule;
    }
    const bool needs_pack = !failure && task.size() > 1;
    if (needs_pack) {
      failure = judge(pack).value_or(Result{
          Verdict::failed, "a wrong value that didn't come again: a race, or memory never set"});
    }
    if (failure) {
      failure->needs_pack = needs_pack;
      tell_({Finding::Kind::provisional, index, *failure});
      failure = smallest_failure(needs_pack ? pack : alone, *failure);
      failure->needs_pack = needs_pack;
    }
    if (!finish(index, failure.value_or(Result{Verdict::passed}))) return;
  }
}

std::optional<Result> Examiner::judge(const Trial& trial) {
  if (std::optional<Result> closed = open_bench()) return closed;
  const Outcome expected = execute(bench_->reference, trial);
  try {
    const Outcome actual = execute(bench_->device, trial);
    const std::optional<Difference> difference = first_difference(trial, expected, actual);
    if (!difference) return std::nullopt;
    return diagnose(trial, expected, actual, *difference);
  } catch (const Error& error) {
    bench_.reset();
    Result failure = failure_of(error);
    failure.detail += "in this program:\n" + trial.text();
    return failure;
  }
}

Result Examiner::smallest_failure(const Trial& trial, Result failure) {
  const auto fails_alike = [&](const Trial& smaller) {
    std::optional<Result> found = judge(smaller);
    if (!found || found->verdict != Verdict::failed || found->symptom != failure.symptom)
      return false;
    failure = std::move(*found);
    return true;
  };
  const auto deadline =
      Clock::now() + std::chrono::duration_cast<Clock::duration>(subject_.time_limit / 4);
  shrink(trial, fails_alike, deadline);
  if (Clock::now() > deadline) {
    failure.detail +=
        "Shrinking ran out of time; a longer --timeout may find a smaller case and a better "
        "cause.\n";
  }
  return failure;
}

bool Examiner::finish(size_t index, Result result) {
  const Clock::time_point now = Clock::now();
  result.seconds = std::chrono::duration<double>(now - std::exchange(clock_, now)).count();
  return tell_({Finding::Kind::final, index, std::move(result)});
}

}  // namespace nnrun::conformance
