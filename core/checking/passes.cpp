#include "checking/passes.hpp"

#include <fmt/format.h>

#include <fstream>

#include "base/sha256.hpp"
#include "runtime/discovery.hpp"

namespace nnrun::checking {

namespace fs = std::filesystem;

std::string build_of(const fs::path& plugin) {
  std::error_code unreadable;
  const auto changed = fs::last_write_time(plugin, unreadable).time_since_epoch().count();
  const auto size = fs::file_size(plugin, unreadable);
  if (unreadable) return {};
  return fmt::format("nnrun: {}, arithmetic {}\nplugin: {}, {} bytes, time {}\n", NNRUN_VERSION,
                     NNRUN_ARITHMETIC_VERSION, plugin.string(), size, changed);
}

Pass::Pass(const Device& device, std::string_view check) {
  const std::string build = build_of(device.plugin().file());
  const DeviceInfo& info = device.info();
  text_ = fmt::format("passed: {}\n{}device {}: {}\ndriver: {}\n", check, build, info.index,
                      info.name, info.driver);
  const fs::path cache = cache_folder();
  if (!build.empty() && !cache.empty()) file_ = cache / "start-up" / Sha256().add(text_).finish();
}

bool Pass::is_remembered() const {
  if (std::error_code absent; fs::file_size(file_, absent) != text_.size()) return false;
  std::string stored(text_.size(), '\0');
  std::ifstream(file_, std::ios::binary).read(stored.data(), std::ssize(stored));
  return stored == text_;
}

void Pass::remember() const {
  if (file_.empty()) return;
  std::error_code harmless;
  fs::create_directories(file_.parent_path(), harmless);
  fs::remove(file_, harmless);
  // A file that is cut short counts for nothing, so this needs neither a rename nor a sync.
  std::ofstream(file_, std::ios::binary) << text_;
}

}  // namespace nnrun::checking
