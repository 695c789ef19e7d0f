#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "nnrun/abi.h"

// A backend as C++ classes. `export_plugin` puts the C table in front of them: it checks arguments,
// turns exceptions into statuses, and sets the default floating-point state during each call.
namespace nnrun::sdk {

class Failure : public std::runtime_error {
 public:
  Failure(nnrun_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}
  nnrun_status status() const { return status_; }

 private:
  nnrun_status status_;
};

class Memory {
 public:
  explicit Memory(uint64_t bytes) : bytes_(bytes) {}
  Memory(const Memory&) = delete;
  virtual ~Memory() = default;

  uint64_t bytes() const { return bytes_; }
  /// The range is never empty, and lies in the memory.
  virtual void write(uint64_t offset, const void* source, uint64_t bytes) = 0;
  virtual void read(uint64_t offset, void* destination, uint64_t bytes) = 0;

 private:
  uint64_t bytes_;
};

class Executable {
 public:
  virtual ~Executable() = default;
  virtual void run(uint64_t first, uint64_t end) = 0;
};

class Device {
 public:
  virtual ~Device() = default;
  virtual std::unique_ptr<Memory> allocate(uint64_t bytes) = 0;
  virtual std::unique_ptr<Executable> prepare(const nnrun_program& program,
                                              std::span<Memory* const> bindings) = 0;
  virtual void finish() {}
};

class Backend {
 public:
  virtual ~Backend() = default;
  virtual uint32_t count_devices() = 0;
  /// Here and in `open`, the index is below the count.
  virtual void describe(uint32_t index, nnrun_device_info& info) = 0;
  virtual std::unique_ptr<Device> open(uint32_t index, const nnrun_device_options& options) = 0;
};

/// The table of a backend that has every instruction. A library exports one backend.
const nnrun_plugin* export_plugin(const char* name, Backend& backend);

inline constexpr uint64_t all_types = NNRUN_BIT(NNRUN_TYPE_COUNT) - 1;

/// Fills a text field of the ABI, cutting what doesn't fit.
template <size_t Size>
void set_text(char (&field)[Size], std::string_view text) {
  field[text.copy(field, Size - 1)] = '\0';
}

}  // namespace nnrun::sdk
