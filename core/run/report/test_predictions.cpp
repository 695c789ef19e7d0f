#include "run/report/test_predictions.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <ranges>
#include <set>

#include "base/sha256.hpp"
#include "data/forecast/windows.hpp"
#include "run/report/csv_text.hpp"

namespace nnrun {
namespace {

/// A file's number, and a row in it.
using Place = std::pair<size_t, size_t>;

struct PlacedRow {
  Place place;
  size_t line;  ///< In its split
};

/// The row and the output that a line has for a target.
std::pair<size_t, size_t> cell_of_line(const Schema& schema, size_t line, size_t target) {
  const size_t horizon = schema.horizon();
  return {line / horizon, target * horizon + line % horizon};
}

double measured_in_line(const Scoring& scoring, size_t line, size_t target) {
  const auto [row, output] = cell_of_line(scoring.schema, line, target);
  return scoring.is_scored[row] ? scoring.measured(row, output) : std::nan("");
}

/// Numbers the files as they first appear.
class FileNumbers {
 public:
  size_t number_of(const std::string& name) {
    const auto [entry, is_new] = numbers_.try_emplace(name, names_.size());
    if (is_new) names_.push_back(name);
    return entry->second;
  }
  const std::string& name_of(size_t number) const { return names_[number]; }

 private:
  std::map<std::string, size_t> numbers_;
  std::vector<std::string> names_;
};

/// The last comes first, so that they are taken from the back.
std::vector<PlacedRow> scored_rows(const TestPredictions& ensemble, FileNumbers& files) {
  std::vector<PlacedRow> rows;
  rows.reserve(ensemble.scoring.split.rows);
  const Scoring& scoring = ensemble.scoring;
  const auto targets = std::views::iota(size_t{0}, scoring.schema.file_targets().size());
  for (size_t line = 0; line < scoring.split.rows * scoring.schema.horizon(); ++line) {
    const auto is_empty = [&](size_t it) {
      return std::isnan(measured_in_line(scoring, line, it));
    };
    if (std::ranges::all_of(targets, is_empty)) continue;
    const RowOrigin origin = ensemble.origin_of(line);
    rows.push_back({{files.number_of(origin.file), origin.row}, line});
  }
  std::ranges::sort(rows, std::greater(),
                    [](const auto& it) { return std::pair(it.place, it.line); });
  return rows;
}

/// Targets keep their names, and another column whose name is taken gets a `_` at its end.
void add_header(CsvText& csv, std::span<const TestPredictions> ensembles, bool names_files) {
  std::vector<std::string> targets;
  for (const TestPredictions& ensemble : ensembles) {
    for (const TargetColumn& it : ensemble.scoring.schema.file_targets())
      targets.push_back(it.name);
  }
  std::set<std::string> taken(targets.begin(), targets.end());
  const auto add_own = [&](std::string name) {
    while (!taken.insert(name).second) name += '_';
    csv.add_text(name);
  };
  add_own("row");
  if (names_files) add_own("file");
  if (ensembles.front().scoring.schema.forecast) add_own("steps_ahead");
  for (const std::string& target : targets) {
    csv.add_text(target);
    add_own(target + "_measured");
  }
  csv.end_row();
}

/// Without a line they are empty.
void add_cells(CsvText& csv, const TestPredictions& ensemble, std::optional<size_t> line) {
  const Scoring& scoring = ensemble.scoring;
  const bool has_classes = scoring.schema.task == Task::classification;
  const auto add = [&](double value, bool is_empty) {
    if (is_empty) return csv.add_text("");
    has_classes ? csv.add_text(scoring.label_of(static_cast<size_t>(value)))
                : csv.add_number(value);
  };
  const size_t width = scoring.schema.targets.size();
  if (scoring.schema.forecast) csv.add_text(std::to_string(*line % scoring.schema.horizon() + 1));
  for (size_t target = 0; target < scoring.schema.file_targets().size(); ++target) {
    const auto [row, output] = cell_of_line(scoring.schema, line.value_or(0), target);
    const double predicted = line ? ensemble.values[row * width + output] : std::nan("");
    double measured = line ? scoring.measured(row, output) : std::nan("");
    bool is_predicted = line.has_value();
    if (const ForecastRule* rule = scoring.schema.forecast.get()) {
      const ForecastOrigins& origins = *scoring.split.origins;
      is_predicted = has_history(*rule, *origins.set, origins.list[row], target);
      measured = origins.measured(row, target, output % rule->horizon + 1);
    }
    add(predicted, !is_predicted || (has_classes && std::isnan(predicted)));
    add(measured, std::isnan(measured));
  }
}

std::optional<Place> next_place(std::span<const std::vector<PlacedRow>> rows_left) {
  std::optional<Place> least;
  for (const std::vector<PlacedRow>& rows : rows_left) {
    if (!rows.empty() && (!least || rows.back().place < *least)) least = rows.back().place;
  }
  return least;
}

}  // namespace

std::string digest_of(std::span<const TestPredictions> ensembles) {
  Sha256 all;
  FileNumbers files;
  bool has_rows = false;
  for (const TestPredictions& ensemble : ensembles) {
    const Scoring& scoring = ensemble.scoring;
    const std::vector<PlacedRow> rows = scored_rows(ensemble, files);
    has_rows = has_rows || !rows.empty();
    for (size_t target = 0; target < scoring.schema.file_targets().size(); ++target) {
      std::vector<double> cells;
      for (const auto& [place, line] : rows) {
        const double measured = measured_in_line(scoring, line, target);
        if (std::isnan(measured)) continue;
        cells.push_back(static_cast<double>(place.second));
        scoring.schema.labels.empty()
            ? cells.push_back(measured)
            : void(all.add(scoring.label_of(static_cast<size_t>(measured))));
      }
      all.add(std::as_bytes(std::span(cells)));
    }
  }
  return has_rows ? all.finish() : "";
}

void write_test_predictions(std::span<const TestPredictions> ensembles, bool has_several_files,
                            const std::function<void(std::string_view)>& write) {
  constexpr size_t piece_size = 1 << 16;
  FileNumbers files;
  std::vector<std::vector<PlacedRow>> rows_left;
  for (const TestPredictions& it : ensembles) rows_left.push_back(scored_rows(it, files));
  CsvText csv;
  add_header(csv, ensembles, has_several_files);
  while (const std::optional<Place> place = next_place(rows_left)) {
    csv.add_text(std::to_string(place->second));
    if (has_several_files) csv.add_text(files.name_of(place->first));
    for (size_t index = 0; std::vector<PlacedRow> & rows : rows_left) {
      const bool has_it = !rows.empty() && rows.back().place == *place;
      add_cells(csv, ensembles[index++], has_it ? std::optional(rows.back().line) : std::nullopt);
      if (has_it) rows.pop_back();
    }
    csv.end_row();
    if (csv.size() >= piece_size) write(csv.take());
  }
  write(csv.take());
}

}  // namespace nnrun
