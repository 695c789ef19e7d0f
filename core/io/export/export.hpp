#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "base/facts.hpp"
#include "train/model.hpp"
#include "train/observer.hpp"

namespace nnrun {

struct ExportOptions {
  bool downcasts = false;          ///< Round f64 networks to f32, and say what that costs
  bool in_double = false;          ///< Take and give f64, even for f32 networks
  std::optional<double> interval;  ///< The level of intervals to give too
};

/// Writes NAME.c with NAME.h, NAME.m or NAME.onnx, and describes what it wrote.
std::vector<Fact> export_model(const Model& model, const std::filesystem::path& file,
                               ExportOptions options, Observer& observer);

}  // namespace nnrun
