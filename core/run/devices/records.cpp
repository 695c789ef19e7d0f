#include "run/devices/records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "base/host.hpp"
#include "base/serialization.hpp"
#include "run/check/startup_check.hpp"
#include "run/devices/estimates.hpp"
#include "train/trainer.hpp"

namespace nnrun::bench {
namespace {

/// Those that decide which devices a process sees.
std::string drivers_variables() {
  constexpr std::string_view starts[] = {
      "OCL_ICD_",  "OPENCL_",     "POCL_DEVICES", "CUDA_DEVICE_",    "CUDA_HOME",
      "CUDA_PATH", "GPU_DEVICE_", "RUSTICL_",     "LD_LIBRARY_PATH", "NNRUN_CPU_"};
  std::set<std::string_view> found;
  for (const std::string_view text : environment_variables()) {
    if (text.find("_VISIBLE_DEVICES=") != text.npos ||
        std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); })) {
      found.insert(text);
    }
  }
  std::string all;
  for (const std::string_view text : found) all += fmt::format(" {}", text);
  return all;
}

/// It holds for this machine, and for the variables that drivers read.
CacheEntry machine_note(const PluginFile& file, const std::string& subject) {
  return {"auto", file.file,
          fmt::format("{}\nmachine: {}{}", subject, host_name(), drivers_variables())};
}

CacheEntry devices_note(const PluginFile& file) { return machine_note(file, "devices"); }

CacheEntry device_note(const PluginFile& file, const DeviceInfo& device,
                       const std::string& subject) {
  return machine_note(
      file, fmt::format("{}\ndevice: {}\ndriver: {}", subject, device.name, device.driver));
}

/// `fmt` wrote them, which heeds no locale.
std::istringstream numbers_in(const CacheEntry& note) {
  std::istringstream numbers(note.read());
  numbers.imbue(std::locale::classic());
  return numbers;
}

}  // namespace

std::optional<SurveyedPlugin> recall_devices(const PluginFile& file) {
  const CacheEntry note = devices_note(file);
  SurveyedPlugin plugin;
  try {
    plugin = deserialized<SurveyedPlugin>(note.read());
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

void remember_devices(const SurveyedPlugin& plugin) {
  if (plugin.was_asked) devices_note(plugin.file).write(serialized(plugin));
}

void forget_devices(const PluginFile& file) { devices_note(file).forget(); }

Records::Records(const PluginFile& file, const DeviceInfo& device, const std::string& programs,
                 int64_t members, int64_t threads, double memory_limit)
    : opening_(device_note(file, device, "seconds to open")),
      kernels_(device_note(file, device, "kernels of " + programs)),
      pace_(device_note(
          file, device,
          fmt::format(
              "seconds a step, timed and warming up, of {}, with {} members, {} threads and {} MiB",
              programs, members, threads, memory_limit))) {}

std::optional<double> Records::seconds_opening() const {
  double seconds = 0;
  numbers_in(opening_) >> seconds;
  return seconds > 0 ? std::optional(seconds) : std::nullopt;
}

void Records::remember_opening(double seconds) const { opening_.write(fmt::format("{}", seconds)); }

std::optional<Pace> Records::pace() const {
  // A device that was busy would otherwise lose, and so never be timed again.
  if (pace_.is_older_than(std::chrono::weeks(1))) return std::nullopt;
  Pace pace;
  numbers_in(pace_) >> pace.seconds_per_step >> pace.seconds_timed >> pace.seconds_warming_up;
  return pace.seconds_per_step > 0 && pace.seconds_timed > 0 ? std::optional(pace) : std::nullopt;
}

void Records::remember_pace(Pace pace) const {
  pace_.write(
      fmt::format("{} {} {}", pace.seconds_per_step, pace.seconds_timed, pace.seconds_warming_up));
}

void TimingCache::begin(const Plan& plan, const Device& device, int64_t threads) {
  const Plugin& plugin = device.plugin();
  const bool is_cpu = plugin.name() == "cpu";
  if (!is_cpu && !is_accelerator(device.info())) return;
  const std::vector<NamedProgram> programs = training_programs(plan);
  const double steps = estimate::steps(plan, plan.members.front().hyperparameters.epochs, 1);
  if (is_cpu && estimate::is_short(
                    work_of_a_step(programs, static_cast<double>(plan.members_per_device)), steps))
    return;
  const PluginFile file{plugin.name(), plugin.file()};
  used_.emplace_back(file, device.info(), checking::key_of_programs(plan, programs),
                     plan.members_per_device, threads, memory_limit_);
  if (is_cpu) return;
  remember_devices({file, plugin.version(), plugin.devices()});
  used_.back().remember_kernels();
}

void TimingCache::end(const Summary& summary) const {
  if (used_.size() != 1 || summary.devices.size() > 1 || !summary.usual_pace) return;
  used_.front().remember_pace(*summary.usual_pace);
}

}  // namespace nnrun::bench
