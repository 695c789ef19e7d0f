#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "nnrun/abi.h"
#include "nnrun/monitor.h"

namespace nnrun {

struct DeviceInfo {
  uint32_t index = 0;
  uint32_t kind = NNRUN_DEVICE_OTHER;
  uint64_t types = 0;
  uint64_t memory_bytes = 0;
  std::string name;
  std::string driver;
  std::array<std::string, NNRUN_TYPE_COUNT> inexact;
  std::string unusable;  ///< Why it can't be opened; empty if it can, as far as is known

  void serialize(auto& archive) {
    archive(index, kind, types, memory_bytes, name, driver, inexact, unusable);
  }
};

/// A loaded plugin whose table has been checked. It stays loaded; copies are cheap.
class Plugin {
 public:
  /// Throws SystemError, with the reason, for anything but a plugin of this ABI.
  static Plugin load(const std::filesystem::path& file);

  std::string name() const { return table_->name; }
  std::string version() const { return table_->version; }
  const std::filesystem::path& file() const { return file_; }
  const nnrun_plugin& table() const { return *table_; }
  /// Null for a plugin without that extension.
  const nnrun_monitor* monitor() const;

  /// Never empty: throws SystemError with the reason where the plugin can't run.
  std::vector<DeviceInfo> devices() const;
  /// Throws SystemError with the plugin's message unless `status` is NNRUN_OK.
  void check(nnrun_status status, const nnrun_error& error) const;

 private:
  Plugin(const nnrun_plugin* table, std::filesystem::path file)
      : table_(table), file_(std::move(file)) {}

  const nnrun_plugin* table_;
  std::filesystem::path file_;
};

}  // namespace nnrun
