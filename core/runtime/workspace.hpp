#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ir/named_program.hpp"
#include "runtime/device.hpp"
#include "runtime/routine.hpp"

namespace nnrun {

class DeviceLink;
struct HostTable;
struct StreamedData;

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

/// The named arrays on one device, for some members of an ensemble. An array that isn't common to
/// them holds each member's copy, one after another.
class Workspace {
 public:
  /// With a link, its devices share the training rows.
  explicit Workspace(Device device, int64_t members = 1, std::shared_ptr<DeviceLink> link = {})
      : device_(std::move(device)), members_(members), link_(std::move(link)) {}

  const Device& device() const { return device_; }
  int64_t members() const { return members_; }
  /// Programs that train here are written for it.
  Share share() const;
  /// Null for a device that trains alone.
  DeviceLink* link() const { return link_.get(); }
  /// Its contents are undefined.
  const Array& allocate(const std::string& name, Type type, int64_t count);
  /// Allocates the arrays that one member of a program lacks, and touches none.
  void reserve(const NamedProgram& program);
  const Array& operator[](const std::string& name) const { return arrays_.at(name); }
  /// These tables stay on the host, and routines fetch their rows when they need them.
  void stream(std::shared_ptr<StreamedData> data) { streamed_ = std::move(data); }
  bool is_streamed() const { return streamed_ != nullptr; }

  /// Binds each name to the array that has it, or else to a new one of zeros. This brings a
  /// streamed table onto the device.
  Bindings bind(const NamedProgram& program);
  /// `program` is written for one member, and runs for all.
  Routine prepare(const NamedProgram& program);
  /// Each run of a routine that is prepared from now on first shows its program to `before_run`.
  void watch(std::function<void(const NamedProgram&)> before_run) {
    watcher_ = std::move(before_run);
  }

 private:
  const HostTable* streamed_table(const std::string& name) const;
  const Memory& memory_for(const NamedProgram& program, const std::string& name);
  Routine make_routine(const NamedProgram& program);

  Device device_;
  int64_t members_;
  std::shared_ptr<DeviceLink> link_;
  std::shared_ptr<StreamedData> streamed_;
  std::map<std::string, Array> arrays_;
  std::function<void(const NamedProgram&)> watcher_;
};

}  // namespace nnrun
