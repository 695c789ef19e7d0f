#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "config/job.hpp"
#include "train/model.hpp"

// `model.start_from`, which trains a stored model further, and `train.freeze`.
namespace nnrun {

struct StoredModel {
  Model model;
  DataFile file;
};
/// From a model file, or from the run folder that holds one.
using ModelReader = std::function<StoredModel(const std::filesystem::path&)>;

/// Gives the job the keys that the model settles, and refuses those that contradict it. Returns the
/// ensemble that each target starts from, or one for all.
std::vector<std::shared_ptr<const Ensemble>> start_from_model(Job& job, const ModelReader& read);

/// Whether keys describe the network's layers. With a start model, they must describe its own.
bool describes_layers(const Job& job);

/// Marks the layers of `train.freeze`.
Network with_frozen_layers(const Network& network, const Setting<std::vector<std::string>>& freeze);

}  // namespace nnrun
