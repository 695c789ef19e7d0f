// Each fault is one that a real backend or driver could have.
#include <algorithm>
#include <array>
#include <cfenv>
#include <cmath>
#include <csignal>
#include <string_view>
#include <thread>

#include "fault.hpp"
#include "nnrun/support.h"

namespace nnrun::faulty {
namespace {

using Input = Task::Input;

void vendor_tanh(Task& task) {
  if (!task.applies(NNRUN_TANH)) return task.execute();
  task.set_each([](const Input& in, float) { return std::tanh(in(0, 0)); });
}

void unfused_fma(Task& task) {
  if (!task.applies(NNRUN_FMA)) return task.execute();
  task.set_each([](const Input& in, float) { return in(0, 0) * in(1, 0) + in(2, 0); });
}

void sum_order(Task& task) {
  task.it.block = std::max<int64_t>(task.it.k, 1);
  task.execute();
}

void reciprocal_solve(Task& task) {
  task.execute();
  if (!task.is_f32(NNRUN_SOLVE)) return;
  Task first_row = task;
  first_row.it.m = 1;
  first_row.set_each([](const Input& in, float) { return in(1, 0) * (1 / in(0, 0)); });
}

void hidden_pivot(Task& task) {
  task.execute();
  if (!task.is_f32(NNRUN_CHOLESKY)) return;
  task.set_each([](const Input&, float old) { return std::isnan(old) ? 0 : old; });
}

void flushed_subnormals(Task& task) {
  task.execute();
  if (task.it.out.type != NNRUN_F32) return;
  task.set_each([](const Input&, float old) {
    return std::fpclassify(old) == FP_SUBNORMAL ? std::copysign(0.0F, old) : old;
  });
}

/// As if a tile were padded with +0.
void lost_negative_zero(Task& task) {
  task.execute();
  if (task.is_f32(NNRUN_MATMUL)) task.set_each([](const Input&, float old) { return old + 0.0F; });
}

/// As if the launch asked for too many threads, and nobody checked.
void skipped_launch(Task& task) {
  if (task.it.count * task.it.m * task.it.n <= 1024) task.execute();
}

void unwritten_tail(Task& task) {
  if (task.it.n > 16) task.it.n -= task.it.n % 8;
  task.execute();
}

/// The last vector of a row is stored whole.
void out_of_bounds(Task& task) {
  if (task.applies(NNRUN_NEGATE) && task.it.out.stride[NNRUN_AXIS_N] == 1) {
    task.it.n += -task.it.n & 7;
  }
  task.execute();
}

/// The input serves as scratch space.
void changed_input(Task& task) {
  task.execute();
  if (!task.applies(NNRUN_SIGMOID) || task.it.in[0].buffer < 0) return;
  task.it.out = task.it.in[0];
  task.it.function = NNRUN_NEGATE;
  task.execute();
}

/// From an executable's 300th step on, square roots are one ULP too large.
void late_drift(Task& task) {
  task.execute();
  if (task.steps < 300 || !task.applies(NNRUN_SQRT)) return;
  task.set_each([](const Input&, float old) { return std::nextafter(old, INFINITY); });
}

void crash(Task& task) {
  if (task.it.opcode == NNRUN_GATHER) std::raise(SIGSEGV);
  task.execute();
}

/// A table with room for 40 buffers, which only a pack of cases overflows.
void crowded_crash(Task& task) {
  if (task.buffers.size() > 40) std::abort();
  task.execute();
}

void crowded_skip(Task& task) {
  if (task.it.out.buffer < 40) task.execute();
}

void hang(Task& task) {
  while (task.it.opcode == NNRUN_GATHER) std::this_thread::sleep_for(std::chrono::seconds(1));
  task.execute();
}

void missing_function(nnrun_plugin& table) { table.functions &= ~NNRUN_BIT(NNRUN_ERFC); }

void ignored_range(nnrun_plugin& table) {
  table.read = [](nnrun_device* device, nnrun_memory* memory, uint64_t offset, void* destination,
                  uint64_t bytes, nnrun_error* error) -> nnrun_status {
    sound_table.read(device, memory, offset, destination, bytes, error);
    return NNRUN_OK;
  };
}

void changed_rounding(nnrun_plugin& table) {
  table.finish = [](nnrun_device* device, nnrun_error* error) {
    std::fesetround(FE_TONEAREST);
    return sound_table.finish(device, error);
  };
}

void no_driver(nnrun_plugin& table) {
  table.count_devices = [](uint32_t*, nnrun_error* error) {
    return nnrun_fail(error, NNRUN_FAILED, "the driver isn't installed");
  };
}

/// No fault, but a device that the tester must treat apart.
void no_f64(nnrun_plugin& table) {
  table.describe = [](uint32_t index, nnrun_device_info* info, nnrun_error* error) {
    const nnrun_status status = sound_table.describe(index, info, error);
    if (status == NNRUN_OK) info->types &= ~NNRUN_BIT(NNRUN_F64);
    return status;
  };
}

const std::array faults{
    Fault{"vendor_tanh", vendor_tanh},
    Fault{"unfused_fma", unfused_fma},
    Fault{"sum_order", sum_order},
    Fault{"reciprocal_solve", reciprocal_solve},
    Fault{"hidden_pivot", hidden_pivot},
    Fault{"flushed_subnormals", flushed_subnormals},
    Fault{"lost_negative_zero", lost_negative_zero},
    Fault{"skipped_launch", skipped_launch},
    Fault{"unwritten_tail", unwritten_tail},
    Fault{"out_of_bounds", out_of_bounds},
    Fault{"changed_input", changed_input},
    Fault{"late_drift", late_drift},
    Fault{"crash", crash},
    Fault{"crowded_crash", crowded_crash},
    Fault{"crowded_skip", crowded_skip},
    Fault{"hang", hang},
    Fault{.name = "wrong_abi", .edit_table = [](nnrun_plugin& table) { ++table.abi_major; }},
    Fault{.name = "missing_function", .edit_table = missing_function},
    Fault{.name = "ignored_range", .edit_table = ignored_range},
    Fault{.name = "changed_rounding", .edit_table = changed_rounding},
    Fault{.name = "no_driver", .edit_table = no_driver},
    Fault{.name = "no_f64", .edit_table = no_f64},
};

}  // namespace

const Fault& fault_named(const char* name) {
  const auto* found = std::ranges::find(faults, std::string_view(name), &Fault::name);
  if (found == faults.end()) std::abort();
  return *found;
}

}  // namespace nnrun::faulty
