#include "data/forecast/series.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "base/memory.hpp"
#include "data/encoder.hpp"
#include "data/forecast/rule.hpp"
#include "data/tally.hpp"

namespace nnrun {
namespace {

using Rows = std::vector<std::uint32_t>;

class RecordJoiner {
 public:
  RecordJoiner(const Table& table, const TimeGrid& grid)
      : table_(table), grid_(grid), targets_(table.targets.store()) {}

  void add(std::span<const std::uint32_t> all) {
    Rows rows;
    std::ranges::copy_if(all, std::back_inserter(rows),
                         [&](std::uint32_t row) -> bool { return table_.steps.usable[row]; });
    if (rows.empty()) return;
    const Steps& steps = table_.steps;
    const std::uint32_t name =
        steps.record_names.empty() ? 0 : steps.record_names[steps.records[rows.front()]];
    if (const auto earlier = latest_.find(name); earlier != latest_.end()) {
      Rows& chain = chains[earlier->second];
      if (steps.times.empty() ? append(chain, rows) : merge(chain, rows)) return;
    }
    latest_[name] = chains.size();
    chains.push_back(std::move(rows));
  }

  std::vector<Rows> chains;
  Tally rivals;  ///< Records that have other values for the times of a namesake

 private:
  /// Of the times that two records share.
  struct Overlap {
    std::size_t shared = 0, alike = 0;
    Tally unlike;
  };

  /// False unless the record goes on in the file where the chain ends.
  bool append(Rows& chain, const Rows& rows) const {
    const RowPlaces& places = table_.places;
    const Origin& origin = places.origin_of(rows.front());
    const bool goes_on =
        origin.steps == 0 && origin.file == places.origin_of(chain.back()).file &&
        places.number_in_file(rows.front()) == places.number_in_file(chain.back()) + 1;
    if (goes_on) chain.insert(chain.end(), rows.begin(), rows.end());
    return goes_on;
  }

  /// By time, whichever comes first. False if the record is another series.
  bool merge(Rows& chain, const Rows& rows) {
    const std::vector<double>& times = table_.steps.times;
    if (std::isnan(times[chain.front()]) || std::isnan(times[rows.front()])) return false;
    std::size_t kept = chain.size();
    while (kept > 0 && !(times[chain[kept - 1]] < times[rows.front()])) --kept;
    Rows merged;
    Overlap overlap;
    std::size_t next = kept;
    for (const std::uint32_t row : rows) {
      const double time = times[row];
      while (next < chain.size() && !std::isnan(time) && !(times[chain[next]] >= time))
        merged.push_back(chain[next++]);
      if (next < chain.size() && times[chain[next]] == time) {
        merged.push_back(fuller_of(chain[next++], row, overlap));
        continue;
      }
      // Where the chain has no hole for it, the record keeps to other times.
      if (next > 0 && next < chain.size() && !std::isnan(time) &&
          grid_.steps_between(times[chain[next - 1]], times[chain[next]]) < 2)
        return keep_apart(rows);
      merged.push_back(row);
    }
    if (overlap.unlike) {
      const bool are_unrelated = overlap.unlike.count() > overlap.alike &&
                                 2 * overlap.shared > std::min(chain.size(), rows.size());
      if (are_unrelated || rivals) return keep_apart(rows);
      throw InputError(
          "{}. If those are revisions, remove the old rows; if the files hold different series, "
          "tell them apart in data.sequence",
          overlap.unlike.describe("time", "with two different values"));
    }
    std::ranges::copy(std::span(chain).subspan(next), std::back_inserter(merged));
    chain.resize(kept);
    chain.insert(chain.end(), merged.begin(), merged.end());
    return true;
  }

  bool keep_apart(const Rows& rows) {
    rivals.add([&] { return table_.places(rows.front()); });
    return false;
  }

  /// One file may fill in what another has left empty.
  std::uint32_t fuller_of(std::uint32_t row, std::uint32_t later, Overlap& overlap) {
    const std::span<const double> read = targets_.read(row);
    const std::vector<double> values(read.begin(), read.end());
    const std::span<const double> others = targets_.read(later);
    const auto is_within = [](double a, double b) { return a == b || std::isnan(a); };
    const bool later_has_all = std::ranges::equal(values, others, is_within);
    ++overlap.shared;
    if (!later_has_all && !std::ranges::equal(others, values, is_within)) {
      overlap.unlike.add([&] { return table_.places(row) + " and " + table_.places(later); });
    } else if (std::ranges::any_of(values, [](double it) { return std::abs(it) > 0; })) {
      ++overlap.alike;  // Unrelated series have zeros in common.
    }
    return later_has_all ? later : row;
  }

