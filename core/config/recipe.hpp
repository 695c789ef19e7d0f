#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/division.hpp"
#include "config/job.hpp"

// The pieces that a search's candidates are written in.
namespace nnrun::recipe {

/// `recipe` with these changes.
inline KeyValues operator|(KeyValues recipe, const KeyValues& changes) {
  for (const auto& [key, value] : changes) recipe[key] = value;
  return recipe;
}

KeyValues key(const char* name, const auto& value) { return {{name, fmt::format("{}", value)}}; }
inline KeyValues dropout(double share) { return key("model.dropout", share); }
inline KeyValues layers(int64_t depth, int64_t width) {
  return key("model.hidden", fmt::format("[{}]", fmt::join(std::vector(depth, width), ", ")));
}

/// The rows that a network sees grow with the root of those that there are, times `share`.
inline KeyValues length(int64_t rows, double share) {
  const double root = std::sqrt(static_cast<double>(rows));
  const int64_t epochs = std::llround(share * std::clamp(6400 / root, 4.0, 300.0));
  const int64_t wanted =
      rows > 400'000 ? 1024 : std::clamp<int64_t>(std::llround(3 * root), 32, 256);
  // A last batch of a few rows would make a step of noise.
  const int64_t batch = divide_up(divide_up(rows + 1, divide_up(rows, wanted)), 8) * 8;
  return key("train.epochs", epochs) | key("train.batch", batch);
}

}  // namespace nnrun::recipe
