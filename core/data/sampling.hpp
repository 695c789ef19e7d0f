#pragma once

#include <span>

#include "data/steps.hpp"

namespace nnrun {

/// How a record's rows are spaced in time.
struct Sampling {
  enum class Kind { unknown, regular, working_days, uneven };
  Kind kind = Kind::unknown;
  double step = 0;     ///< The median
  double max_gap = 0;  ///< The longest step that is no gap
};

/// Of the first `rows`.
Sampling sampling_of(const Timeline& timeline, std::size_t rows);
/// From the steps between neighbouring `times`.
Sampling sampling_of(std::vector<double> steps, std::span<const double> times);

/// Whether the column has a few values that recur, each at most once at a time.
bool tells_series_apart(const TextColumn& key, std::span<const double> times);

/// Refuses the first of `files` whose rows aren't about `step` apart, since a tap or a state would
/// span another time there. `whose` step it is ends the message.
void require_step(double step, const Timeline& timeline, std::span<const Sequence> files,
                  const RowPlaces& places, std::string_view whose);
/// The same for the times between the rows of one file.
void require_step(double step, std::vector<double> lengths, std::string_view file,
                  std::string_view whose);

}  // namespace nnrun
