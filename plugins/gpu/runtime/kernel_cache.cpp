// A file is a line with a checksum of the rest, the whole key, a zero byte, and the binary.
#include "gpu/runtime/kernel_cache.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <sstream>

namespace nnrun::gpu {
namespace {

namespace fs = std::filesystem;

std::string hash_of(std::string_view bytes) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(bytes));
}

/// Unlike fmt::print, it doesn't throw when the log's disk is full too.
void warn_of_cache(const std::string& message) {
  std::fputs(fmt::format("warning: {}\n", message).c_str(), stderr);
}

}  // namespace

fs::path KernelCache::file_of(const std::string& key) const {
  return folder_ / (hash_of(key) + ".kernels");
}

bool KernelCache::has(const std::string& key) const {
  std::error_code error;
  return is_on() && fs::exists(file_of(key), error);
}

std::optional<std::string> KernelCache::find(const std::string& key) const {
  if (!is_on()) return std::nullopt;
  std::ifstream file(file_of(key), std::ios::binary);
  if (!file) return std::nullopt;
  std::string checksum;
  std::getline(file, checksum);
  std::ostringstream stream;
  stream << file.rdbuf();
  const std::string rest = std::move(stream).str();
  if (checksum != hash_of(rest)) {
    warn_of_cache(file_of(key).string() + " is damaged; compiling its kernels again");
    return std::nullopt;
  }
  if (!rest.starts_with(key + '\0')) return std::nullopt;
  return rest.substr(key.size() + 1);
}

void KernelCache::store(const std::string& key, const std::string& binary) const {
  if (!is_on()) return;
  static std::atomic<int> stores = 0;
  const std::string rest = key + '\0' + binary;
  const fs::path draft = fmt::format("{}.{}-{}", file_of(key).string(), getpid(), stores++);
  std::error_code error;
  fs::create_directories(folder_, error);
  if (!error) {
    std::ofstream file(draft, std::ios::binary);
    file << hash_of(rest) << '\n' << rest;
    if (file.is_open()) file.close();
    if (!file) error.assign(errno == 0 ? EIO : errno, std::generic_category());
  }
  if (!error) fs::rename(draft, file_of(key), error);
  if (!error) return;
  warn_of_cache(
      fmt::format("can't keep compiled kernels in {}: {}", folder_.string(), error.message()));
  fs::remove(draft, error);
}

}  // namespace nnrun::gpu
