#include "config/data/format1.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "config/data/partition.hpp"
#include "data/copies.hpp"
#include "data/missing_cells.hpp"
#include "data/statistics.hpp"
#include "nnrun/math.h"

namespace nnrun {
namespace {

/// How many rows or sequences are still to be held out.
struct Quota {
  std::size_t validation = 0, test = 0;

  Part next() const {
    return test > 0 ? Part::test : validation > 0 ? Part::validation : Part::train;
  }
  Part take() {
    const Part part = next();
    if (part != Part::train) --(part == Part::test ? test : validation);
    return part;
  }
};

/// Splits the rows of `data.train` that format 1 kept, which are numbered afresh here.
class Format1Split {
 public:
  Format1Split(const Table& table, const Job& job)
      : settings_(job.data), has_one_prediction_(*job.model.readout != Readout::step) {
    keep_rows(table, job);
    if (job.is_sequential() || *settings_.split == SplitRule::sequences) {
      timeline_.emplace(steps_, table.places);
      std::vector<double> steps = timeline_->step_lengths({0, rows_.size()});
      const double usual_gap = steps.empty() ? 0 : 1.5 * quantile(steps, 0.5);
      timeline_->cut_at_gaps(
          {.max_gap = settings_.max_gap.given() ? *settings_.max_gap : usual_gap});
    }
    if (has_one_prediction_) move_predictions_for_the_ends();
    parts_.assign(rows_.size(), Part::train);
  }

  void write(std::vector<Part>& parts) {
    if (*settings_.split == SplitRule::time) {
      hold_out_the_latest();
    } else if (*settings_.split == SplitRule::sequences) {
      draw_sequences();
    } else {
      parts_ = draw(classes_);
    }
    for (std::size_t i = 0; i < rows_.size(); ++i) parts[rows_[i]] = parts_[i];
  }

 private:
  bool is_scored(std::uint32_t row) const { return has_target_[row] && steps_.usable[row]; }

  void keep_rows(const Table& table, const Job& job) {
    const std::vector<bool> has_target = rows_with_targets(table, is_missing);
    std::vector<bool> lacks_input;
    if (*settings_.missing != MissingRule::mean)
      lacks_input = incomplete_rows(table.inputs, table.steps, table.places).marks;
    labels_ = table.has_classes() ? table.targets.words(0) : std::vector<std::string>(1);
    steps_.record_count = table.steps.records[table.train_end - 1] + 1;
    std::vector<double> times;
    if (Diagnostics unsaid; settings_.time.given()) {
      times = read_times(table.times[0], "", {*settings_.table.date_order, false, 0, false},
                         table.places, unsaid);
    }
    const auto keep = [&](std::size_t row, std::span<const double> targets) {
      const bool usable = table.steps.usable[row] && (lacks_input.empty() || !lacks_input[row]);
      if (!job.is_sequential() && !(usable && has_target[row])) return;
      rows_.push_back(row);
      has_target_.push_back(has_target[row]);
      classes_.push_back(table.has_classes() ? static_cast<std::uint32_t>(targets[0]) : 0);
      steps_.usable.push_back(usable);
      steps_.records.push_back(table.steps.records[row]);
      if (!times.empty()) steps_.times.push_back(times[row]);
    };
    table.targets.store().for_each_row(keep, table.train_end);
  }

  void move_predictions_for_the_ends() {
    for (const Sequence stretch : timeline_->stretches()) {
      const auto rows = timeline_->rows_of(stretch);
      const auto prediction =
          std::ranges::find_if(rows, [&](std::uint32_t row) { return has_target_[row]; });
      const bool is_predicted = prediction != rows.end();
      const std::uint32_t label = is_predicted ? classes_[*prediction] : 0;
      for (const std::uint32_t row : rows) {
        has_target_[row] = false;
        classes_[row] = label;
        steps_.usable[row] = steps_.usable[row] && is_predicted;
      }
      for (const Sequence run : timeline_->usable_runs(stretch))
        has_target_[timeline_->rows_of(run).back()] = true;
    }
  }

  /// Rounds running totals, so that the classes' quotas add up to the whole's.
  Quota quota_of(std::size_t rows, std::size_t rows_before) const {
    const auto wanted = [&](double fraction) -> std::size_t {
      if (fraction == 0 || rows == 0) return 0;
      const auto share = [&](std::size_t count) {
        return static_cast<std::size_t>(std::round(fraction * static_cast<double>(count)));
      };
      return std::max<std::size_t>(share(rows_before + rows) - share(rows_before), 1);
    };
    Quota quota{wanted(settings_.validation->fraction), wanted(settings_.test->fraction)};
    while (rows > 0 && quota.validation + quota.test >= rows)
      --(quota.test >= quota.validation ? quota.test : quota.validation);
    return quota;
  }

