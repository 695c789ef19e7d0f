#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "runtime/device.hpp"

namespace nnrun::checking {

/// Lines that change with nnrun's version and with the plugin's file; none if it can't be read.
std::string build_of(const std::filesystem::path& plugin);

/// The memory of one check that a device has passed: a file in the cache folder. A cache that is
/// absent, damaged or read-only only makes the check run again.
class Pass {
 public:
  /// It holds for this build of the plugin, this device and its driver.
  Pass(const Device& device, std::string_view check);

  bool is_remembered() const;
  void remember() const;

 private:
  std::string text_;
  std::filesystem::path file_;
};

}  // namespace nnrun::checking
