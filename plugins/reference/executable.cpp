#include "reference/executable.hpp"

#include <cstdlib>
#include <deque>
#include <vector>

#include "nnrun/support.h"
#include "nnrun/walker.h"
#include "sdk/host_memory.hpp"

namespace nnrun::reference {
namespace {

class WalkedProgram final : public sdk::Executable {
 public:
  WalkedProgram(const nnrun_program& program, std::span<sdk::Memory* const> bindings, Kernel kernel)
      : program_(nnrun_copy_program(&program), std::free), kernel_(std::move(kernel)) {
    if (!program_) throw std::bad_alloc();
    for (size_t index = 0; index < bindings.size(); ++index) {
      auto* memory = static_cast<sdk::HostMemory*>(bindings[index]);
      if (memory == nullptr) memory = &locals_.emplace_back(nnrun_walk_bytes(&program, index));
      buffers_.push_back(memory->data());
    }
  }

  void run(uint64_t first, uint64_t end) override {
    nnrun_error error;
    const nnrun_status status = nnrun_walk(program_.get(), first, end, call_kernel, this, &error);
    if (status != NNRUN_OK) throw sdk::Failure(status, error.message);
  }

 private:
  static nnrun_status call_kernel(void* context, const nnrun_instruction* task,
                                  nnrun_error* error) noexcept {
    const auto& self = *static_cast<WalkedProgram*>(context);
    try {
      self.kernel_(*task, self.buffers_);
      return NNRUN_OK;
    } catch (const std::exception& exception) {
      return nnrun_fail(error, NNRUN_FAILED, "%s", exception.what());
    }
  }

  std::unique_ptr<nnrun_program, void (*)(void*)> program_;
  Kernel kernel_;
  std::deque<sdk::HostMemory> locals_;
  std::vector<std::byte*> buffers_;
};

}  // namespace

std::unique_ptr<sdk::Executable> make_executable(const nnrun_program& program,
                                                 std::span<sdk::Memory* const> bindings,
                                                 Kernel kernel) {
  return std::make_unique<WalkedProgram>(program, bindings, std::move(kernel));
}

}  // namespace nnrun::reference
