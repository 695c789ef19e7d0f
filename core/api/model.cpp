#include "api/model.hpp"

#include <chrono>
#include <nlohmann/json.hpp>
#include <set>

#include "api/call.hpp"
#include "base/float_environment.hpp"
#include "base/sha256.hpp"
#include "io/export/export.hpp"
#include "run/check/startup_check.hpp"
#include "run/evaluation.hpp"
#include "run/run_folder.hpp"
#include "run/serving.hpp"

namespace nnrun::api {
namespace {

const char* text_or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

/// None unless the summary is that of this model, which a resumed run may have replaced.
std::optional<KeyValues> record_in(const std::string& summary, const std::string& fingerprint) {
  try {
    const auto parsed = nlohmann::json::parse(summary);
    if (parsed.at("fingerprint") == fingerprint) return parsed.value("record", KeyValues());
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;  // The model is whole without it.
  }
  return std::nullopt;
}

/// Empty if the path is no folder with that file.
std::string text_in_folder(const std::filesystem::path& folder, std::string_view name) {
  std::error_code absent;
  return is_regular_file(folder / name, absent) ? read_stored_file(folder / name) : "";
}

}  // namespace

LoadedModel::LoadedModel(std::string bytes, std::string_view name, std::string summary,
                         std::string report)
    : bytes_(std::move(bytes)), fingerprint_(Sha256().add(bytes_).finish()) {
  const DefaultFloatEnvironment environment;
  model_ = decode_model(bytes_, name);
  if (std::optional<KeyValues> record = record_in(summary, fingerprint_)) {
    record_ = std::move(*record);
    summary_ = std::move(summary);
    report_ = std::move(report);
  }
  const Schema& first = model_.ensembles.front().schema;
  const Schema of_files = first.of_files();
  for (const InputColumn& input : of_files.inputs)
    inputs_.add(input.name, NNRUN_ROLE_INPUT, input.categories);
  std::set<int64_t> delays;
  for (const Ensemble& ensemble : model_.ensembles) {
    for (const TargetColumn& target : ensemble.schema.file_targets())
      targets_.add(target.name, NNRUN_ROLE_PREDICTION, ensemble.schema.labels);
    for (const auto& [input, run] : ensemble.network.input_taps()) {
      for (int64_t tap = 0; tap < run.count; ++tap) delays.insert(run.oldest - tap);
    }
  }
  delays_.assign(delays.begin(), delays.end());
  info_ = {fingerprint_.c_str(),  bytes_.data(),  bytes_.size(),  text_or_null(summary_),
           text_or_null(report_), inputs_.data(), inputs_.size(), targets_.data(),
           targets_.size(),       delays_.data(), delays_.size()};
  info_.horizon = first.forecast ? first.horizon() : 0;
  configure({});
}

std::unique_lock<std::recursive_timed_mutex> LoadedModel::lock() {
  std::unique_lock held(mutex_, std::try_to_lock);
  while (!held && !held.try_lock_for(std::chrono::milliseconds(200))) {
    if (process_ == process_id()) continue;
    throw SystemError(
        "this process was forked while another thread was using the model; load the model again "
        "here, or start processes without fork");
  }
  process_ = process_id();
  return held;
}

void LoadedModel::configure(std::vector<Override> keys) {
  Job settings = serving_settings(std::move(keys), true);
  take_scoring(record_, settings.data);
  if (resident_) resident_->device().claim();  // Throws during a prediction, which needs the old.
  settings_ = std::move(settings);
  resident_.reset();
}

ResidentModel& LoadedModel::resident(bool downcasts, Observer& observer) {
  if (!resident_) {
    const DefaultFloatEnvironment environment;
    resident_.emplace(model_, open_device_for(model_, settings_->backend, false, observer));
    is_checked_for_f32_ = false;
  }
  if (downcasts && !is_checked_for_f32_) {
    const DefaultFloatEnvironment environment;
    checking::check_arithmetic(resident_->device(), Type::f32, observer);
    is_checked_for_f32_ = true;
  }
  return *resident_;
}

std::span<const nnrun_tensor> LoadedModel::tensors() {
  if (!tensors_.empty()) return tensors_;
  const DefaultFloatEnvironment environment;
  file_ = decode_safetensors(bytes_, "model", "the model");
  std::vector<nnrun_tensor> tensors;
  for (auto& [name, tensor] : file_.tensors) {
    nnrun_array array{.elements = tensor.values.data(),
                      .axes = static_cast<int32_t>(tensor.shape.size())};
    std::ranges::copy(tensor.shape, array.shape);
    if (tensor.type == Type::f32) {
      array.type = NNRUN_FLOAT32;
      array.elements =
          narrow_values_.emplace_back(tensor.values.begin(), tensor.values.end()).data();
      tensor.values = std::vector<double>();
    }
    tensors.push_back({name.c_str(), array});
  }
  return tensors_ = std::move(tensors);
}

PredictOptions options_of(const nnrun_options* options, uint32_t takes) {
  if (options == nullptr) return {};
  if (const uint32_t others = options->flags & ~takes; others != 0)
    throw InputError("this call has no use for the flags {:#x}", others);
  if (!(options->interval >= 0 && options->interval < 1)) {
    throw InputError("interval: expected a level between 0 and 1, such as 0.9, found {}",
                     options->interval);
  }
  return {.one_step = has_flag(options, NNRUN_ONE_STEP),
          .downcasts = has_flag(options, NNRUN_IN_F32),
          .interval = options->interval > 0 ? std::optional(options->interval) : std::nullopt,
          .jacobian = has_flag(options, NNRUN_JACOBIAN)};
}

}  // namespace nnrun::api

