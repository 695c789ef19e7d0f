#include "train/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace nnrun {
namespace {

size_t first_prediction(const Timing& timing, const Sequence& sequence) {
  const size_t warm = sequence.first + timing.warmup;
  return timing.readout == Readout::step ? warm : std::max(warm, sequence.last());
}

}  // namespace

std::vector<bool> predicted_rows(const Network& network, size_t rows,
                                 std::span<const Sequence> sequences, int64_t from_step) {
  std::vector<bool> predicted(rows, sequences.empty());
  for (const Sequence& sequence : sequences) {
    const size_t first =
        std::max(first_prediction(network.timing(), sequence), sequence.first + from_step - 1);
    for (size_t row = first; row < sequence.end(); ++row) predicted[row] = true;
  }
  return predicted;
}

size_t likeliest_class(std::span<const double> probabilities) {
  return std::ranges::max_element(probabilities) - probabilities.begin();
}

bool are_finite(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

double far_beyond(const Matrix& targets) {
  double largest = 1;
  for (size_t row = 0; row < targets.rows(); ++row) {
    for (size_t column = 0; column < targets.columns(); ++column) {
      largest = std::fmax(largest, std::abs(targets.at(row, column)));
    }
  }
  return std::min(100 * largest, std::numeric_limits<double>::max());
}

std::string step_text(const Network& network, size_t step, size_t sequence) {
  return fmt::format("{}step {} of sequence {}",
                     network.timing().readout == Readout::step ? "" : "or before ", step + 1,
                     sequence);
}

std::optional<std::string> find_blow_up(const Network& network, const OutputBlock& block,
                                        double most) {
  if (!network.takes_sequences()) return std::nullopt;
  const auto is_sound = [&](double output) { return std::abs(output) <= most; };
  const size_t width = network.output_width();
  for (size_t number = block.sequences_before + 1; const Sequence& sequence : block.sequences) {
    for (size_t row = first_prediction(network.timing(), sequence); row < sequence.end(); ++row) {
      const auto outputs = block.values.subspan((row - block.rows_before) * width, width);
      if (std::ranges::all_of(outputs, is_sound)) continue;
      return step_text(network, row - sequence.first, number);
    }
    ++number;
  }
  return std::nullopt;
}

}  // namespace nnrun
