#include "train/downcast.hpp"

#include <cfloat>
#include <cmath>

#include "base/error.hpp"
#include "base/facts.hpp"
#include "train/outputs.hpp"

namespace nnrun {
namespace {

Matrix rounded_to_f32(const Matrix& wide) {
  Matrix narrow(Precision::f32, wide.rows(), wide.columns());
  std::vector<double> values(wide.columns());
  for (size_t row = 0; !wide.empty() && row < wide.rows(); ++row) {
    for (size_t column = 0; column < values.size(); ++column) {
      const double value = values[column] = wide.at(row, column);
      if (std::abs(value) > FLT_MAX) {
        throw InputError(
            "--precision=f32: the data has a number that scales to {}, which is too large", value);
      }
    }
    narrow.set_row(row, values);
  }
  return narrow;
}

}  // namespace

Ensemble downcast(Ensemble ensemble) {
  ensemble.type = Type::f32;
  for (std::vector<double>& weights : ensemble.members) {
    for (double& weight : weights) {
      if (std::abs(weight) > FLT_MAX) {
        throw InputError("--precision=f32: the model has a weight of {}, which is too large",
                         weight);
      }
      weight = static_cast<float>(weight);
    }
  }
  return ensemble;
}

Query downcast(Query query) {
  query.inputs = rounded_to_f32(query.inputs);
  query.targets = rounded_to_f32(query.targets);
  return query;
}

void DowncastCosts::Changes::add(double change) {
  if (!std::isnan(largest) && !(std::abs(change) <= largest)) largest = std::abs(change);
  squares += change * change;
  ++count;
}

void DowncastCosts::add(const Query& query, const EnsemblePredictions& in_f64,
                        const EnsemblePredictions& in_f32) {
  const Schema& schema = in_f64.schema;
  const bool has_classes = schema.task == Task::classification;
  const size_t width = schema.output_width();
  changes_.resize(schema.targets.size());
  for (size_t row = 0; row < query.rows; ++row) {
    if (!query.is_predicted[row]) continue;
    ++predictions_;
    for (size_t output = 0; output < width; ++output) {
      changes_[has_classes ? 0 : output].add(in_f32.prediction(row, output) -
                                             in_f64.prediction(row, output));
    }
    const auto class_in = [&](const EnsemblePredictions& all) {
      return likeliest_class(std::span(all.outputs).subspan(row * width, width));
    };
    if (has_classes && class_in(in_f32) != class_in(in_f64)) ++other_classes_;
  }
}

std::vector<std::string> DowncastCosts::lines(const Schema& schema) const {
  std::vector<std::string> lines;
  for (size_t target = 0; predictions_ > 0 && target < changes_.size(); ++target) {
    const auto [largest, squares, count] = changes_[target];
    const std::string& name = schema.targets[target].name;
    const std::string text =
        fmt::format("by at most {:.2g} (rms {:.2g})", largest, std::sqrt(squares / count));
    lines.push_back(schema.task == Task::classification
                        ? fmt::format("f32 changes \"{}\" in {} of {}, and its probabilities {}",
                                      name, other_classes_, counted(predictions_, "prediction"),
                                      text)
                        : fmt::format("f32 changes \"{}\" {} in {}", name, text,
                                      counted(predictions_, "prediction")));
  }
  return lines;
}

}  // namespace nnrun
