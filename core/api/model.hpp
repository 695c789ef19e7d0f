#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "api/results.hpp"
#include "base/host.hpp"
#include "config/job.hpp"
#include "io/safetensors.hpp"
#include "run/resident_model.hpp"

namespace nnrun::api {

/// What a model's handle and its states share.
class LoadedModel {
 public:
  /// `name` is that of the bytes, for messages. The texts may be empty.
  LoadedModel(std::string bytes, std::string_view name, std::string summary, std::string report);
  LoadedModel(const LoadedModel&) = delete;

  const Model& model() const { return model_; }
  const nnrun_info& info() const { return info_; }
  std::span<const int64_t> delays() const { return delays_; }

  /// Held during all below, and during any use of the device. A listener may call back in.
  /// Throws where a fork has left it with a thread that this process lacks.
  std::unique_lock<std::recursive_timed_mutex> lock();
  void configure(std::vector<Override> keys);
  const Job& settings() const { return *settings_; }
  /// It opens the device when it is first asked for.
  ResidentModel& resident(bool downcasts, Observer& observer);
  std::span<const nnrun_tensor> tensors();

 private:
  std::string bytes_, fingerprint_, summary_, report_;
  Model model_;
  KeyValues record_;
  Headings inputs_, targets_;
  std::vector<int64_t> delays_;
  nnrun_info info_{};

  std::recursive_timed_mutex mutex_;
  std::atomic<int64_t> process_ = process_id();  ///< The last to take the mutex
  std::optional<Job> settings_;
  std::optional<ResidentModel> resident_;
  bool is_checked_for_f32_ = false;
  TensorFile file_;
  std::vector<std::vector<float>> narrow_values_;
  std::vector<nnrun_tensor> tensors_;
};

/// Of flags that the call `takes`. It refuses any other.
PredictOptions options_of(const nnrun_options* options, uint32_t takes);

inline bool has_flag(const nnrun_options* options, uint32_t flag) {
  return options != nullptr && (options->flags & flag) != 0;
}

}  // namespace nnrun::api

struct nnrun_model {
  std::shared_ptr<nnrun::api::LoadedModel> loaded;
};
