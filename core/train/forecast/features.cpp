#include "train/forecast/features.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace nnrun {
namespace {

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// The exponentially weighted mean, with this share for the newest value.
double smoothed(std::span<const double> values, double share) {
  double sum = 0, total = 0, weight = 1;
  for (size_t step = values.size(); step-- > 0 && weight > 1e-3; weight *= 1 - share) {
    sum += weight * values[step];
    total += weight;
  }
  return sum / total;
}

/// For each step, between the last block and the one so many before it.
double slope_over(std::span<const double> values, size_t block, size_t blocks_back) {
  if (blocks_back == 0) return 0;
  const auto earlier = values.last((blocks_back + 1) * block).first(block);
  return (mean_of(values.last(block)) - mean_of(earlier)) /
         static_cast<double>(blocks_back * block);
}

}  // namespace

WindowFeatures::WindowFeatures(const ForecastRule& rule, size_t target)
    : rule_(rule), target_(target) {
  size_t width = 0;
  for (const WindowColumn& it : rule.columns) width += it.cells() * it.column.stored_width();
  of(std::vector<double>(width));
}

void WindowFeatures::add(double prior, const auto& at_step) {
  for (size_t ahead = 1; ahead <= rule_.horizon; ++ahead) by_feature_.push_back(at_step(ahead));
  prior_.push_back(prior);
  stiffness_.push_back(prior == 0 ? 1 : 0.5);
}

void WindowFeatures::loosen(size_t count) {
  std::ranges::fill(std::span(stiffness_).last(count), 0.01);
}

void WindowFeatures::add_constant(double prior, double value) {
  add(prior, [=](size_t) { return value; });
}

/// A profile starts at the step after the origin.
void WindowFeatures::take_out_season(std::vector<double>& rest, double slope, size_t season,
                                     double trust) {
  const size_t size = rest.size(), cycles = size / season;
  const auto profile_of = [&](size_t count) {
    std::vector<double> profile(season);
    for (size_t first = size - count * season; first < size; first += season) {
      for (size_t phase = 0; phase < season; ++phase) profile[phase] += rest[first + phase];
    }
    for (size_t phase = 0; phase < season; ++phase)
      profile[phase] =
          profile[phase] / static_cast<double>(count) - slope * static_cast<double>(phase);
    const double mean = mean_of(profile);
    for (double& value : profile) value -= mean;
    return profile;
  };
  const std::vector<double> all = profile_of(cycles), latest = profile_of(1);
  const std::vector<double> recent = profile_of((cycles + 2) / 3);
  const auto at = [&](const std::vector<double>& it, size_t ahead) {
    return it[(ahead - 1) % season];
  };
  add(trust, [&](size_t ahead) { return at(all, ahead); });
  add(0, [&](size_t ahead) { return at(latest, ahead) - at(all, ahead); });
  add(0, [&](size_t ahead) { return at(recent, ahead) - at(all, ahead); });
  add(0, [&](size_t ahead) {
    return (at(all, ahead + season - 1) + at(all, ahead + 1)) / 2 - at(all, ahead);
  });
  // A second season that comes round only once is all that is left, levels included.
  if (cycles == 1 && season != rule_.seasons.front()) return;
  // With these a fit can put back into the levels a season that is only noise.
  add_constant(0, all.back());
  add_constant(0, smoothed(all, 0.25));
  for (size_t step = size, phase = 0; step-- > 0;) {
    phase = (phase == 0 ? season : phase) - 1;
    rest[step] -= all[phase];
  }
}

/// `trust` scales the prior weights.
void WindowFeatures::add_smoothed(std::span<const double> past, double trust) {
  const size_t size = past.size();
  // Blocks of whole seasons have none of them in their means.
  size_t block = std::max<size_t>(size / 4, 1), recent_block = std::max<size_t>(size / 16, 1);
  for (const size_t season : rule_.seasons) {
    if (season == rule_.seasons.front()) block = recent_block = season;
    if (2 * season <= size) block = season;
  }
  const double slope = slope_over(past, block, size / block - 1);
  const double recent_slope = slope_over(past, recent_block, size >= 2 * recent_block ? 1 : 0);
  add_constant(0, slope);
  add(trust / 3, [&](size_t ahead) { return slope * static_cast<double>(ahead); });
  add(0, [&](size_t ahead) { return (recent_slope - slope) * static_cast<double>(ahead); });

  std::vector<double> rest(past.begin(), past.end());
  for (const size_t season : rule_.seasons)
    take_out_season(rest, slope, season, season == rule_.seasons.front() ? trust : trust / 2);
  // Each level is given as its distance from the next smoother one, and they add up to the first.
  double level = rest.back(), weight = 0;
  for (const double share : {0.5, 0.25, 0.1, 0.03}) {
    const double smoother = smoothed(rest, share);
    add_constant(weight * trust, std::exchange(level, smoother) - smoother);
    weight = std::min(weight + 0.5, 1.0);
  }
  add_constant(trust, level - mean_of(rest));
  add_constant(trust, mean_of(rest));
  // A departure from the usual level fades, within a few steps or within many.
  const auto add_fading = [&](double departure, double kept) {
    add(0, [&](size_t) { return departure *= kept; });
    if (trust > 0) loosen(1);
  };
  add_fading(rest.back() - level, 0.5);
  add_fading(smoothed(rest, 0.3) - mean_of(rest), 0.9);
  for (size_t lag = 1; lag < std::min<size_t>(size, 4); ++lag)
    add_constant(0, rest[size - lag] - rest[size - lag - 1]);
}

