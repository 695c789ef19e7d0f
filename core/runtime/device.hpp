#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "ir/program.hpp"
#include "runtime/heartbeat.hpp"
#include "runtime/plugin.hpp"

// Handles on a plugin's objects. Copies share the object, and each keeps alive what it depends on,
// so the ABI's lifetime rules hold by construction. Failures throw SystemError.
namespace nnrun {

class Memory;
class Executable;

/// The memory of each bound buffer, by the buffer's index (`Operand::buffer`).
using Bindings = std::map<int32_t, Memory>;

class Device {
 public:
  /// A `memory_limit`, in bytes, caps `info().memory_bytes` and what `allocate` hands out.
  /// The former is also no more than was free when the device was opened.
  /// `sharers` are the processes of the run on this machine, which share its memory.
  Device(Plugin plugin, uint32_t index, uint32_t threads = 0, uint64_t memory_limit = 0,
         uint64_t sharers = 1);

  /// "cpu", or "opencl:1" where the backend has several devices.
  std::string name() const;
  /// What can still be allocated, as far as is known. Where that is the host's memory, the host is
  /// still to take `for_the_host` of it.
  uint64_t room(uint64_t for_the_host = 0) const;

  const Plugin& plugin() const { return state_->plugin; }
  const DeviceInfo& info() const { return state_->info; }
  nnrun_device* handle() const { return state_->handle.get(); }

  /// The ABI forbids overlapping calls on a device, so this throws while an earlier result lives.
  std::shared_ptr<void> claim() const;

  Memory allocate(uint64_t bytes) const;
  /// What has been allocated and not released. An executable's own memory isn't in it.
  uint64_t bytes_held() const { return state_->bytes_held; }
  /// Refuses, by name, a program that needs what the plugin or the device lacks.
  Executable prepare(Program& program, const Bindings& bindings) const;
  void finish() const;

  /// At this moment. Both figures are UINT64_MAX unless the plugin tells them.
  nnrun_free_memory free_memory() const;
  /// Throws if work under way is known never to end. Any thread may call it at any time.
  void poll() const;
  /// Of a thread that is in a call to this device.
  Activity activity() const {
    return state_->has_new_work ? Activity::first_run : Activity::on_device;
  }

  /// Calls a function of the plugin's table on this device, and checks its status.
  template <typename Function, typename... Args>
  void call(Function nnrun_plugin::* function, Args... args) const {
    const bool compiles = std::is_same_v<Function, decltype(nnrun_plugin::prepare)>;
    const ActivityScope scope(compiles ? Activity::on_host : activity());
    nnrun_error error;
    error.message[0] = '\0';
    plugin().check((plugin().table().*function)(handle(), args..., &error), error);
  }

 private:
  friend class Memory;
  friend class Executable;
  struct State {
    Plugin plugin;
    DeviceInfo info;
    std::shared_ptr<nnrun_device> handle;
    uint64_t memory_limit = 0, sharers = 1;
    mutable uint64_t bytes_held = 0;
    /// An executable has run for the first time since the host last waited for the device.
    mutable bool has_new_work = false;
    mutable std::atomic<bool> is_claimed = false;
  };
  std::shared_ptr<const State> state_;
};

class Memory {
 public:
  const Device& device() const { return device_; }
  uint64_t bytes() const { return bytes_; }
  nnrun_memory* handle() const { return handle_.get(); }

  void write_bytes(std::span<const std::byte> source, uint64_t offset = 0) const;
  void read_bytes(std::span<std::byte> destination, uint64_t offset = 0) const;

  template <typename T>
  void write(const std::vector<T>& values) const {
    write_bytes(std::as_bytes(std::span(values)));
  }
  template <typename T>
  std::vector<T> read() const {
    std::vector<T> values(bytes_ / sizeof(T));
    read_bytes(std::as_writable_bytes(std::span(values)));
    return values;
  }

 private:
  friend class Device;
  Memory(const Device& device, uint64_t bytes);

  Device device_;
  uint64_t bytes_;
  std::shared_ptr<nnrun_memory> handle_;
};

class Executable {
 public:
  /// May return before the work is done. The range is that of the program's ranged loop.
  void run(uint64_t first = 0, uint64_t end = UINT64_MAX) const;

 private:
  friend class Device;
  Executable(const Device& device, Program& program, const Bindings& bindings);

  Device device_;
  std::shared_ptr<nnrun_executable> handle_;
  mutable bool has_run_ = false;
};

}  // namespace nnrun
