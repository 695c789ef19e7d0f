#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sdk/tree.hpp"

namespace nnrun::gpu {

/// A matrix as BLAS takes it: `height` consecutive elements in each of `width` lines.
struct BlasMatrix {
  sdk::Operand first;
  int64_t height, width, line;
  bool transposed = false;
};

/// result = left * right, in f32. Every matrix starts at a multiple of 16 bytes.
struct LibraryGemm {
  BlasMatrix left, right, result;
};

struct Kernel {
  std::string name;
  size_t source = 0;  ///< Which of the module's sources has it
  int64_t work_groups = 1;
  int threads = 1;
  int64_t shared_bytes = 0;
  bool starts_early = false;    ///< It may be set up while the kernel in front runs.
  bool is_cooperative = false;  ///< All its work-groups must run at once.
  /// Its first arguments are these memories: a buffer's index stands for its binding, and the
  /// numbers after the buffers for the module's scratch blocks.
  std::vector<int> memories;
  /// Then comes an int32 for each of these depths: the iteration of the loop there.
  std::vector<int> loops;
  /// If set, this takes the kernel's place, and its operands' buffers are memories.
  std::optional<LibraryGemm> gemm;
};

/// A launch, or else a loop over steps.
struct Step {
  int kernel = -1;
  std::vector<Step> body;
  int depth = 0;
  int64_t count = 0;
  bool ranged = false;
};

/// The depth of a loop over the launches of one instruction, below all of a program's own.
inline constexpr int pass_depth = NNRUN_MAX_DEPTH;
using Iterations = std::array<int32_t, pass_depth + 1>;

/// A program as kernels, which run one after another.
struct Module {
  std::vector<std::string> sources;  ///< Each compiles on its own.
  std::vector<Kernel> kernels;
  std::vector<uint64_t> scratch_bytes;
  std::vector<Step> steps;
  bool uses_tensor_cores = false;

  /// The arguments are those of the ABI's `run`.
  void for_each_launch(uint64_t first, uint64_t end,
                       const std::function<void(int kernel, const Iterations&)>& launch) const;
  /// The number of launches in a whole run.
  double launches() const;
  /// Whether the range is all of the ranged loop, or there is none.
  bool is_whole(uint64_t first, uint64_t end) const;
};

/// The source of tensor_probe.cu, whole.
std::string tensor_probe_source();

}  // namespace nnrun::gpu
