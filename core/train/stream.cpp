#include "train/stream.hpp"

#include "base/error.hpp"
#include "base/float_environment.hpp"
#include "train/predictor.hpp"

namespace nnrun {

Stream::Stream(const Model& model, const PredictOptions& options, Device device, Observer& observer,
               bool takes_all_measured)
    : device_(std::move(device)),
      observer_(observer),
      predictor_(std::make_unique<Predictor>(model, options, device_, observer, Arrival::live)) {
  for (auto [own_schema, how] : predictor_->readings()) {
    if (own_schema.forecast) {
      throw InputError(
          "a forecast fills the holes of a whole window, so it can't take a stream or single "
          "steps; give it the latest rows as a table");
    }
    if (!how.reach) {
      throw InputError(
          "the model's convolutions have padding = \"same\" along the steps, so they look ahead, "
          "and can't take a stream. Give it a file, or train with padding = \"causal\" or with "
          "model.delays");
    }
    if (takes_all_measured) how.measured_steps = SIZE_MAX;
    queries_.emplace_back(own_schema, how, diagnostics_);
  }
}

Stream::~Stream() = default;

const Schema& Stream::schema() const { return predictor_->readings().front().schema; }

const std::vector<std::string>& Stream::kept_columns() const {
  const auto& [own_schema, how] = predictor_->readings().front();
  return how.keep;
}

void Stream::follow(RowReader& reader, const Renames& renames, DateOrder date_order) {
  for (LiveQuery& query : queries_) query.follow(reader, renames, date_order);
}

void Stream::add_row() {
  const DefaultFloatEnvironment environment;
  for (LiveQuery& query : queries_) query.add_row();
}

void Stream::add_step(std::span<const double> inputs, std::span<const double> measured) {
  const DefaultFloatEnvironment environment;
  for (LiveQuery& query : queries_) query.add_step(inputs, measured);
}

Prediction Stream::next(bool is_last) {
  const DefaultFloatEnvironment environment;
  const auto claim = device_.claim();
  const auto take_reading = [&](size_t reading) {
    if (is_last) queries_[reading].end();
    return queries_[reading].take();
  };
  Prediction piece = predictor_->next(take_reading, is_last);
  Remarks(observer_).pass_on(std::exchange(diagnostics_, {}));
  return piece;
}

}  // namespace nnrun
