#pragma once

#include <span>
#include <string>
#include <string_view>

namespace nnrun {

/// What every key of a job knows about itself, so that a later stage can refuse it at its line.
struct SettingBase {
  std::string key;    ///< "train.epochs"
  std::string where;  ///< "job.toml:12" or "--set train.epochs"; empty for a default
  bool used = true;   ///< False once `rule_out` has found that the job has no use for it

  /// The value comes from a run's record, so no default replaces it.
  bool is_recorded = false;

  bool given() const { return !where.empty(); }
  bool is_set() const { return given() || is_recorded; }

  /// Throws the InputError "job.toml:12: train.epochs: <cause>".
  [[noreturn]] void refuse(std::string_view cause) const;
  /// Refuses `name`, which is none of the `known` ones, and suggests the nearest.
  [[noreturn]] void refuse_name(std::string_view name, std::span<const std::string> known) const;
  /// For a key that this job can't use: an error if it was given, else no longer a listed default.
  void rule_out(std::string_view reason);
};

template <typename T>
struct Setting : SettingBase {
  T value{};

  const T& operator*() const { return value; }
  const T* operator->() const { return &value; }

  /// Sets a default that depends on other keys or on the data. A given or recorded value stays.
  void choose(const T& chosen) {
    if (!is_set()) value = chosen;
  }
};

}  // namespace nnrun
