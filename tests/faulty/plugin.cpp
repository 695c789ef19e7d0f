#include <algorithm>

#include "entry.hpp"
#include "fault.hpp"
#include "nnrun/walker.h"
#include "reference/executable.hpp"
#include "sdk/host_memory.hpp"

namespace nnrun::faulty {
namespace {

/// The label of the instruction that `with_step_marker` adds.
constexpr const char* step_marker = "a step begins";

/// Kernels don't see loops, so the ranged loop gets a first instruction that stands for a step.
std::vector<nnrun_instruction> with_step_marker(const nnrun_program& program,
                                                std::vector<nnrun_buffer>& buffers) {
  std::vector<nnrun_instruction> instructions(program.instruction_count);
  for (size_t index = 0; index < program.instruction_count; ++index) {
    instructions[index] = *nnrun_instruction_at(&program, index);
  }
  const auto ranged = std::ranges::find_if(
      instructions, [](const nnrun_instruction& it) { return (it.flags & NNRUN_RANGED) != 0; });
  if (ranged == instructions.end()) return instructions;
  const auto place = static_cast<int32_t>(ranged - instructions.begin());
  for (int32_t index = 0; index <= place; ++index) {
    if (index + static_cast<int32_t>(instructions[index].body) >= place) ++instructions[index].body;
  }
  for (nnrun_buffer& buffer : buffers) buffer.owner += buffer.owner > place ? 1 : 0;
  const nnrun_operand unused{.buffer = NNRUN_UNUSED};
  instructions.insert(ranged + 1,
                      {.opcode = NNRUN_IOTA,
                       .m = 1,
                       .n = 1,
                       .k = 1,
                       .block = 1,
                       .out = {.buffer = static_cast<int32_t>(buffers.size()), .type = NNRUN_I32},
                       .in = {unused, unused, unused},
                       .label = step_marker});
  buffers.push_back({.count = 1, .type = NNRUN_I32, .storage = NNRUN_LOCAL, .owner = place});
  return instructions;
}

class Device final : public sdk::Device {
 public:
  explicit Device(const Fault& fault) : fault_(fault) {}

 private:
  std::unique_ptr<sdk::Memory> allocate(uint64_t bytes) override {
    return std::make_unique<sdk::HostMemory>(bytes);
  }

  std::unique_ptr<sdk::Executable> prepare(const nnrun_program& program,
                                           std::span<sdk::Memory* const> bindings) override {
    std::vector<nnrun_buffer> buffers(program.buffer_count);
    for (size_t index = 0; index < program.buffer_count; ++index) {
      buffers[index] = *nnrun_buffer_at(&program, index);
    }
    const std::vector<nnrun_instruction> instructions = with_step_marker(program, buffers);
    std::vector<sdk::Memory*> memories(bindings.begin(), bindings.end());
    memories.resize(buffers.size());
    const nnrun_program marked{.size = sizeof(marked),
                               .arithmetic_version = program.arithmetic_version,
                               .flags = program.flags,
                               .buffer_count = static_cast<uint32_t>(buffers.size()),
                               .buffer_stride = sizeof(nnrun_buffer),
                               .instruction_count = static_cast<uint32_t>(instructions.size()),
                               .instruction_stride = sizeof(nnrun_instruction),
                               .buffers = buffers.data(),
                               .instructions = instructions.data()};
    return reference::make_executable(
        marked, memories,
        [kernel = fault_.kernel, steps = uint64_t{0}](const nnrun_instruction& it,
                                                      reference::Buffers data) mutable {
          Task task{it, data, steps};
          if (std::string_view(it.label) == step_marker) {
            ++steps;
          } else {
            kernel(task);
          }
        });
  }

  const Fault& fault_;
};

class Backend final : public sdk::Backend {
 public:
  explicit Backend(const Fault& fault) : fault_(fault) {}

 private:
  uint32_t count_devices() override { return 1; }

  void describe(uint32_t /*index*/, nnrun_device_info& info) override {
    info = {.size = info.size, .kind = NNRUN_DEVICE_CPU, .types = sdk::all_types};
    sdk::set_text(info.name, "a faulty device");
    sdk::set_text(info.driver, fault_.name);
  }

  std::unique_ptr<sdk::Device> open(uint32_t /*index*/,
                                    const nnrun_device_options& /*options*/) override {
    return std::make_unique<Device>(fault_);
  }

  const Fault& fault_;
};

}  // namespace

void Task::set_each(const std::function<float(const Input&, float)>& value) const {
  for (int64_t point = 0; point < it.count * it.m * it.n; ++point) {
    const auto element = [&](const nnrun_operand& view, int64_t k) -> float& {
      return reinterpret_cast<float*>(buffers[view.buffer])[nnrun_element(
          &view, point / (it.m * it.n), point / it.n % it.m, point % it.n, k)];
    };
    const Input input = [&](int index, int64_t k) {
      const nnrun_operand& view = it.in[index];
      return view.buffer < 0 ? static_cast<float>(view.constant) : element(view, k);
    };
    element(it.out, 0) = value(input, element(it.out, 0));
  }
}

const nnrun_plugin* faulty_plugin(const char* name) {
  static Backend backend(fault_named(name));
  static const nnrun_plugin table = [&] {
    nnrun_plugin edited = *sdk::export_plugin(name, backend);
    sound_table = edited;
    if (const auto edit = fault_named(name).edit_table) edit(edited);
    return edited;
  }();
  return &table;
}

}  // namespace nnrun::faulty
