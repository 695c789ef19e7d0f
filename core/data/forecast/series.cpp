#include "data/forecast/series.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/memory.hpp"
#include "data/encoder.hpp"
#include "data/forecast/rule.hpp"
#include "data/tally.hpp"

namespace nnrun {
namespace {

using Rows = std::vector<std::uint32_t>;

class RecordJoiner {
 public:
  explicit RecordJoiner(const Table& table) : table_(table), targets_(table.targets.store()) {}

  void add(std::span<const std::uint32_t> all) {
    Rows rows;
    std::ranges::copy_if(all, std::back_inserter(rows),
                         [&](std::uint32_t row) -> bool { return table_.steps.usable[row]; });
    if (rows.empty()) return;
    const Steps& steps = table_.steps;
    const std::uint32_t name =
        steps.record_names.empty() ? 0 : steps.record_names[steps.records[rows.front()]];
    const auto earlier = latest_.find(name);
    if (earlier == latest_.end() || !carry_on(chains[earlier->second], rows)) {
      latest_[name] = chains.size();
      chains.push_back(std::move(rows));
    }
  }

  std::vector<Rows> chains;

 private:
  /// False unless the record goes on where the chain ends. Its first rows may repeat the chain's,
  /// and then take their places.
  bool carry_on(Rows& chain, const Rows& rows) {
    const RowPlaces& places = table_.places;
    const std::vector<double>& times = table_.steps.times;
    if (times.empty()) {
      const Origin& origin = places.origin_of(rows.front());
      const bool goes_on =
          origin.steps == 0 && origin.file == places.origin_of(chain.back()).file &&
          places.number_in_file(rows.front()) == places.number_in_file(chain.back()) + 1;
      if (goes_on) chain.insert(chain.end(), rows.begin(), rows.end());
      return goes_on;
    }
    const double end = times[chain.back()];
    if (std::isnan(end) || std::isnan(times[rows.front()])) return false;
    std::vector<std::pair<Rows::iterator, std::uint32_t>> twins;
    std::size_t count = 0;
    for (auto twin = chain.begin(); count < rows.size() && !(times[rows[count]] > end); ++count) {
      const double time = times[rows[count]];
      if (std::isnan(time)) continue;
      twin = std::find_if(twin, chain.end(), [&](std::uint32_t it) { return times[it] >= time; });
      if (times[*twin] != time || !agree(*twin, rows[count])) return false;
      twins.emplace_back(twin, rows[count]);
    }
    for (const auto& [twin, row] : twins) *twin = row;
    std::ranges::copy(std::span(rows).subspan(count), std::back_inserter(chain));
    return true;
  }

  /// A later file may fill in what an earlier one has left empty.
  bool agree(std::size_t row, std::size_t other) {
    const std::span<const double> read = targets_.read(row);
    const std::vector<double> values(read.begin(), read.end());
    return std::ranges::equal(values, targets_.read(other),
                              [](double a, double b) { return a == b || std::isnan(a); });
  }

  const Table& table_;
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

bool SeriesSet::is_measured(std::size_t step) const {
  return !std::ranges::all_of(std::span(targets).subspan(step * width, width),
                              [](double it) { return std::isnan(it); });
}

SeriesSet lay_out_series(const Table& table, const Timeline& timeline, const TimeGrid& grid,
                         Diagnostics& diagnostics) {
  RecordJoiner joiner(table);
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

void take_inputs(const Table& table, const Schema& files, SeriesSet& set,
                 Diagnostics& diagnostics) {
  const std::size_t width = files.stored_width();
  if (width == 0) return;
  require_memory(table.rows() * width * sizeof(double));
  set.inputs = Matrix(Precision::f64, table.rows(), width);
  InputEncoder encoder(files, table.inputs, table.places);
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
