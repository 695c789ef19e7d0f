#include "run/check/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/facts.hpp"
#include "ir/listing.hpp"
#include "train/loading.hpp"

namespace nnrun::checking {
namespace {

/// Each round of the search for a step costs a replay, so it cuts its range into this many.
constexpr int64_t parts_per_round = 256;
/// The most elements to observe in one replay. A larger step takes several.
constexpr int64_t observed_at_once = int64_t{1} << 26;
/// Rounding can swallow a small error for some steps before it reaches a stored array.
constexpr int64_t most_steps_watched = 256;

int64_t count_of(std::span<const Probe> probes) {
  int64_t count = 0;
  for (const Probe& probe : probes) count += probe.count();
  return count;
}

/// A probe's first wrong element.
struct Sighting {
  int64_t step;
  const Probe* probe;
  Mismatch values;

  auto time() const { return std::pair(step, probe->moment(values.element)); }
};

class Search {
 public:
  Search(Replay& baseline, Replay& suspect) : baseline_(baseline), suspect_(suspect) {}

  /// In the steps after `agreed`, up to `last`.
  std::optional<Finding> run(int64_t agreed, int64_t last) {
    std::optional<Finding> finding;
    while (!finding || last - agreed > 1) {
      const int64_t stride = divide_up(last - agreed, parts_per_round);
      finding = scan(agreed, last, stride);
      if (!finding) return std::nullopt;
      last = finding->step_overall;
      agreed = std::max(agreed, last - stride);
    }
    for (const Grain grain : {Grain::instruction, Grain::label, Grain::loop}) {
      if (std::optional<Finding> inside = look_inside(grain, last)) return inside;
    }
    finding->remark =
        "Any look inside the step hides the fault, so it depends on how the whole step is fused, "
        "or on timing.";
    return finding;
  }

  std::optional<Finding> look_inside(Grain grain, int64_t last) {
    const std::vector<Probe> probes = probes_of(baseline_.program(), grain);
    const std::optional<Sighting> seen = look(probes, last);
    return seen ? std::optional(describe(*seen)) : std::nullopt;
  }

 private:
  void restart(std::span<const Probe> probes = {}) {
    baseline_.restart(probes);
    suspect_.restart(probes);
  }

  void run_until(int64_t steps) {
    suspect_.run_until(steps);
    baseline_.run_until(steps);
  }

  int64_t members() const { return baseline_.workspace().members(); }

  /// Names the member whose `count` elements hold the finding's, and returns its place among them.
  int64_t within_member(Finding& finding, int64_t count) const {
    const int64_t element = finding.values.value_or(Mismatch()).element;
    if (members() > 1) finding.seed = baseline_.plan().members[element / count].seed;
    return element % count;
  }

  Finding at_step(int64_t overall) const {
    const int64_t steps = baseline_.steps_per_epoch();
    return {(overall - 1) / steps + 1, (overall - 1) % steps + 1, overall};
  }

  /// Compares the arrays after every `stride` steps.
  std::optional<Finding> scan(int64_t step, int64_t last, int64_t stride) {
    restart();
    run_until(step);
    while (step < last) {
      run_until(step = std::min(step + stride, last));
      const State expected = baseline_.state(), actual = suspect_.state();
      // Backwards, so that the weights come before their digest.
      for (const auto& [name, elements] : std::views::reverse(expected)) {
        Finding finding = at_step(step);
        finding.values = first_mismatch(elements, actual.at(name));
        if (!finding.values) continue;
        const int64_t element = within_member(finding, elements.count() / members());
        finding.place = fmt::format("{}[{}]", name, element);
        return finding;
      }
    }
    return std::nullopt;
  }

  /// Watches the steps up to `last`, with as many probes at a time as fit.
  std::optional<Sighting> look(std::span<const Probe> probes, int64_t last) {
    const int64_t room = observed_at_once / members();
    const int64_t steps =
        std::clamp(room / count_of(probes), int64_t{1}, std::min(last, most_steps_watched));
    const auto may_precede = [](const Sighting& seen, const Probe& probe) {
      return probe.moment(0) < seen.time().second;
    };
    std::optional<Sighting> first;
    while (!probes.empty() && (!first || may_precede(*first, probes.front()))) {
      size_t taken = 1;
      while (taken < probes.size() && count_of(probes.first(taken + 1)) <= room) ++taken;
      watch(probes.first(taken), last - steps, last, first);
      probes = probes.subspan(taken);
    }
    return first;
  }

  void watch(std::span<const Probe> probes, int64_t step, int64_t last,
             std::optional<Sighting>& first) {
    restart(probes);
    run_until(step);
    // With probes the fault may strike earlier, and what it left would pass for a new one.
    suspect_.set_state(baseline_.state());
    do {
      run_until(++step);
      for (size_t index = 0; index < probes.size(); ++index) {
        const auto values = first_mismatch(baseline_.observed(index), suspect_.observed(index));
        if (!values) continue;
        const Sighting seen{step, &probes[index], *values};
        if (!first || seen.time() < first->time()) first = seen;
      }
    } while (!first && step < last);
  }

