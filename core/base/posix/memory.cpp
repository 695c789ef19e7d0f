#include "base/memory.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>

#include "base/error.hpp"

namespace nnrun {
namespace {

namespace fs = std::filesystem;

/// The number that follows `name` at the start of a line; with no name, the file's first.
std::optional<std::size_t> number_in(const fs::path& file, std::string_view name = "") {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    if (!line.starts_with(name)) continue;
    std::size_t number = 0;
    if (!(std::istringstream(line.substr(name.size())) >> number)) break;
    return line.ends_with(" kB") ? number << 10 : number;
  }
  return std::nullopt;
}

std::size_t left_of(std::size_t limit, std::size_t used) { return limit - std::min(limit, used); }

/// Where the two versions of control groups keep their figures. Cached files don't count as used.
struct GroupFiles {
  const char *mount, *limit, *used;
};
constexpr GroupFiles version1{"sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss "};
constexpr GroupFiles version2{"sys/fs/cgroup", "memory.max", "anon "};

/// Every group above ours limits it too, and a container sees its own as the topmost.
std::size_t left_in_groups(const fs::path& root, const GroupFiles& files, fs::path group) {
  std::size_t least = SIZE_MAX;
  for (;; group = group.parent_path()) {
    const fs::path folder = root / files.mount / group.relative_path();
    if (const auto limit = number_in(folder / files.limit)) {
      const std::size_t used = number_in(folder / "memory.stat", files.used).value_or(0);
      least = std::min(least, left_of(*limit, used));
    }
    if (!group.has_relative_path()) return least;
  }
}

}  // namespace

std::size_t memory_left(const fs::path& root) {
  std::size_t least = number_in(root / "proc/meminfo", "MemAvailable:").value_or(SIZE_MAX);
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_version2 = line.starts_with("0::");
    if (!is_version2 && line.find(":memory:") == line.npos) continue;
    const fs::path group = line.substr(line.find(':', line.find(':') + 1) + 1);
    least = std::min(least, left_in_groups(root, is_version2 ? version2 : version1, group));
  }
  for (const auto& [resource, name] : {std::pair(RLIMIT_AS, "VmSize:"), {RLIMIT_DATA, "VmData:"}}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    const std::size_t used = number_in(root / "proc/self/status", name).value_or(0);
    least = std::min(least, left_of(limit.rlim_cur, used));
  }
  return least;
}

std::size_t memory_reserved() { return number_in("/proc/self/status", "VmData:").value_or(0); }

void require_memory(std::size_t bytes) {
  constexpr std::size_t too_little_to_ask = 1 << 20;
  if (bytes < too_little_to_ask) return;
  const std::size_t left = memory_left();
  if (bytes <= left) return;
  throw InputError(
      "the data needs at least {} MiB more memory, and {} MiB are left; inputs in a plain .npy "
      "file are mapped, and need none",
      bytes >> 20, left >> 20);
}

}  // namespace nnrun
