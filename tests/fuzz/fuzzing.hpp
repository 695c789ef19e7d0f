#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace nnrun {

/// Any exception that leaves it is a finding.
void fuzz(std::string_view bytes);

inline void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

/// Bad input may be refused, and only in this way.
bool is_accepted(const auto& action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    if (error.exit_code() != ExitCode::bad_input) throw;
    return false;
  }
}

/// The path of a file in memory that holds `bytes` until the next call.
inline std::string file_of(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  require(ftruncate(file, 0) == 0 && pwrite(file, bytes.begin(), bytes.size(), 0) == ssize(bytes),
          "the input can't be written");
  return "/proc/self/fd/" + std::to_string(file);
}

}  // namespace nnrun

// NOLINTNEXTLINE(misc-definitions-in-headers): a target is one file
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  nnrun::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
