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

class Changes {
 public:
  void add(double change) {
    if (!std::isnan(largest_) && !(std::abs(change) <= largest_)) largest_ = std::abs(change);
    squares_ += change * change;
    ++count_;
  }

  std::string text() const {
    return fmt::format("by at most {:.2g} (rms {:.2g})", largest_, std::sqrt(squares_ / count_));
  }

 private:
  double largest_ = 0, squares_ = 0, count_ = 0;
};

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

std::vector<std::string> downcast_costs(const Query& query, const EnsemblePredictions& in_f64,
                                        const EnsemblePredictions& in_f32) {
  const Schema& schema = in_f64.schema;
  const bool has_classes = schema.task == Task::classification;
  const size_t width = schema.output_width();
  std::vector<Changes> changes(schema.targets.size());
  int64_t answers = 0, other_classes = 0;
  for (size_t row = 0; row < query.rows; ++row) {
    if (!query.answerable[row]) continue;
    ++answers;
    for (size_t output = 0; output < width; ++output) {
      changes[has_classes ? 0 : output].add(in_f32.answer(row, output) -
                                            in_f64.answer(row, output));
    }
    const auto class_in = [&](const EnsemblePredictions& all) {
      return likeliest_class(std::span(all.outputs).subspan(row * width, width));
    };
    if (has_classes && class_in(in_f32) != class_in(in_f64)) ++other_classes;
  }
  std::vector<std::string> lines;
  for (size_t target = 0; answers > 0 && target < changes.size(); ++target) {
    const std::string &name = schema.targets[target].name, text = changes[target].text();
    lines.push_back(
        has_classes
            ? fmt::format("f32 changes \"{}\" in {} of {}, and its probabilities {}", name,
                          other_classes, counted(answers, "answer"), text)
            : fmt::format("f32 changes \"{}\" {} in {}", name, text, counted(answers, "answer")));
  }
  return lines;
}

}  // namespace nnrun