/// The origin's hour, weekday or month, moved on to the step's.
void WindowFeatures::add_calendar(CalendarPart part, std::span<const double> ones) {
  constexpr std::array seconds{3600.0, 86400.0, 365.2425 / 12 * 86400};
  const double each = rule_.grid.usual_length() / seconds.at(static_cast<size_t>(part));
  const bool skips_days = part == CalendarPart::weekday &&
                          rule_.grid.kind == TimeGrid::Kind::times_of_week &&
                          rule_.grid.step == 86400;
  const size_t first = by_feature_.size();
  for (size_t category = 0; category < ones.size(); ++category) add_constant(0, 0);
  if (part == rule_.calendar.front()) loosen(ones.size());
  for (size_t from = 0; from < ones.size(); ++from) {
    for (size_t ahead = 1; ones[from] != 0 && ahead <= rule_.horizon; ++ahead) {
      // The 5th of January 1970 is a Monday.
      const size_t to =
          skips_days
              ? calendar_index(part, rule_.grid.after(static_cast<double>(4 + from) * 86400, ahead))
              : (from + std::llround(static_cast<double>(ahead) * each)) % ones.size();
      by_feature_[first + to * rule_.horizon + ahead - 1] += ones[from];
    }
  }
}

void WindowFeatures::add_column(const WindowColumn& column, std::span<const double> cells) {
  constexpr size_t most_smoothed_inputs = 2, steps_of_all_inputs = 16;
  if (column.kind == WindowColumn::Kind::calendar)
    return add_calendar(rule_.calendar[column.index], cells);
  if (column.kind == WindowColumn::Kind::target && column.index == target_)
    return add_smoothed(cells, 1);
  if (column.column.is_text()) {
    const size_t width = column.ahead > 0 && !column.column.is_ranked() ? column.column.width() : 0;
    for (size_t category = 0; category < width; ++category)
      add(0, [&](size_t ahead) { return cells[ahead * width + category]; });
    return;
  }
  const std::span past = cells.first(column.past);
  const size_t others = rule_.inputs.size() + rule_.targets.size() - 1;
  const size_t recent =
      std::clamp<size_t>(steps_of_all_inputs / others, 1, column.ahead > 0 ? 3 : 8);
  for (size_t lag = 0; lag < std::min(recent, column.past); ++lag) {
    add(0,
        [&](size_t ahead) { return cells[past.size() - 1 + std::min(ahead, column.ahead) - lag]; });
  }
  // The target's past has this input's effect in it, which the same features of the input cancel.
  if (column.ahead > 0 && column.past == rule_.history && smoothed_inputs_++ < most_smoothed_inputs)
    return add_smoothed(past, 0);
  add_constant(0, mean_of(past));
  if (column.ahead > 0) add_constant(0, past.back());
}

std::span<const double> WindowFeatures::of(std::span<const double> window) {
  // A fit costs their square for each step. The columns that are left out start with no weight.
  constexpr size_t many_features = 128;
  prior_.clear();
  stiffness_.clear();
  by_feature_.clear();
  smoothed_inputs_ = 0;
  add_constant(0, 1);
  loosen(1);
  add(0, [](size_t ahead) { return static_cast<double>(ahead - 1); });
  const auto rank_of = [&](const WindowColumn& it) {
    const bool is_own = it.kind == WindowColumn::Kind::target && it.index == target_;
    return is_own || it.kind == WindowColumn::Kind::calendar ? 0 : it.ahead > 0 ? 1 : 2;
  };
  for (const int rank : {0, 1, 2}) {
    for (size_t first = 0; const WindowColumn& it : rule_.columns) {
      const size_t width = it.cells() * it.column.stored_width();
      if (rank_of(it) == rank && (rank == 0 || size() < many_features))
        add_column(it, window.subspan(first, width));
      first += width;
    }
  }
  by_step_.resize(by_feature_.size());
  for (size_t feature = 0; feature < size(); ++feature) {
    for (size_t step = 0; step < rule_.horizon; ++step)
      by_step_[step * size() + feature] = by_feature_[feature * rule_.horizon + step];
  }
  return by_step_;
}

}  // namespace nnrun
