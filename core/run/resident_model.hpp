#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "data/settings.hpp"
#include "train/predict.hpp"

namespace nnrun {

/// A model that stays on its device between questions. For a few independent rows in memory it
/// keeps the weights and the programs there, so that they cost microseconds.
class ResidentModel : private Observer {
 public:
  /// The model outlives it.
  ResidentModel(const Model& model, Device device);
  ~ResidentModel() override;

  const Device& device() const { return device_; }
  /// As `nnrun::predict`, with the same bits.
  void predict(const Source& source, const TableSettings& table, const PredictOptions& options,
               Observer& observer, const std::function<void(Prediction)>& visit);

 private:
  class Kept;
  class MatrixRows;

  void note(std::string_view lines) override { asker_->note(lines); }
  void warn(std::string_view message) override { asker_->warn(message); }

  const Model& model_;
  Device device_;
  Observer* asker_ = nullptr;
  /// By the intervals' level, and by whether they give Jacobians.
  std::map<std::pair<std::optional<double>, bool>, std::unique_ptr<Kept>> kept_;
};

}  // namespace nnrun
