#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/pace.hpp"
#include "bench/note.hpp"
#include "checking/survey.hpp"
#include "report/summary.hpp"
#include "runtime/device.hpp"
#include "train/ensemble/run_plan.hpp"

// What the choice of a device remembers from one run to the next.
namespace nnrun::bench {

/// Nothing if it was never asked, or had no accelerator and was asked more than a day ago.
std::optional<checking::SurveyedPlugin> recall_devices(const PluginFile& file);
void remember_devices(const checking::SurveyedPlugin& plugin);
void forget_devices(const PluginFile& file);

inline bool is_accelerator(const DeviceInfo& device) { return device.kind != NNRUN_DEVICE_CPU; }

/// Of one job on one kind of device.
class Records {
 public:
  /// `programs` is the job's `checking::key_of_programs`, and `members` counts those of all
  /// targets.
  Records(const PluginFile& file, const DeviceInfo& device, const std::string& programs,
          const BackendSettings& backend, int64_t members);

  std::optional<double> seconds_opening() const;
  void remember_opening(double seconds) const;
  bool has_kernels() const { return !kernels_.read().empty(); }
  void remember_kernels() const { kernels_.write("yes"); }
  /// Nothing if it was never timed, or more than a week ago.
  std::optional<Pace> pace() const;
  void remember_pace(Pace pace) const;

 private:
  Note opening_, kernels_, pace_;
};

/// Lets a later choice know what a run has shown of `cpu` or an accelerator.
class Experience {
 public:
  /// The device has compiled this plan.
  void begin(const Plan& plan, const Device& device);
  void end(const Summary& summary) const;

 private:
  std::vector<Records> used_;
};

}  // namespace nnrun::bench
