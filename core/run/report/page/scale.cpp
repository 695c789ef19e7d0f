#include "run/report/page/scale.hpp"

#include <fmt/format.h>

#include <chrono>

#include "run/report/page/markup.hpp"

namespace nnrun::page {

Scale::Scale(std::string title, Interval values, Kind kind, double margin)
    : title_(std::move(title)), kind_(kind) {
  if (kind == Kind::whole_numbers && values.span() == 0) values = {values.low - 1, values.high + 1};
  if (kind != Kind::logarithmic) values = values.opened();
  const Interval inner{position(values.low), position(values.high)};
  positions_ = {inner.low - margin * inner.span(), inner.high + margin * inner.span()};
}

double Scale::position(double value) const {
  return kind_ == Kind::logarithmic ? std::log10(std::max(value, 0.0)) : value;
}

double Scale::place(double value) const {
  return std::clamp(positions_.place(position(value)), -4.0, 5.0);
}

std::vector<Scale::Tick> Scale::ticks(int most) const {
  if (kind_ == Kind::logarithmic) return logarithmic_ticks(most);
  if (kind_ == Kind::dates) return date_ticks(most);
  double step = round_step(positions_.span() / most);
  if (kind_ == Kind::whole_numbers) step = std::max(step, 1.0);
  const double size = std::max(-positions_.low, positions_.high);
  const auto digits = static_cast<int>(std::floor(std::log10(size)) - std::floor(std::log10(step)));
  std::vector<Tick> ticks;
  for (int64_t index = std::llround(std::ceil(positions_.low / step));; ++index) {
    const double value = static_cast<double>(index) * step;
    if (value > positions_.high) return ticks;
    ticks.push_back({place(value), figure(value, std::max(digits, 0) + 1)});
  }
}

std::vector<Scale::Tick> Scale::logarithmic_ticks(int most) const {
  const auto stride = static_cast<int>(std::ceil(positions_.span() / most));
  const bool has_room = 3 * positions_.span() <= most + 1;
  std::vector<Tick> ticks;
  for (auto power = static_cast<int>(std::floor(positions_.low)); power <= positions_.high;
       ++power) {
    for (const double factor : {1, 2, 5}) {
      const double value = factor * std::pow(10.0, power), at = place(value);
      if (power % stride != 0 || (factor > 1 && !has_room) || at < 0 || at > 1) continue;
      ticks.push_back({at, figure(value, 1)});
    }
  }
  return ticks;
}

std::vector<Scale::Tick> Scale::date_ticks(int most) const {
  constexpr double minute = 60, hour = 3600, day = 86400;
  const double least = positions_.span() / most;
  double step = least <= 10 ? round_step(least) : day * round_step(least / day);
  for (const double round : {day, 12 * hour, 6 * hour, 3 * hour, hour, 30 * minute, 15 * minute,
                             5 * minute, 2 * minute, minute, 30.0}) {
    if (least > 10 && least <= round) step = round;
  }
  std::vector<Tick> ticks;
  for (int64_t index = std::llround(std::ceil(positions_.low / step));; ++index) {
    const double value = static_cast<double>(index) * step;
    if (value > positions_.high) return ticks;
    const int64_t milliseconds = std::llround(1000 * (value - day * std::floor(value / day)));
    std::string text =
        fmt::format("{:02}:{:02}", milliseconds / 3'600'000, milliseconds / 60'000 % 60);
    if (step < minute) text += fmt::format(":{:02}", milliseconds / 1000 % 60);
    if (step < 1) text += fmt::format(".{:03}", milliseconds % 1000);
    ticks.push_back({place(value), step >= day ? day_text(value) : std::move(text)});
  }
}

std::string day_text(double seconds) {
  const std::chrono::days days(std::llround(std::floor(seconds / 86400)));
  const std::chrono::year_month_day date(std::chrono::sys_days{days});
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

}  // namespace nnrun::page
