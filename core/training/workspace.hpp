#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "backend/device.hpp"

namespace nnrun {

/// The arrays that several programs share.
namespace array {
inline constexpr const char* weights = "weights";
inline constexpr const char* best_weights = "best_weights";
}  // namespace array

/// A program whose bound buffers have names, so that it can be written without a device.
class NamedProgram : public Program {
 public:
  explicit NamedProgram(bool fast_math = false) { set_flags(fast_math ? NNRUN_FAST_MATH : 0); }

  /// Element 0 of the bound buffer of this name; the first call makes it.
  Operand named(const std::string& name, Type type, int64_t count);
  const std::map<std::string, Operand>& names() const { return names_; }

 private:
  std::map<std::string, Operand> names_;
};

/// Typed memory on a device.
struct Array {
  Type type;
  Memory memory;

  /// These two take an array of reals.
  void write(std::span<const double> values, int64_t first = 0) const;
  std::vector<double> read(int64_t first, int64_t count) const;
  std::vector<double> read() const { return read(0, size()); }
  int64_t size() const;
};

/// The named arrays on one device.
class Workspace {
 public:
  explicit Workspace(Device device) : device_(std::move(device)) {}

  const Device& device() const { return device_; }
  /// Its contents are undefined.
  const Array& allocate(const std::string& name, Type type, int64_t count);
  const Array& operator[](const std::string& name) const { return arrays_.at(name); }

  /// Binds each name to the array that has it, or else to a new one of zeros.
  Bindings bind(const NamedProgram& program);
  Executable prepare(NamedProgram& program) { return device_.prepare(program, bind(program)); }

 private:
  Device device_;
  std::map<std::string, Array> arrays_;
};

}  // namespace nnrun
