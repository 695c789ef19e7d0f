#include "bench/records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/serialization.hpp"
#include "bench/estimates.hpp"
#include "checking/startup_check.hpp"
#include "run/device_choice.hpp"
#include "train/optimizers.hpp"

namespace nnrun::bench {
namespace {

Note devices_note(const PluginFile& file) { return {file.file, "devices"}; }

Note device_note(const PluginFile& file, const DeviceInfo& device, const std::string& subject) {
  return {file.file,
          fmt::format("{}\ndevice: {}\ndriver: {}", subject, device.name, device.driver)};
}

bool is_never_timed(const Plan& plan, const std::vector<NamedProgram>& programs) {
  const Work work = work_of_a_step(programs, static_cast<double>(*plan.job.ensemble.members));
  const double steps =
      static_cast<double>(*plan.job.train.epochs) * static_cast<double>(plan.steps());
  return steps * estimate::cpu_at_most(work) < estimate::shortest_run;
}

}  // namespace

std::optional<checking::SurveyedPlugin> recall_devices(const PluginFile& file) {
  const Note note = devices_note(file);
  checking::SurveyedPlugin plugin;
  try {
    plugin = deserialized<checking::SurveyedPlugin>(note.read());
  } catch (const std::exception&) {
    return std::nullopt;  // The note is absent or damaged.
  }
  plugin.file = file;
  // An accelerator that has gone shows when it is opened, but nothing would show a new one.
  if (std::ranges::none_of(plugin.devices, is_accelerator) &&
      note.is_older_than(std::chrono::days(1))) {
    return std::nullopt;
  }
  return plugin;
}

void remember_devices(const checking::SurveyedPlugin& plugin) {
  devices_note(plugin.file).write(serialized(plugin));
}

void forget_devices(const PluginFile& file) { devices_note(file).forget(); }

Records::Records(const PluginFile& file, const DeviceInfo& device, const std::string& programs,
                 const BackendSettings& backend, int64_t members)
    : opening_(device_note(file, device, "seconds to open")),
      kernels_(device_note(file, device, "kernels of " + programs)),
      pace_(device_note(
          file, device,
          fmt::format(
              "seconds a step, timed and warming up, of {}, with {} members, {} threads and {} MiB",
              programs, members, threads_of_each(backend), *backend.memory_limit))) {}

std::optional<double> Records::seconds_opening() const {
  double seconds = 0;
  std::istringstream(opening_.read()) >> seconds;
  return seconds > 0 ? std::optional(seconds) : std::nullopt;
}

void Records::remember_opening(double seconds) const { opening_.write(fmt::format("{}", seconds)); }

std::optional<Pace> Records::pace() const {
  // A device that was busy would otherwise lose, and so never be timed again.
  if (pace_.is_older_than(std::chrono::weeks(1))) return std::nullopt;
  Pace pace;
  std::istringstream(pace_.read()) >> pace.seconds_per_step >> pace.seconds_timed >>
      pace.seconds_warming_up;
  return pace.seconds_per_step > 0 && pace.seconds_timed > 0 ? std::optional(pace) : std::nullopt;
}

void Records::remember_pace(Pace pace) const {
  pace_.write(
      fmt::format("{} {} {}", pace.seconds_per_step, pace.seconds_timed, pace.seconds_warming_up));
}

void Experience::begin(const Plan& plan, const Device& device) {
  const Plugin& plugin = device.plugin();
  const bool is_cpu = plugin.name() == "cpu";
  if (!is_cpu && !is_accelerator(device.info())) return;
  const std::vector<NamedProgram> programs = plan.optimizer->method->programs(plan, {});
  if (is_cpu && is_never_timed(plan, programs)) return;
  const PluginFile file{plugin.name(), plugin.file()};
  used_.emplace_back(file, device.info(), checking::key_of_programs(plan, programs),
                     plan.job.backend, *plan.job.ensemble.members);
  if (is_cpu) return;
  remember_devices({file, plugin.version(), plugin.devices()});
  used_.back().remember_kernels();
}

void Experience::end(const Summary& summary) const {
  if (used_.size() != 1 || summary.devices.size() > 1 || !summary.usual_pace) return;
  used_.front().remember_pace(*summary.usual_pace);
}

}  // namespace nnrun::bench
