#include "config/data/windows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/evenly_spaced.hpp"
#include "data/tally.hpp"

namespace nnrun {
namespace {

void settle_stride(TrainSettings& train, std::int64_t warmup, Diagnostics& diagnostics) {
  const std::int64_t scored = *train.window - warmup;
  if (scored < 1) {
    train.window.refuse(fmt::format("the warm-up of {} leaves a window nothing to learn from",
                                    counted(warmup, "step")));
  }
  if (*train.stride > *train.window) {
    train.stride.refuse(fmt::format("windows of {} would leave rows out; {} covers them all",
                                    counted(*train.window, "step"), scored));
  }
  if (*train.stride > scored) {
    diagnostics.warnings.push_back(fmt::format(
        "{} in every {} will only warm a window up; train.stride = {} learns from all of them",
        counted(*train.stride - scored, "row"), *train.stride, scored));
  }
}

bool has_target(const Split& split, std::size_t row) {
  if (!split.classes.empty()) return split.classes[row] >= 0;
  const std::size_t width = split.targets.columns();
  return std::ranges::any_of(std::span(split.measured).subspan(row * width, width),
                             [](double value) { return !std::isnan(value); });
}

bool has_target_after(const Split& split, std::size_t steps) {
  return std::ranges::any_of(split.sequences, [&](Sequence sequence) {
    for (std::size_t row = sequence.first + steps; row < sequence.end(); ++row) {
      if (has_target(split, row)) return true;
    }
    return false;
  });
}

}  // namespace

std::vector<Sequence> cut_into_windows(const std::vector<Sequence>& sequences, Job& job,
                                       Diagnostics& diagnostics) {
  const std::size_t most = *job.train.max_windows > 0 ? *job.train.max_windows : SIZE_MAX;
  if (*job.train.window == 0) return evenly_spaced(sequences, most);
  if (!job.identifies_system()) job.train.stride.choose(*job.train.window - *job.model.warmup);
  settle_stride(job.train, *job.model.warmup, diagnostics);
  const auto stride = static_cast<std::size_t>(*job.train.stride);
  std::vector<Sequence> windows;
  for (const Sequence sequence : sequences) {
    const std::size_t length = std::min<std::size_t>(*job.train.window, sequence.length);
    const std::size_t last_start = sequence.end() - length;
    for (std::size_t first = sequence.first; first < last_start; first += stride) {
      windows.push_back({first, length});
    }
    windows.push_back({last_start, length});
  }
  return evenly_spaced(std::move(windows), most);
}

void require_scored_steps(Dataset& dataset, const Job& job) {
  const auto warmup = static_cast<std::size_t>(*job.model.warmup);
  const auto check = [&](const Split& split, const SettingBase& source, std::string_view name) {
    if (split.rows == 0) return;
    if (!has_target_after(split, 0)) source.refuse(fmt::format("no {} row has a target", name));
    if (!has_target_after(split, warmup)) {
      if (job.convolved_steps().first > 0) {
        job.model.conv.refuse(fmt::format("it takes at least {} steps, and no {} sequence has them",
                                          warmup + 1, name));
      }
      job.model.warmup.refuse(fmt::format("no {} sequence has a target after the warm-up of {}",
                                          name, counted(warmup, "step")));
    }
    const auto too_short = std::ranges::count_if(
        split.sequences, [&](Sequence sequence) { return sequence.length <= warmup; });
    if (too_short == 0) return;
    const std::string which = counted(too_short, std::string(name) + " sequence");
    dataset.diagnostics.warnings.push_back(
        job.convolved_steps().first > 0
            ? fmt::format("{} shorter than the {} steps that model.conv takes, so left out", which,
                          warmup + 1)
            : fmt::format("{} no longer than the warm-up of {}, so not scored", which,
                          counted(warmup, "step")));
  };
  check(dataset.train, job.data.train, "training");
  check(dataset.validation, job.data.validation, "validation");
  check(dataset.test, job.data.test, "test");
  if (dataset.test.rows > 0 && !has_target_after(dataset.test, *job.data.score_from - 1)) {
    job.data.score_from.refuse("no test sequence has a target from that step on");
  }
}

}  // namespace nnrun
