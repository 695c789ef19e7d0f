#include "search/calibration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace nnrun::search {
namespace {

using HeldOutRows = std::span<const HeldOut>;

/// Neighbouring predictions, and their mean absolute error.
struct ErrorBin {
  HeldOutRows rows;
  size_t group;
  double knot = 0, scale = 0;
};

/// More digits would only lengthen the model file.
double to_four_digits(double value) {
  const std::string text = fmt::format("{:.3e}", value);
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

/// Into at most `count` pieces of about one size. Equal predictions stay together.
std::vector<HeldOutRows> cut_up(HeldOutRows rows, size_t count) {
  const size_t usual = rows.size() / std::clamp<size_t>(count, 1, 5);
  std::vector<HeldOutRows> pieces;
  while (!rows.empty()) {
    size_t end = usual;
    while (end < rows.size() && rows[end].prediction == rows[end - 1].prediction) ++end;
    if (end + usual / 2 >= rows.size()) end = rows.size();
    pieces.push_back(rows.first(end));
    rows = rows.subspan(end);
  }
  return pieces;
}

/// Into pieces whose predictions are of one size, as far as a few rows in each allow.
std::vector<HeldOutRows> bands_of(HeldOutRows rows) {
  constexpr size_t fewest = 4;
  constexpr double widest_ratio = 4;
  std::vector<HeldOutRows> bands;
  while (!rows.empty()) {
    const auto belongs = [&](size_t place) {
      const double first = std::abs(rows[0].prediction), own = std::abs(rows[place].prediction);
      return std::max(first, own) <= widest_ratio * std::min(first, own) ||
             rows[place].prediction == rows[place - 1].prediction;
    };
    size_t end = fewest;
    while (end < rows.size() && belongs(end)) ++end;
    if (end + fewest > rows.size()) end = rows.size();
    bands.push_back(rows.first(end));
    rows = rows.subspan(end);
  }
  return bands;
}

ErrorBin bin_of(HeldOutRows rows, size_t group) {
  const double first = rows.front().prediction, count = static_cast<double>(rows.size());
  double distances = 0, errors = 0;
  for (const HeldOut& row : rows) {
    distances += row.prediction - first;
    errors += std::abs(row.measured - row.prediction);
  }
  return {rows, group, std::min(first + distances / count, rows.back().prediction),
          to_four_digits(errors / count)};
}

/// Errors that grow toward one end go on growing beyond it, up to a far knot without rows.
void extend_trend(std::vector<ErrorBin>& bins) {
  constexpr double far = 1024;
  const bool rises = bins.back().scale > bins.front().scale;
  const ErrorBin &wide = rises ? bins.back() : bins.front(),
                 &narrow = rises ? bins.front() : bins.back();
  if (wide.scale == narrow.scale) return;
  const ErrorBin last{{},
                      wide.group,
                      wide.knot + far * (wide.knot - narrow.knot),
                      to_four_digits(wide.scale + far * (wide.scale - narrow.scale))};
  bins.insert(rises ? bins.end() : bins.begin(), last);
}

/// Over the scale as it would be without this row, since no new row has a say in it either. Only
/// its pull on one scale against the others counts: a factor that all share cancels out.
double scaled_error(std::span<const ErrorBin> bins, size_t place, const HeldOut& row, size_t rows) {
  const double error = row.measured - row.prediction;
  if (error == 0) return 0;
  const ErrorBin& own = bins[place];
  const size_t next = row.prediction < own.knot ? place - 1 : place + 1;
  const ErrorBin& other = next < bins.size() ? bins[next] : own;
  const double share = &other == &own ? 1 : (other.knot - row.prediction) / (other.knot - own.knot);
  const double scale = share * own.scale + (1 - share) * other.scale;
  const double pull = (std::abs(error) - own.scale) *
                      (1 / static_cast<double>(own.rows.size()) - 1 / static_cast<double>(rows));
  return error / std::max(scale - share * pull, scale / 2);
}

}  // namespace

Calibration calibrate(std::vector<HeldOut> rows, bool mixes_sizes) {
  // The errors' shape may change with the prediction too, but takes more rows to tell.
  constexpr size_t rows_in_a_group = 400;
  const auto is_tame = [](double value) { return std::abs(value) < 1e200; };
  const auto is_sound = [&](HeldOut it) { return is_tame(it.prediction) && is_tame(it.measured); };
  if (std::ssize(rows) < ErrorGroup::fewest_rows || !std::ranges::all_of(rows, is_sound)) return {};
  std::ranges::sort(rows, std::less());

  std::vector<ErrorBin> bins;
  size_t groups = 0;
  for (const HeldOutRows group : cut_up(rows, rows.size() / rows_in_a_group)) {
    for (const HeldOutRows band : mixes_sizes ? bands_of(group) : std::vector{group}) {
      const auto count = static_cast<size_t>(std::sqrt(static_cast<double>(band.size())) / 3);
      for (const HeldOutRows some : cut_up(band, count)) bins.push_back(bin_of(some, groups));
    }
    ++groups;
  }
  extend_trend(bins);

  Calibration calibration(groups);
  for (size_t place = 0; const ErrorBin& bin : bins) {
    ErrorGroup& group = calibration[bin.group];
    group.knots.push_back(bin.knot);
    group.scales.push_back(bin.scale);
    for (const HeldOut& row : bin.rows)
      group.quantiles.push_back(scaled_error(bins, place, row, rows.size()));
    ++place;
  }
  for (ErrorGroup& group : calibration) {
    std::vector<double> errors = std::exchange(group.quantiles, {});
    if (!std::ranges::all_of(errors, is_tame)) return {};
    std::ranges::sort(errors);
    group.rows = std::ssize(errors);
    for (const int64_t rank : kept_ranks(group.rows))
      group.quantiles.push_back(to_four_digits(errors[rank - 1]));
  }
  return calibration;
}

}  // namespace nnrun::search
