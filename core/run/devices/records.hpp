#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/pace.hpp"
#include "config/run_plan.hpp"
#include "run/devices/cache_entry.hpp"
#include "run/devices/survey.hpp"
#include "run/report/summary.hpp"
#include "runtime/device.hpp"

// What the choice of a device remembers from one run to the next.
namespace nnrun::bench {

/// Nothing if it was never asked, or had no accelerator and was asked more than a day ago.
std::optional<SurveyedPlugin> recall_devices(const PluginFile& file);
void remember_devices(const SurveyedPlugin& plugin);
void forget_devices(const PluginFile& file);

inline bool is_accelerator(const DeviceInfo& device) { return device.kind != NNRUN_DEVICE_CPU; }

/// Of one job on one kind of device.
class Records {
 public:
  /// `programs` is the job's `checking::key_of_programs`, and `members` counts those of all
  /// targets.
  Records(const PluginFile& file, const DeviceInfo& device, const std::string& programs,
          int64_t members, int64_t threads, double memory_limit);

  std::optional<double> seconds_opening() const;
  void remember_opening(double seconds) const;
  bool has_kernels() const { return !kernels_.read().empty(); }
  void remember_kernels() const { kernels_.write("yes"); }
  /// Nothing if it was never timed, or more than a week ago.
  std::optional<Pace> pace() const;
  void remember_pace(Pace pace) const;

 private:
  CacheEntry opening_, kernels_, pace_;
};

/// Lets a later choice know what a run has shown of `cpu` or an accelerator.
class TimingCache {
 public:
  /// The limit is the job's.
  explicit TimingCache(double memory_limit) : memory_limit_(memory_limit) {}

  /// The device has compiled this plan.
  void begin(const Plan& plan, const Device& device, int64_t threads);
  void end(const Summary& summary) const;

 private:
  double memory_limit_;
  std::vector<Records> used_;
};

}  // namespace nnrun::bench