  const Table& table_;
  const TimeGrid& grid_;
  RowStore::Cursor targets_;
  std::map<std::uint32_t, std::size_t> latest_;  ///< Each name's chain
};

/// A row without a time takes the next step, unless a later row has that step's time.
void add_timed_steps(const Rows& chain, const Table& table, const TimeGrid& grid, SeriesSet& set,
                     Tally& misfits) {
  // No window reaches across more, so a longer hole needs no more steps.
  constexpr double longest_step = ForecastRule::most_steps + 1;
  double last_time = NAN;
  std::size_t last_step = 0;
  for (const std::uint32_t row : chain) {
    const double time = table.steps.times[row];
    std::size_t step = set.rows.size();
    if (!std::isnan(time) && !std::isnan(last_time)) {
      const double steps = std::min(grid.steps_between(last_time, time), longest_step);
      if (!(steps >= 1)) {
        misfits.add([&] { return table.places(row); });
        continue;
      }
      step = last_step + static_cast<std::size_t>(steps);
    }
    if (step >= set.rows.capacity()) require_memory(64 * step * (set.width + 1));
    set.rows.resize(step, SeriesSet::no_row);
    set.rows.push_back(row);
    set.times.resize(std::min(set.times.size(), step));
    while (set.times.size() <= step)
      set.times.push_back(grid.after(last_time, set.times.size() - last_step));
    if (std::isnan(time)) continue;
    set.times.back() = last_time = time;
    last_step = step;
  }
}

}  // namespace

std::vector<double> SeriesSet::values(Sequence steps, std::size_t column,
                                      std::span<const Limits> limits) const {
  const Limits own = limits.empty() ? Limits{} : limits[column];
  std::vector<double> all(steps.length);
  for (std::size_t step = steps.first; double& value : all)
    value = own.clip(target(step++, column));
  return all;
}

bool SeriesSet::is_measured(std::size_t step) const {
  return !std::ranges::all_of(std::span(targets).subspan(step * width, width),
                              [](double it) { return std::isnan(it); });
}

SeriesSet lay_out_series(const Table& table, const Timeline& timeline, const TimeGrid& grid,
                         Diagnostics& diagnostics) {
  RecordJoiner joiner(table, grid);
  for (const Sequence record : timeline.stretches()) joiner.add(timeline.rows_of(record));
  SeriesSet set{.grid = grid, .width = table.targets.columns().size()};
  Tally misfits;
  for (const Rows& chain : joiner.chains) {
    const std::size_t first = set.rows.size();
    table.steps.times.empty() ? void(std::ranges::copy(chain, std::back_inserter(set.rows)))
                              : add_timed_steps(chain, table, grid, set, misfits);
    set.series.push_back({first, set.rows.size() - first});
  }
  if (misfits) {
    diagnostics.warnings.push_back(misfits.describe("row", "left out, between two steps") +
                                   "; data.resample would take them in");
  }
  if (joiner.rivals) {
    diagnostics.notes.push_back(joiner.rivals.describe(
        "record", "kept as a separate series, with other values for the same span of time"));
  }
  return set;
}

void take_targets(const Table& table, SeriesSet& set) {
  std::vector<std::uint32_t> steps(table.rows(), SeriesSet::no_row);
  for (std::uint32_t step = 0; step < set.rows.size(); ++step) {
    if (set.rows[step] != SeriesSet::no_row) steps[set.rows[step]] = step;
  }
  set.targets.assign(set.rows.size() * set.width, NAN);
  table.targets.store().for_each_row([&](std::size_t row, std::span<const double> values) {
    if (steps[row] != SeriesSet::no_row && (table.has_target.empty() || table.has_target[row]))
      std::ranges::copy(values, &set.targets[steps[row] * set.width]);
  });
}

void take_inputs(const Table& table, const Schema& files, SeriesSet& set, Diagnostics& diagnostics,
                 bool is_query) {
  const std::size_t width = files.stored_width();
  if (width == 0) return;
  require_memory(table.rows() * width * sizeof(double));
  set.inputs = Matrix(Precision::f64, table.rows(), width);
  InputEncoder encoder(files, table.inputs, table.places, is_query);
  std::vector<double> cells(width);
  table.inputs.store().for_each_row([&](std::size_t row, std::span<const double> values) {
    encoder.encode(row, values, set.inputs, row);
    for (std::size_t column = 0, cell = 0; const InputColumn& input : files.inputs) {
      const bool is_missing = std::isnan(values[column++]);
      for (const std::size_t end = cell + input.stored_width(); cell < end; ++cell)
        cells[cell] = is_missing ? NAN : set.inputs.at(row, cell);
    }
    set.inputs.set_row(row, cells);
  });
  encoder.warn_of_unknown_categories(diagnostics);
}

}  // namespace nnrun
