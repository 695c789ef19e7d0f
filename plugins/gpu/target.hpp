#pragma once

#include <algorithm>
#include <cstdint>

#include "gpu/ir/dialect.hpp"

namespace nnrun::gpu {

/// What the generator may assume of a device. None of it can change a result.
struct Target {
  const Dialect* dialect = &opencl_dialect();
  int threads = 256;                ///< The size of a full work-group: a power of two, at most 256.
  int64_t shared_bytes = 32 << 10;  ///< For one work-group.
  /// These two, if larger, are for a work-group that has its compute unit alone.
  int unit_threads = 0;
  int64_t unit_shared_bytes = 0;
  int compute_units = 1;
  int64_t spare_bytes = 1 << 28;  ///< Of global memory, for what a pass stores to save time.
  int most_arguments = 128;       ///< Of a kernel.
  int most_sources = 1;           ///< Of a module, for a compiler that works on several at once.
  /// A program with more elements in a buffer or a group, or terms in a sum, gets 64-bit indices.
  /// This leaves room for a last work-group's overhang, and for blocks padded to a power of two.
  int64_t narrow_index_limit = INT32_MAX / 4;
  bool has_f64 = true;
  bool divides_exactly = true;  ///< Whether its f32 divide and sqrt round correctly.
  bool unrolls = true;          ///< Whether unrolling is worth the compile time: not on a CPU.
  /// Whether a barrier may stand in a branch that a whole work-group takes. OpenCL allows it, but
  /// compilers for CPUs cut kernels apart at barriers, and PoCL 3.1 then gets wrong results.
  bool takes_branched_barriers = true;
  /// Whether the driver starts a kernel before the one in front has ended (Hopper on).
  bool overlaps_launches = false;
  /// Whether a work-group on each compute unit can wait for the others: a cooperative launch.
  bool syncs_work_groups = false;
  bool copies_in_background = false;  ///< From global to shared memory (Ampere on).
  /// Whether it has `Op::tensor_fma`, and that adds as a chain of fma does.
  bool has_f64_tensor_cores = false;
  /// Whether its driver takes a LibraryGemm. Only programs with fast math have any.
  bool has_library = false;

  int most_threads() const { return std::max(threads, unit_threads); }
  int64_t most_shared_bytes() const { return std::max(shared_bytes, unit_shared_bytes); }
};

}  // namespace nnrun::gpu
