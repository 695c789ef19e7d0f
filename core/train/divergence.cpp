#include "train/divergence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "train/outputs.hpp"
#include "train/programs/arrays.hpp"

namespace nnrun {
namespace {

/// A loss can explode and still be finite.
bool is_exploded(const Spec& spec, double loss) {
  const double far = far_beyond(spec.data->train.targets);
  return !std::isfinite(loss) || loss > far * far;
}

}  // namespace

std::string divergence_text(int64_t epoch, std::string_view what) {
  return fmt::format("in epoch {}: {} not finite", epoch, what);
}

std::string find_late_divergence(const Spec& spec, const MemberState& state) {
  const History& history = state.history;
  // An epoch's last step can ruin the weights after its loss was taken.
  for (const auto& [name, array] : state.arrays) {
    if (are_finite(array.values) || name == array::best_weights) continue;
    return divergence_text(history.epochs(), "a value in " + name + " is");
  }
  const std::optional<EpochRecord> kept = state.kept();
  if (!kept || kept->train_loss <= history.records().front().train_loss) return "";
  if (!is_exploded(spec, kept->train_loss)) return "";
  return fmt::format("by epoch {}: the training loss has grown to {:.3g}", history.best_epoch(),
                     kept->train_loss);
}

bool is_sound_epoch(const Spec& spec, double kept_loss, double untrained_loss) {
  return !is_exploded(spec, kept_loss) &&
         (kept_loss < untrained_loss || std::isnan(untrained_loss));
}

std::vector<size_t> fit_for_a_mean(std::vector<size_t> members,
                                   std::span<const MemberState> states) {
  const auto loss_of = [&](size_t it) { return states[it].kept().value_or(EpochRecord{}).loss(); };
  double lowest = INFINITY, highest_healthy = 0;
  for (const size_t member : members) {
    lowest = std::min(lowest, loss_of(member));
    if (states[member].divergence.empty()) {
      highest_healthy = std::max(highest_healthy, loss_of(member));
    }
  }
  std::erase_if(members,
                [&](size_t it) { return loss_of(it) > std::max(highest_healthy, 2 * lowest); });
  return members;
}

std::string divergence_hint(const Spec& spec) {
  const std::string data = "for huge or unscaled values in the data";
  if (spec.method.optimizer->rule != nullptr) {
    return fmt::format("Try a train.learning_rate below {}, or train.clip_norm = 1, and look {}",
                       spec.hyperparameters.schedule.learning_rate, data);
  }
  const char* remedy = spec.network->has_feedback() && spec.method.opening_epochs() == 0
                           ? "train.open_epochs to learn one step ahead first"
                       : spec.method.type == Type::f32 ? "precision = \"f64\""
                                                       : "a bounded model.activation such as tanh";
  return fmt::format("Look {}, or try another seed, or {}", data, remedy);
}

}  // namespace nnrun
