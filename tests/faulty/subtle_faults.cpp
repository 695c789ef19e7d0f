#include <unistd.h>

#include <atomic>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <string_view>

#include "fault.hpp"
#include "nnrun/monitor.h"
#include "nnrun/support.h"

namespace nnrun::faulty {
namespace {

void execute_and_scale_if(bool is_wrong, const Task& task, float factor) {
  task.execute();
  if (is_wrong) task.set_each([=](const Task::Input&, float old) { return old * factor; });
}

/// Kernels see one instruction, so `prepare` marks those that `Picks` finds by their surroundings.
template <bool (*Picks)(const nnrun_program& program, size_t index)>
void mark(nnrun_plugin& table) {
  table.prepare = [](nnrun_device* device, const nnrun_program* program,
                     nnrun_memory* const* bindings, nnrun_executable** executable,
                     nnrun_error* error) {
    const std::unique_ptr<nnrun_program, void (*)(void*)> copy(nnrun_copy_program(program), free);
    for (size_t index = 0; index < copy->instruction_count; ++index) {
      if (!Picks(*program, index)) continue;
      const_cast<nnrun_instruction*>(nnrun_instruction_at(copy.get(), index))->label = "marked";
    }
    return sound_table.prepare(device, copy.get(), bindings, executable, error);
  };
}

template <uint32_t Function>
void wrong_where_marked(Task& task) {
  execute_and_scale_if(std::string_view(task.it.label) == "marked" && task.applies(Function), task,
                       1.001F);
}

/// With the next instruction, unless that only stores its result.
bool is_fused(const nnrun_program& program, size_t index) {
  return index + 1 < program.instruction_count &&
         nnrun_instruction_at(&program, index + 1)->function != NNRUN_COPY;
}

/// Adam takes square roots, and evaluating doesn't.
bool only_evaluates(const nnrun_program& program, size_t /*index*/) {
  for (size_t other = 0; other < program.instruction_count; ++other) {
    if (nnrun_instruction_at(&program, other)->function == NNRUN_SQRT) return false;
  }
  return true;
}

/// Sound until MOODY_FAULT is set. MOODY_DRIVER is its driver.
void moody(Task& task) {
  execute_and_scale_if(std::getenv("MOODY_FAULT") != nullptr && task.applies(NNRUN_TANH), task, 9);
}

void moody_driver(nnrun_plugin& table) {
  table.describe = [](uint32_t index, nnrun_device_info* info, nnrun_error* error) {
    const nnrun_status status = sound_table.describe(index, info, error);
    if (const char* driver = std::getenv("MOODY_DRIVER")) {
      std::snprintf(info->driver, sizeof(info->driver), "%s", driver);
    }
    return status;
  };
}

[[noreturn]] void hang_aloud() {
  std::fputs("the device hangs\n", stderr);
  while (true) pause();
}

/// Fails for good after it has run LOST_AFTER programs, or with LOST_HANGS never answers again.
void lost_device(nnrun_plugin& table) {
  table.run = [](nnrun_device* device, nnrun_executable* executable, uint64_t first, uint64_t end,
                 nnrun_error* error) {
    static std::atomic<uint64_t> runs = 0;
    const char* most = std::getenv("LOST_AFTER");
    if (most != nullptr && ++runs > std::strtoull(most, nullptr, 10)) {
      if (std::getenv("LOST_HANGS") != nullptr) hang_aloud();
      return nnrun_fail(error, NNRUN_FAILED, "the device has fallen off the bus");
    }
    return sound_table.run(device, executable, first, end, error);
  };
}

/// Its monitor reports a broken connection. It hangs as `lost_device` does.
void broken_link(nnrun_plugin& table) {
  lost_device(table);
  static const nnrun_monitor monitor{
      .size = sizeof(nnrun_monitor),
      .check_device = [](uint32_t, nnrun_error*) -> nnrun_status { return NNRUN_OK; },
      .free_memory = [](nnrun_device*, nnrun_free_memory*, nnrun_error*) -> nnrun_status {
        return NNRUN_OK;
      },
      .poll =
          [](nnrun_device*, nnrun_error* error) {
            return nnrun_fail(error, NNRUN_FAILED, "the connection has broken");
          }};
  table.extension = [](const char* name) -> const void* {
    return std::string_view(name) == NNRUN_MONITOR_NAME ? &monitor : nullptr;
  };
}

void crash_at_listing(nnrun_plugin& table) {
  table.count_devices = [](uint32_t*, nnrun_error*) -> nnrun_status {
    std::puts("a driver's last words");
    std::fflush(stdout);
    std::abort();
  };
}

}  // namespace

const Fault& fault_named(const char* name) {
  static const std::map<std::string_view, Fault> faults{
      {"fused_sqrt", {"fused_sqrt", wrong_where_marked<NNRUN_SQRT>, mark<is_fused>}},
      {"wrong_evaluation",
       {"wrong_evaluation", wrong_where_marked<NNRUN_TANH>, mark<only_evaluates>}},
      {"moody", {"moody", moody, moody_driver}},
      {"lost_device", {.name = "lost_device", .edit_table = lost_device}},
      {"broken_link", {.name = "broken_link", .edit_table = broken_link}},
      {"crash_at_loading", {.name = "", .edit_table = [](nnrun_plugin&) { std::raise(SIGSEGV); }}},
      {"crash_at_listing", {.name = "", .edit_table = crash_at_listing}},
  };
  return faults.at(name);
}

}  // namespace nnrun::faulty
