#include "bench/note.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>

#include "base/sha256.hpp"
#include "checking/passes.hpp"
#include "runtime/discovery.hpp"

namespace nnrun::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view ending = "\nend\n";

/// Those that decide which devices a process sees.
std::string drivers_variables() {
  constexpr std::string_view starts[] = {
      "OCL_ICD_",  "OPENCL_",     "POCL_DEVICES", "CUDA_DEVICE_",    "CUDA_HOME",
      "CUDA_PATH", "GPU_DEVICE_", "RUSTICL_",     "LD_LIBRARY_PATH", "NNRUN_CPU_"};
  std::set<std::string_view> found;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (text.find("_VISIBLE_DEVICES=") != text.npos ||
        std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); })) {
      found.insert(text);
    }
  }
  std::string all;
  for (const std::string_view text : found) all += fmt::format(" {}", text);
  return all;
}

}  // namespace

Note::Note(const fs::path& plugin, const std::string& subject) {
  utsname machine{};
  uname(&machine);
  const std::string build = checking::build_of(plugin);
  heading_ =
      fmt::format("{}\n{}machine: {}{}\n\n", subject, build, machine.nodename, drivers_variables());
  const fs::path cache = cache_folder();
  if (!build.empty() && !cache.empty()) file_ = cache / "auto" / Sha256().add(heading_).finish();
}

std::string Note::read() const {
  std::ostringstream stream;
  stream << std::ifstream(file_, std::ios::binary).rdbuf();
  const std::string all = std::move(stream).str();
  if (!all.starts_with(heading_)) return {};
  const std::string rest = all.substr(heading_.size());
  return rest.ends_with(ending) ? rest.substr(0, rest.size() - ending.size()) : "";
}

bool Note::is_older_than(std::chrono::hours age) const {
  std::error_code absent;
  return fs::last_write_time(file_, absent) < fs::file_time_type::clock::now() - age;
}

void Note::write(const std::string& text) const {
  if (file_.empty()) return;
  std::error_code harmless;
  fs::create_directories(file_.parent_path(), harmless);
  forget();
  std::ofstream(file_, std::ios::binary) << heading_ << text << ending;
}

void Note::forget() const {
  std::error_code harmless;
  fs::remove(file_, harmless);
}

}  // namespace nnrun::bench
