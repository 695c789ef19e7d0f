#pragma once

#include <functional>

#include "reference/kernels.hpp"

namespace nnrun::faulty {

/// One task of nnrun/walker.h, for a fault to carry out in its own way.
struct Task {
  nnrun_instruction it;
  reference::Buffers buffers;
  /// How many iterations of its ranged loop this executable has begun, over all of its runs.
  uint64_t steps = 0;

  void execute() const { reference::execute(it, buffers); }
  bool is_f32(uint32_t opcode) const { return it.opcode == opcode && it.out.type == NNRUN_F32; }
  bool applies(uint32_t function) const { return is_f32(NNRUN_MAP) && it.function == function; }
  /// Of f32 only. `input(operand, k)` gives an input's value at the element.
  using Input = std::function<float(int, int64_t)>;
  void set_each(const std::function<float(const Input& input, float old)>& value) const;
};

/// The reference plugin with one thing wrong.
struct Fault {
  const char* name;
  void (*kernel)(Task& task) = [](Task& task) { task.execute(); };
  void (*edit_table)(nnrun_plugin& table) = nullptr;
};

/// The table before any edit, for the edited functions to call.
inline nnrun_plugin sound_table;

/// The fault of that name; aborts if there is none.
const Fault& fault_named(const char* name);

}  // namespace nnrun::faulty
