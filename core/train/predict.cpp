#include "train/predict.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/float_environment.hpp"
#include "train/predictor.hpp"

namespace nnrun {
namespace {

/// The most rows that keep the numbers on the host, and those in all networks, within bounds.
int64_t rows_in_a_piece(const Model& model, const PredictOptions& options) {
  constexpr int64_t for_a_row = 16, for_an_output = 8;
  int64_t on_host = for_a_row, in_layers = 1;
  for (const Ensemble& ensemble : model.ensembles) {
    const size_t derivatives =
        options.jacobian ? TapColumns(ensemble).for_rows(1).values.size() : 0;
    on_host += static_cast<int64_t>(ensemble.schema.stored_width() + derivatives) +
               for_an_output * ensemble.network.output_width();
    in_layers += layer_values(ensemble.network);
  }
  // Whole sequences run side by side, so a piece should have many. Their chunks bound the rest.
  if (model.ensembles.front().schema.sequences) return std::max<int64_t>((1 << 23) / on_host, 32);
  return std::max<int64_t>(std::min((1 << 21) / on_host, (1 << 24) / in_layers), 32);
}

}  // namespace

void Remarks::pass_on(const Diagnostics& diagnostics) {
  for (const std::string& note : diagnostics.notes) {
    if (said_.insert(note).second) observer_.note(note + "\n");
  }
  for (const std::string& warning : diagnostics.warnings) {
    if (said_.insert(warning).second) observer_.warn(warning);
  }
}

void predict(const Model& model, const QueryLoader& load, const PredictOptions& options,
             const Device& device, Observer& observer,
             const std::function<void(Prediction)>& visit) {
  const DefaultFloatEnvironment environment;
  const auto claim = device.claim();
  Predictor predictor(model, options, device, observer, Arrival::in_pieces);
  SpillFile spill;
  Remarks remarks(observer);
  std::vector<QueryRows> readings;
  for (auto [schema, how] : predictor.readings()) {
    how.spill = &spill;
    remarks.pass_on(readings.emplace_back(load(schema, how)).diagnostics);
    if (readings.back().count != readings.front().count)
      throw InputError("the data changed while it was read for each target");
  }
  const size_t count = readings.front().count;
  size_t size = std::max<size_t>(count, 1);
  if (std::ranges::all_of(readings, &QueryRows::is_divisible))
    size = equal_share(static_cast<int64_t>(size), rows_in_a_piece(model, options));
  const auto take = [&](size_t first, size_t reading) {
    return readings[reading].take({first, std::min(size, count - first)});
  };
  // A later piece may have a number that is too large.
  for (size_t first = size; options.downcasts && first < count; first += size) {
    for (size_t reading = 0; reading < readings.size(); ++reading) downcast(take(first, reading));
  }
  for (size_t first = 0; first == 0 || first < count; first += size)
    visit(predictor.next(std::bind_front(take, first), first + size >= count));
}

}  // namespace nnrun