using namespace nnrun;
using namespace nnrun::api;

nnrun_code nnrun_load(const char* path, nnrun_model** model) {
  return giving(model, [&] {
    const std::filesystem::path file = model_file_in(required(path, "path"));
    return new nnrun_model{std::make_shared<LoadedModel>(read_stored_file(file), file.string(),
                                                         text_in_folder(path, run_file::summary),
                                                         text_in_folder(path, run_file::report))};
  });
}

nnrun_code nnrun_load_bytes(const void* bytes, size_t size, const char* summary,
                            nnrun_model** model) {
  return giving(model, [&] {
    const std::string copy(static_cast<const char*>(required(bytes, "bytes")), size);
    return new nnrun_model{
        std::make_shared<LoadedModel>(copy, "the bytes", summary != nullptr ? summary : "", "")};
  });
}

nnrun_code nnrun_save(const nnrun_model* model, const char* path) {
  return guarded([&] {
    const nnrun_info& info = required(model, "model")->loaded->info();
    replace_file(required(path, "path"), {static_cast<const char*>(info.bytes), info.size});
  });
}

void nnrun_free_model(nnrun_model* model) { delete model; }

nnrun_code nnrun_configure(nnrun_model* model, const nnrun_setting* settings, size_t count) {
  return guarded([&] {
    LoadedModel& loaded = *required(model, "model")->loaded;
    const auto lock = loaded.lock();
    loaded.configure(overrides_of(settings, count, "the settings"));
  });
}

const nnrun_info* nnrun_inspect(const nnrun_model* model) {
  return model != nullptr ? &model->loaded->info() : nullptr;
}

nnrun_code nnrun_weights(const nnrun_model* model, const nnrun_tensor** tensors, size_t* count) {
  return giving(tensors, [&] {
    *required(count, "count") = 0;
    LoadedModel& loaded = *required(model, "model")->loaded;
    const auto lock = loaded.lock();
    *count = loaded.tensors().size();
    return loaded.tensors().data();
  });
}

nnrun_code nnrun_export(const nnrun_model* model, const char* path, const nnrun_options* options,
                        const nnrun_listener* listener) {
  return guarded([&] {
    const PredictOptions how = options_of(options, NNRUN_IN_F32 | NNRUN_DOUBLE);
    ListenerObserver observer(listener);
    observer.note(facts_text(
        export_model(required(model, "model")->loaded->model(), required(path, "path"),
                     {how.downcasts, has_flag(options, NNRUN_DOUBLE), how.interval}, observer)));
  });
}
