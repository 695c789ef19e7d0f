#include "runtime/device.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/float_environment.hpp"
#include "base/memory.hpp"
#include "ir/catalog.hpp"
#include "runtime/discovery.hpp"

namespace nnrun {
namespace {

bool contains(uint64_t set, uint32_t member) { return (set & NNRUN_BIT(member)) != 0; }

void require_support(const Device& device, const Program& program) {
  const nnrun_plugin& table = device.plugin().table();
  const DeviceInfo& info = device.info();
  if (!contains(table.arithmetic_versions, NNRUN_ARITHMETIC_VERSION)) {
    throw SystemError("backend {}: it lacks arithmetic version {}", table.name,
                      NNRUN_ARITHMETIC_VERSION);
  }
  for (const nnrun_instruction& instruction : program.instructions()) {
    if (!contains(table.opcodes, instruction.opcode)) {
      throw SystemError("backend {}: it lacks the instruction {}", table.name,
                        opcode_name(instruction.opcode));
    }
    const bool applies = instruction.opcode == NNRUN_MAP || instruction.opcode == NNRUN_REDUCE;
    if (applies && !contains(table.functions, instruction.function)) {
      throw SystemError("backend {}: it lacks the function {}", table.name,
                        function_info(instruction.function).name);
    }
  }
  for (const nnrun_buffer& buffer : program.buffers()) {
    if (!contains(info.types, buffer.type)) {
      throw SystemError("backend {}: {} has no {}", table.name, info.name, type_name(buffer.type));
    }
    if ((program.flags() & NNRUN_FAST_MATH) == 0 && !info.inexact[buffer.type].empty()) {
      throw SystemError(R"(backend {}: {} can't compute {} exactly: {}. It can run math = "fast")",
                        table.name, info.name, type_name(buffer.type), info.inexact[buffer.type]);
    }
  }
}

std::vector<nnrun_memory*> binding_table(const Program& program, const Bindings& bindings) {
  std::vector<nnrun_memory*> table;
  for (const nnrun_buffer& buffer : program.buffers()) {
    const auto bound = bindings.find(static_cast<int32_t>(table.size()));
    const bool given = bound != bindings.end();
    if (given != (buffer.storage == NNRUN_BOUND) ||
        (given && bound->second.bytes() < buffer.count * nnrun_type_size(buffer.type))) {
      throw std::logic_error(fmt::format("buffer {} is wrongly bound", table.size()));
    }
    table.push_back(given ? bound->second.handle() : nullptr);
  }
  return table;
}

nnrun_free_memory free_memory_of(const Plugin& plugin, nnrun_device* device) {
  nnrun_free_memory memory{UINT64_MAX, UINT64_MAX};
  if (const nnrun_monitor* monitor = plugin.monitor()) {
    nnrun_error error{};
    plugin.check(monitor->free_memory(device, &memory, &error), error);
  }
  return memory;
}

}  // namespace

Device::Device(Plugin plugin, uint32_t index, uint32_t threads, uint64_t memory_limit,
               uint64_t sharers) {
  const DefaultFloatEnvironment environment;
  const std::vector<DeviceInfo> devices = plugin.devices();
  if (index >= devices.size()) {
    throw SystemError("backend {}: there is no device {}; it has {}, numbered from 0",
                      plugin.name(), index, devices.size());
  }
  const std::filesystem::path cache = cache_folder();
  const std::string own_cache = (cache / plugin.name()).string();
  const nnrun_device_options options{.size = sizeof(options),
                                     .threads = threads,
                                     .cache_folder = cache.empty() ? nullptr : own_cache.c_str()};
  nnrun_device* opened = nullptr;
  nnrun_error error{};
  plugin.check(plugin.table().open(index, &options, &opened, &error), error);
  std::shared_ptr<nnrun_device> handle(opened, plugin.table().close);
  DeviceInfo info = devices[index];
  const uint64_t most = std::min(memory_limit == 0 ? UINT64_MAX : memory_limit,
                                 std::max<uint64_t>(free_memory_of(plugin, opened).bytes, 1));
  if (most != UINT64_MAX && (info.memory_bytes == 0 || most < info.memory_bytes)) {
    info.memory_bytes = most;
  }
  state_ = std::make_shared<const State>(std::move(plugin), info, handle, memory_limit, sharers);
}

std::shared_ptr<void> Device::claim() const {
  if (state_->is_claimed.exchange(true))
    throw SystemError("backend {}: the device is in use; open it once more", plugin().name());
  return {nullptr, [state = state_](void*) { state->is_claimed = false; }};
}

std::string Device::name() const {
  return plugin().devices().size() == 1 ? plugin().name()
                                        : fmt::format("{}:{}", plugin().name(), info().index);
}

uint64_t Device::room(uint64_t for_the_host) const {
  const auto left_of = [](uint64_t all, uint64_t used) { return all - std::min(all, used); };
  uint64_t room = free_memory().bytes;
  if (info().memory_bytes != 0) room = std::min(room, left_of(info().memory_bytes, bytes_held()));
  if (info().kind != NNRUN_DEVICE_CPU) return room;
  return std::min(room, left_of(memory_left(), for_the_host) / state_->sharers);
}

Memory Device::allocate(uint64_t bytes) const { return {*this, bytes}; }

Executable Device::prepare(Program& program, const Bindings& bindings) const {
  return {*this, program, bindings};
}

void Device::finish() const {
  call(&nnrun_plugin::finish);
  state_->has_new_work = false;
}

nnrun_free_memory Device::free_memory() const { return free_memory_of(plugin(), handle()); }

void Device::poll() const {
  if (const nnrun_monitor* monitor = plugin().monitor()) {
    nnrun_error error{};
    plugin().check(monitor->poll(handle(), &error), error);
  }
}

Memory::Memory(const Device& device, uint64_t bytes) : device_(device), bytes_(bytes) {
  const uint64_t limit = device.state_->memory_limit;
  if (limit != 0 && bytes > limit - device.bytes_held()) {
    throw SystemError(
        "backend {}: backend.memory_limit allows {} bytes, {} are in use, and {} more are needed. "
        "Raise it, or use a smaller train.batch",
        device.plugin().name(), limit, device.bytes_held(), bytes);
  }
  nnrun_memory* allocated = nullptr;
  device.call(&nnrun_plugin::allocate, bytes, &allocated);
  device.state_->bytes_held += bytes;
  handle_.reset(allocated, [device, bytes](nnrun_memory* memory) {
    device.state_->bytes_held -= bytes;
    device.plugin().table().release(device.handle(), memory);
  });
}

void Memory::write_bytes(std::span<const std::byte> source, uint64_t offset) const {
  device_.call(&nnrun_plugin::write, handle(), offset, source.data(), source.size());
}

void Memory::read_bytes(std::span<std::byte> destination, uint64_t offset) const {
  device_.call(&nnrun_plugin::read, handle(), offset, destination.data(), destination.size());
  device_.state_->has_new_work = false;
}

Executable::Executable(const Device& device, Program& program, const Bindings& bindings)
    : device_(device) {
  const nnrun_program view = program.view();
  require_support(device, program);
  nnrun_executable* prepared = nullptr;
  device.call(&nnrun_plugin::prepare, &view, binding_table(program, bindings).data(), &prepared);
  // The deleter holds the bindings, so that they are released after it has run.
  handle_.reset(prepared, [device, bindings](nnrun_executable* executable) {
    device.plugin().table().discard(device.handle(), executable);
  });
}

void Executable::run(uint64_t first, uint64_t end) const {
  if (!std::exchange(has_run_, true)) device_.state_->has_new_work = true;
  device_.call(&nnrun_plugin::run, handle_.get(), first, end);
}

}  // namespace nnrun