  Finding::Instruction instruction(size_t index) const {
    nnrun_instruction it = baseline_.program().instructions()[index];
    const std::string label = std::exchange(it.label, "");
    return {index, label, nnrun::describe(it)};
  }

  Finding describe(const Sighting& seen) const {
    const Probe& probe = *seen.probe;
    Finding finding = at_step(seen.step);
    finding.instruction = instruction(probe.instruction);
    if (probe.group_start != probe.instruction)
      finding.group_start = instruction(probe.group_start);
    finding.values = seen.values;
    const std::vector<int64_t> point = probe.point(within_member(finding, probe.count()));
    for (size_t axis = 0; axis < point.size(); ++axis) {
      finding.place +=
          fmt::format("{}{} = {}", axis == 0 ? "" : ", ", probe.axes[axis].name, point[axis]);
    }
    return finding;
  }

  Replay& baseline_;
  Replay& suspect_;
};

/// A trainer leads through the epochs on the baseline's device, and both repeat each of its runs.
/// With `looks_inside`, the last epoch's are watched even where their results agree.
std::optional<Finding> search_runs(Replay& baseline, Replay& suspect, int64_t epochs,
                                   bool looks_inside) {
  Workspace leader = load_workspace(baseline.plan(), baseline.workspace().device());
  std::optional<Finding> finding;
  int64_t epoch = 0, run = 0;
  leader.watch([&](const NamedProgram& program) {
    if (finding) return;
    ++run;
    baseline.follow(program, leader, epoch);
    suspect.follow(program, leader, epoch);
    Search search(baseline, suspect);
    finding = looks_inside && epoch + 1 == epochs ? search.look_inside(Grain::instruction, 1)
                                                  : search.run(0, 1);
    if (!finding) return;
    finding->epoch = finding->step_overall = epoch + 1;
    finding->run = run;
    finding->program = fmt::format(R"(from "{}" to "{}")", program.instructions().front().label,
                                   program.instructions().back().label);
  });
  const std::unique_ptr<Trainer> trainer = make_trainer(baseline.plan(), leader);
  for (; epoch < epochs && !finding; ++epoch) {
    run = 0;
    trainer->run_epoch(epoch);
  }
  return finding;
}

std::string instruction_text(const Finding::Instruction& it) {
  return fmt::format("{}, \"{}\": {}", it.index, it.label, it.text);
}

bool has_batches(const Replay& replay) { return replay.plan().optimizer->rule != nullptr; }

}  // namespace

std::optional<Finding> search(Replay& baseline, Replay& suspect, int64_t epoch) {
  if (!has_batches(baseline)) return search_runs(baseline, suspect, epoch, false);
  const int64_t steps = baseline.steps_per_epoch();
  return Search(baseline, suspect).run((epoch - 1) * steps, epoch * steps);
}

std::optional<Finding> search_for_swallowed(Replay& baseline, Replay& suspect, int64_t epoch) {
  if (!has_batches(baseline)) return search_runs(baseline, suspect, epoch, true);
  return Search(baseline, suspect)
      .look_inside(Grain::instruction, epoch * baseline.steps_per_epoch());
}

std::optional<Finding> search_first_step(Replay& baseline, Replay& suspect) {
  if (!has_batches(baseline)) return search_runs(baseline, suspect, 1, false);
  return Search(baseline, suspect).run(0, 1);
}

std::string finding_text(const Finding& finding, const std::string& baseline,
                         const std::string& suspect) {
  std::vector<Row> rows{{"epoch", std::to_string(finding.epoch)}};
  if (finding.step > 0) {
    rows.push_back({"step", fmt::format("{} of the run, {} of the epoch", finding.step_overall,
                                        finding.step)});
  }
  if (finding.run > 0) {
    rows.push_back(
        {"program", fmt::format("run {} of the step, {}", finding.run, finding.program)});
  }
  if (finding.seed) rows.push_back({"member", fmt::format("that of seed {}", *finding.seed)});
  if (finding.group_start) {
    rows.push_back(
        {"fused group", fmt::format("instructions {} to {}; watching each of them hides the fault",
                                    finding.group_start->index, finding.instruction->index)});
    rows.push_back({"its first", instruction_text(*finding.group_start)});
  }
  if (finding.instruction) {
    rows.push_back({finding.group_start ? "its result" : "instruction",
                    instruction_text(*finding.instruction)});
  }
  if (const std::optional<Mismatch>& values = finding.values) {
    rows.push_back({finding.step > 0 ? "element" : "value", finding.place});
    rows.push_back({baseline, values->expected.text()});
    rows.push_back(
        {suspect, fmt::format("{}, {}", values->actual.text(),
                              conformance::distance_text(values->expected, values->actual))});
  }
  return table_text(rows, "  ") + (finding.remark.empty() ? "" : "  " + finding.remark + "\n");
}

}  // namespace nnrun::checking
