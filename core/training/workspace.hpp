#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "backend/device.hpp"
#include "training/named_program.hpp"

namespace nnrun {

/// The arrays that several programs share.
namespace array {
inline constexpr const char* weights = "weights";
inline constexpr const char* best_weights = "best_weights";
}  // namespace array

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

/// A program made ready in a workspace.
using Routine = Executable;

/// The named arrays on one device, for some members of an ensemble. An array that isn't common to
/// them holds each member's copy, one after another.
class Workspace {
 public:
  /// There is a member for each seed.
  explicit Workspace(Device device, std::vector<uint64_t> seeds = {0}, Share share = {})
      : device_(std::move(device)), seeds_(std::move(seeds)), share_(share) {}

  const Device& device() const { return device_; }
  const std::vector<uint64_t>& seeds() const { return seeds_; }
  int64_t members() const { return std::ssize(seeds_); }
  /// Programs that train here are written for it.
  Share share() const { return share_; }
  /// Its contents are undefined.
  const Array& allocate(const std::string& name, Type type, int64_t count);
  const Array& operator[](const std::string& name) const { return arrays_.at(name); }

  /// Binds each name to the array that has it, or else to a new one of zeros.
  Bindings bind(const NamedProgram& program);
  /// `program` is written for one member, and runs for all.
  Routine prepare(const NamedProgram& program);

 private:
  Device device_;
  std::vector<uint64_t> seeds_;
  Share share_;
  std::map<std::string, Array> arrays_;
};

}  // namespace nnrun
