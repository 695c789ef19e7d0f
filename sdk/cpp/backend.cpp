#include "sdk/backend.hpp"

#include <vector>

#include "base/float_environment.hpp"
#include "nnrun/support.h"
#include "sdk/monitor.hpp"
#include "sdk/transfers.hpp"

namespace nnrun::sdk {
namespace {

Backend* exported = nullptr;
const nnrun_plugin* exported_table = nullptr;

Device& unwrap(nnrun_device* device) { return *reinterpret_cast<Device*>(device); }
Memory& unwrap(nnrun_memory* memory) { return *reinterpret_cast<Memory*>(memory); }
Executable& unwrap(nnrun_executable* it) { return *reinterpret_cast<Executable*>(it); }

template <typename Work>
nnrun_status guarded(nnrun_error* error, Work work) noexcept {
  const DefaultFloatEnvironment environment;
  try {
    work();
    return NNRUN_OK;
  } catch (const Failure& failure) {
    return nnrun_fail(error, failure.status(), "%s", failure.what());
  } catch (const std::bad_alloc&) {
    return nnrun_fail(error, NNRUN_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const std::exception& exception) {
    return nnrun_fail(error, NNRUN_FAILED, "%s", exception.what());
  }
}

void require_device(uint32_t index) {
  if (index >= exported->count_devices()) {
    throw Failure(NNRUN_INVALID, "there is no device " + std::to_string(index));
  }
}

void require_size(uint32_t size, size_t needed) {
  if (size < needed) throw Failure(NNRUN_INVALID, "a struct is too small for this ABI");
}

nnrun_status count_devices(uint32_t* count, nnrun_error* error) {
  return guarded(error, [&] { *count = exported->count_devices(); });
}

nnrun_status describe(uint32_t index, nnrun_device_info* info, nnrun_error* error) {
  return guarded(error, [&] {
    require_size(info->size, sizeof(*info));
    require_device(index);
    exported->describe(index, *info);
  });
}

nnrun_status open(uint32_t index, const nnrun_device_options* options, nnrun_device** device,
                  nnrun_error* error) {
  return guarded(error, [&] {
    require_size(options->size, sizeof(*options));
    require_device(index);
    *device = reinterpret_cast<nnrun_device*>(exported->open(index, *options).release());
  });
}

nnrun_status allocate(nnrun_device* device, uint64_t bytes, nnrun_memory** memory,
                      nnrun_error* error) {
  return guarded(error, [&] {
    *memory = reinterpret_cast<nnrun_memory*>(unwrap(device).allocate(bytes).release());
  });
}

nnrun_status write(nnrun_device* /*device*/, nnrun_memory* memory, uint64_t offset,
                   const void* source, uint64_t bytes, nnrun_error* error) {
  const nnrun_status status = nnrun_check_range(offset, bytes, unwrap(memory).bytes(), error);
  if (status != NNRUN_OK || bytes == 0) return status;
  return guarded(error, [&] { unwrap(memory).write(offset, source, bytes); });
}

nnrun_status read(nnrun_device* device, nnrun_memory* memory, uint64_t offset, void* destination,
                  uint64_t bytes, nnrun_error* error) {
  const nnrun_status status = nnrun_check_range(offset, bytes, unwrap(memory).bytes(), error);
  if (status != NNRUN_OK) return status;
  return guarded(error, [&] {
    // Even an empty read reports what failed before it.
    bytes == 0 ? unwrap(device).finish() : unwrap(memory).read(offset, destination, bytes);
  });
}

nnrun_status prepare(nnrun_device* device, const nnrun_program* program,
                     nnrun_memory* const* bindings, nnrun_executable** executable,
                     nnrun_error* error) {
  const nnrun_status status = nnrun_check_program(program, exported_table, error);
  if (status != NNRUN_OK) return status;
  return guarded(error, [&] {
    std::vector<Memory*> memories(program->buffer_count);
    for (size_t index = 0; index < memories.size(); ++index) {
      const nnrun_buffer& buffer = *nnrun_buffer_at(program, index);
      if (buffer.storage != NNRUN_BOUND) continue;
      if (bindings[index] == nullptr ||
          unwrap(bindings[index]).bytes() < buffer.count * nnrun_type_size(buffer.type)) {
        throw Failure(NNRUN_INVALID, "buffer " + std::to_string(index) + " lacks its memory");
      }
      memories[index] = &unwrap(bindings[index]);
    }
    *executable =
        reinterpret_cast<nnrun_executable*>(unwrap(device).prepare(*program, memories).release());
  });
}

nnrun_status run(nnrun_device* /*device*/, nnrun_executable* executable, uint64_t first,
                 uint64_t end, nnrun_error* error) {
  return guarded(error, [&] { unwrap(executable).run(first, end); });
}

nnrun_status finish(nnrun_device* device, nnrun_error* error) {
  return guarded(error, [&] { unwrap(device).finish(); });
}

Transfers* transfers() { return dynamic_cast<Transfers*>(exported); }

nnrun_status upload(nnrun_device* /*device*/, nnrun_memory* memory, uint64_t offset,
                    const void* source, uint64_t bytes, nnrun_error* error) {
  const nnrun_status status = nnrun_check_range(offset, bytes, unwrap(memory).bytes(), error);
  if (status != NNRUN_OK || bytes == 0) return status;
  return guarded(error, [&] { transfers()->upload(unwrap(memory), offset, source, bytes); });
}

Place unwrap(const nnrun_place& place, uint64_t bytes) {
  if (place.device == nullptr) return {.rank = place.rank};
  nnrun_error error;
  if (nnrun_check_range(place.offset, bytes, unwrap(place.memory).bytes(), &error) != NNRUN_OK) {
    throw Failure(NNRUN_INVALID, error.message);
  }
  return {&unwrap(place.device), &unwrap(place.memory), place.offset};
}

nnrun_status move_bytes(const nnrun_move* moves, uint32_t count, nnrun_error* error) {
  return guarded(error, [&] {
    std::vector<Move> checked;
    for (const auto& [from, to, bytes] : std::span(moves, count)) {
      const Move move{unwrap(from, bytes), unwrap(to, bytes), bytes};
      if (bytes > 0) checked.push_back(move);
    }
    transfers()->move(checked);
  });
}

nnrun_status join(nnrun_device* device, nnrun_error* error) {
  return guarded(error, [&] { transfers()->join(unwrap(device)); });
}

nnrun_status invite(nnrun_invitation* invitation, nnrun_error* error) {
  return guarded(error, [&] { transfers()->invite(*invitation); });
}

nnrun_status connect(nnrun_device* device, const nnrun_invitation* invitation, uint32_t rank,
                     uint32_t count, nnrun_error* error) {
  return guarded(error, [&] { transfers()->connect(unwrap(device), *invitation, rank, count); });
}

Monitor* monitor() { return dynamic_cast<Monitor*>(exported); }

nnrun_status check_device(uint32_t index, nnrun_error* error) {
  return guarded(error, [&] {
    require_device(index);
    monitor()->check_device(index);
  });
}

nnrun_status free_memory(nnrun_device* device, nnrun_free_memory* memory, nnrun_error* error) {
  return guarded(error, [&] { *memory = monitor()->free_memory(unwrap(device)); });
}

nnrun_status poll(nnrun_device* device, nnrun_error* error) {
  return guarded(error, [&] { monitor()->poll(unwrap(device)); });
}

const void* extension(const char* name) {
  static const nnrun_monitor monitor_table{.size = sizeof(nnrun_monitor),
                                           .check_device = check_device,
                                           .free_memory = free_memory,
                                           .poll = poll};
  if (monitor() != nullptr && std::string_view(name) == NNRUN_MONITOR_NAME) return &monitor_table;
  static const nnrun_transfers table{.size = sizeof(nnrun_transfers),
                                     .upload = upload,
                                     .move = move_bytes,
                                     .join = join,
                                     .invite = invite,
                                     .connect = connect};
  return transfers() != nullptr && std::string_view(name) == NNRUN_TRANSFERS_NAME ? &table
                                                                                  : nullptr;
}

template <typename Handle>
void destroy(nnrun_device* /*device*/, Handle* handle) {
  const DefaultFloatEnvironment environment;
  delete &unwrap(handle);
}

}  // namespace

const nnrun_plugin* export_plugin(const char* name, Backend& backend) {
  static const nnrun_plugin table{.size = sizeof(nnrun_plugin),
                                  .abi_major = NNRUN_ABI_MAJOR,
                                  .abi_minor = NNRUN_ABI_MINOR,
                                  .name = name,
                                  .version = NNRUN_SDK_VERSION,
                                  .arithmetic_versions = NNRUN_BIT(NNRUN_ARITHMETIC_VERSION),
                                  .opcodes = NNRUN_BIT(NNRUN_OPCODE_COUNT) - 1,
                                  .functions = NNRUN_BIT(NNRUN_FUNCTION_COUNT) - 1,
                                  .count_devices = count_devices,
                                  .describe = describe,
                                  .open = open,
                                  .close = [](nnrun_device* device) { destroy(device, device); },
                                  .allocate = allocate,
                                  .release = destroy<nnrun_memory>,
                                  .write = write,
                                  .read = read,
                                  .prepare = prepare,
                                  .discard = destroy<nnrun_executable>,
                                  .run = run,
                                  .finish = finish,
                                  .extension = extension};
  // In a static's initialiser, so that threads that enter at once don't race.
  static const nnrun_plugin* const registered = (exported = &backend, exported_table = &table);
  return registered;
}

}  // namespace nnrun::sdk
