#include "run/devices/cache_entry.hpp"

#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "base/sha256.hpp"
#include "runtime/discovery.hpp"

namespace nnrun {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view ending = "\nend\n";

}  // namespace

CacheEntry::CacheEntry(const char* folder, const fs::path& plugin, const std::string& subject) {
  std::error_code unreadable;
  const auto changed = fs::last_write_time(plugin, unreadable).time_since_epoch().count();
  const auto size = fs::file_size(plugin, unreadable);
  heading_ = fmt::format("{}\nnnrun: {}, arithmetic {}\nplugin: {}, {} bytes, time {}\n\n", subject,
                         NNRUN_VERSION, NNRUN_ARITHMETIC_VERSION, plugin.string(), size, changed);
  const fs::path cache = cache_folder();
  if (!unreadable && !cache.empty()) file_ = cache / folder / Sha256().add(heading_).finish();
}

std::string CacheEntry::read() const {
  std::ostringstream stream;
  stream << std::ifstream(file_, std::ios::binary).rdbuf();
  const std::string all = std::move(stream).str();
  if (!all.starts_with(heading_)) return {};
  const std::string rest = all.substr(heading_.size());
  return rest.ends_with(ending) ? rest.substr(0, rest.size() - ending.size()) : "";
}

bool CacheEntry::is_older_than(std::chrono::hours age) const {
  std::error_code absent;
  return fs::last_write_time(file_, absent) < fs::file_time_type::clock::now() - age;
}

void CacheEntry::write(const std::string& text) const {
  if (file_.empty()) return;
  std::error_code harmless;
  fs::create_directories(file_.parent_path(), harmless);
  forget();
  std::ofstream(file_, std::ios::binary) << heading_ << text << ending;
}

void CacheEntry::forget() const {
  std::error_code harmless;
  fs::remove(file_, harmless);
}

}  // namespace nnrun