  std::vector<Part> draw(std::span<const std::uint32_t> classes) const {
    std::vector<std::size_t> sizes(labels_.size()), by_label(labels_.size());
    for (const std::uint32_t label : classes) ++sizes[label];
    std::iota(by_label.begin(), by_label.end(), 0);
    std::ranges::sort(by_label,
                      [&](std::size_t a, std::size_t b) { return labels_[a] < labels_[b]; });
    std::vector<Quota> quotas(labels_.size());
    for (std::size_t rows_before = 0; const std::size_t label : by_label) {
      quotas[label] = quota_of(sizes[label], rows_before);
      rows_before += sizes[label];
    }
    const std::uint64_t seed = *settings_.split_seed;
    const std::int32_t key = nnrun_random(static_cast<std::int32_t>(seed),
                                          static_cast<std::int32_t>(seed >> 32), 0x53504C54);
    const auto size = static_cast<std::int32_t>(classes.size());
    std::vector<Part> parts(classes.size());
    for (std::int32_t position = 0; position < size; ++position) {
      const auto row = static_cast<std::size_t>(nnrun_shuffle(key, position, size));
      parts[row] = quotas[classes[row]].take();
    }
    return parts;
  }

  void hold_out_the_latest() {
    std::vector<std::uint32_t> order(rows_.size());
    std::iota(order.begin(), order.end(), 0);
    if (timeline_) order = timeline_->order();
    std::erase_if(order, [&](std::uint32_t row) { return !steps_.usable[row]; });
    if (!steps_.times.empty())
      std::ranges::sort(order, {},
                        [&](std::uint32_t row) { return std::pair(steps_.times[row], row); });
    Quota quota =
        quota_of(std::ranges::count_if(order, [&](auto row) { return is_scored(row); }), 0);
    std::ranges::reverse(order);
    Part part = quota.next();
    for (const std::uint32_t row : order)
      parts_[row] = part = has_target_[row] ? quota.take() : part;
    if (!has_one_prediction_) return;
    for (const Sequence stretch : timeline_->stretches()) {
      const std::vector<Sequence> runs = timeline_->usable_runs(stretch);
      if (runs.empty()) continue;
      part = parts_[timeline_->rows_of(runs.back()).back()];
      for (const std::uint32_t row : timeline_->rows_of(stretch)) parts_[row] = part;
    }
  }

  void draw_sequences() {
    constexpr std::size_t many_records = 10;
    const auto record_at = [&](std::size_t place) {
      return steps_.records[timeline_->order()[place]];
    };
    std::vector<Sequence> units;
    append_runs(
        {0, rows_.size()},
        [&](std::size_t a, std::size_t b) { return record_at(a) == record_at(b); }, units);
    if (units.size() < many_records) units = timeline_->stretches();
    std::vector<std::uint32_t> classes;
    std::vector<Sequence> scored_units;
    for (const Sequence unit : units) {
      const auto rows = timeline_->rows_of(unit);
      const auto scored = std::ranges::find_if(rows, [&](auto row) { return is_scored(row); });
      if (scored == rows.end()) continue;
      scored_units.push_back(unit);
      classes.push_back(has_one_prediction_ ? classes_[*scored] : 0);
    }
    const std::vector<Part> drawn = draw(classes);
    for (std::size_t i = 0; i < drawn.size(); ++i) {
      for (const std::uint32_t row : timeline_->rows_of(scored_units[i])) parts_[row] = drawn[i];
    }
  }

  const DataSettings& settings_;
  bool has_one_prediction_;
  std::vector<std::size_t> rows_;  ///< In the table
  std::vector<bool> has_target_;
  std::vector<std::uint32_t> classes_;
  std::vector<std::string> labels_;
  Steps steps_;
  std::optional<Timeline> timeline_;
  std::vector<Part> parts_;
};

}  // namespace

std::vector<Part> format1_parts(const Table& table, const Job& job) {
  std::vector<Part> parts = parts_by_source(table);
  if (job.data.validation->fraction + job.data.test->fraction > 0)
    Format1Split(table, job).write(parts);
  return parts;
}

void warn_of_format1_leaks(const Table& table, std::span<const Part> parts, const Job& job,
                           bool has_time, Diagnostics& diagnostics) {
  const std::vector<std::uint32_t> originals = find_originals(table, Presence::automatic);
  bool parts_copies = false;
  for (std::size_t row = 0; row < originals.size(); ++row)
    parts_copies |= parts[row] != parts[originals[row]];
  const bool is_random = *job.data.split == SplitRule::random && !job.data.split.given();
  const char* leak = parts_copies                                 ? "parts copies of a row"
                     : is_random && has_time                      ? "ignores the rows' time"
                     : is_random && !table.roles.sequence.empty() ? "parts the rows of a sequence"
                                                                  : nullptr;
  if (leak == nullptr) return;
  diagnostics.warnings.push_back(fmt::format(
      "the run keeps its split of format 1, which {}, so its scores may flatter. A new run has the "
      "corrected rule",
      leak));
}

bool is_format1_input(const FileColumn& column, bool has_header) {
  return (column.is_named || !has_header) &&
         (!column.is_nearly_empty || column.kind == CellKind::text);
}

}  // namespace nnrun
