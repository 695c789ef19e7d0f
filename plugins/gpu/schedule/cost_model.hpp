#pragma once

#include "gpu/target.hpp"
#include "sdk/plan.hpp"

// Every choice between two ways of running the same work is made from this file. Times are cycles
// of a model compute unit, fitted to an H100. It issues four instructions of one warp each in a
// cycle, and one of them may be a load that touches a line of 128 bytes.
namespace nnrun::gpu::cost {

inline constexpr int warp = 32;
inline constexpr double memory_latency = 700;
inline constexpr double launch = 3000;

struct Time {
  double of_work_group = 0;
  double of_kernel = 0;
};

/// For work-groups that each keep a unit `busy`, and last at least `latency`. A unit holds
/// `resident` of them at once.
Time time_of(int64_t work_groups, int resident, double busy, double latency, const Target& target);

/// The lines that a warp of neighbouring points touches in one load.
double lines_touched(const sdk::Operand& term, const sdk::Extents& extents);

// The choices below are break-even points that were measured, where no time is modelled yet.

/// The most registers in which a row kernel's thread holds its part of one value.
inline constexpr int most_slots = 4;
/// Of a thread's 255, for values that are read before they are needed.
inline constexpr int64_t registers_for_hoisting = 176;

/// Whether a node is faster in a row kernel than as a launch over all `rows`. `in_loop` says that a
/// sequential loop lies between.
bool suits_row_kernel(const sdk::Node& node, int64_t rows, bool in_loop, const Target& target);

/// Whether so many members fill the device, with a work-group each.
bool fills_device(int64_t members, const Target& target);
/// Whether one work-group is through a node sooner than a launch over the whole device.
bool suits_member_step(const sdk::Node& node);
/// What a member's step may keep in the L2 cache, beyond shared memory.
int64_t most_overflow_bytes(int64_t members, const Target& target);

/// Whether a library's GEMM beats one of our own that has its epilogue fused in.
bool suits_library(double products);
/// Whether a sum over so many bytes is bound by memory, and should stage its terms.
bool suits_staging(const sdk::Node& sum, int64_t bytes, const Target& target);
/// The points that a thread of a map takes.
int points_of_thread(int64_t points, const Target& target);

}  // namespace nnrun::gpu::cost
