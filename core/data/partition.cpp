#include "data/partition.hpp"

#include <fmt/core.h>
#include <nnrun/math.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/tally.hpp"

namespace nnrun {
namespace {

/// How many rows of one class, or of all, are still to be held out.
struct Quota {
  std::size_t validation = 0, test = 0;

  Part take() {
    if (validation + test == 0) return Part::train;
    const Part part = test > 0 ? Part::test : Part::validation;
    --(part == Part::test ? test : validation);
    return part;
  }
};

std::size_t share_of(std::size_t rows, double fraction) {
  return static_cast<std::size_t>(std::round(fraction * static_cast<double>(rows)));
}

/// Rounds running totals, so that the classes' quotas add up to the whole's. Each part gets a row
/// of the class where there are enough: training first, then validation.
Quota quota_of(std::size_t rows, std::size_t rows_before, const DataSettings& settings) {
  const auto wanted = [&](double fraction) -> std::size_t {
    if (fraction == 0 || rows == 0) return 0;
    const std::size_t share =
        share_of(rows_before + rows, fraction) - share_of(rows_before, fraction);
    return std::max<std::size_t>(share, 1);
  };
  Quota quota{wanted(settings.validation->fraction), wanted(settings.test->fraction)};
  while (rows > 0 && quota.validation + quota.test >= rows) {
    --(quota.test >= quota.validation ? quota.test : quota.validation);
  }
  return quota;
}

void split_by_time(const RawData& data, const DataSettings& settings, std::vector<Part>& parts) {
  std::vector<std::uint32_t> order(data.train_end);
  std::iota(order.begin(), order.end(), 0);
  if (!data.times.empty()) {
    std::ranges::sort(order, {},
                      [&](std::uint32_t row) { return std::pair(data.times[row], row); });
  }
  Quota quota = quota_of(order.size(), 0, settings);
  std::ranges::reverse(order);
  for (const std::uint32_t row : order) parts[row] = quota.take();
}

void split_at_random(const RawData& data, const DataSettings& settings, std::vector<Part>& parts) {
  std::vector<std::uint32_t> classes(data.train_end);
  std::vector<std::string> labels(1);
  if (data.roles.task == Task::classification) {
    labels = data.targets.words(0);
    data.targets.store().for_each_row(
        [&](std::size_t row, std::span<const double> label) {
          classes[row] = static_cast<std::uint32_t>(label[0]);
        },
        classes.size());
  }
  std::vector<std::size_t> sizes(labels.size()), by_label(labels.size());
  for (const std::uint32_t label : classes) ++sizes[label];
  std::iota(by_label.begin(), by_label.end(), 0);
  std::ranges::sort(by_label, [&](std::size_t a, std::size_t b) { return labels[a] < labels[b]; });
  std::vector<Quota> quotas(labels.size());
  std::size_t to_hold_out = 0;
  for (std::size_t rows_before = 0; const std::size_t label : by_label) {
    quotas[label] = quota_of(sizes[label], rows_before, settings);
    rows_before += sizes[label];
    to_hold_out += quotas[label].validation + quotas[label].test;
  }

  constexpr std::int32_t purpose = 0x53504C54;  // "SPLT": no other use of a seed draws these.
  const std::uint64_t seed = *settings.split_seed;
  const std::int32_t key =
      nnrun_random(static_cast<std::int32_t>(seed), static_cast<std::int32_t>(seed >> 32), purpose);
  const auto size = static_cast<std::int32_t>(classes.size());
  for (std::int32_t position = 0; to_hold_out > 0; ++position) {
    const auto row = static_cast<std::size_t>(nnrun_shuffle(key, position, size));
    parts[row] = quotas[classes[row]].take();
    to_hold_out -= parts[row] != Part::train;
  }
}

void check_filled(Setting<Holdout>& holdout, bool has_rows, std::size_t rows, Remarks& remarks) {
  if (has_rows || holdout->fraction == 0) return;
  const std::string cause =
      fmt::format("{}: too few, or too few of each class, to hold any out", counted(rows, "row"));
  if (holdout.given()) holdout.refuse(cause);
  remarks.warnings.push_back(fmt::format("{} is 0; {}", holdout.key, cause));
  holdout.choose({});
}

}  // namespace

std::vector<Part> partition_rows(const RawData& data, DataSettings& settings, Remarks& remarks) {
  std::vector<Part> parts(data.train_end, Part::train);
  parts.resize(data.validation_end, Part::validation);
  parts.resize(data.rows(), Part::test);
  if (settings.validation->fraction == 0 && settings.test->fraction == 0) {
    constexpr std::string_view reason = "no fraction of the training rows is held out";
    settings.split.rule_out(reason);
    settings.split_seed.rule_out(reason);
    return parts;
  }
  settings.split.choose(SplitRule::random);
  if (*settings.split == SplitRule::time) {
    settings.split_seed.rule_out("a split by time draws nothing at random");
    split_by_time(data, settings, parts);
  } else {
    split_at_random(data, settings, parts);
  }
  const auto has = [&](Part part) { return std::ranges::find(parts, part) != parts.end(); };
  check_filled(settings.validation, has(Part::validation), data.train_end, remarks);
  check_filled(settings.test, has(Part::test), data.train_end, remarks);
  return parts;
}

}  // namespace nnrun
