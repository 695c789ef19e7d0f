#pragma once

#include "gpu/codegen/fragment.hpp"

// An ensemble with members enough to fill the device: a work-group takes one member through a whole
// step, with all that passes between its instructions in shared memory, or else in the cache.
namespace nnrun::gpu {

/// The axes of the three loops: members, steps, and rows or blocks of rows.
inline constexpr int member_axis = NNRUN_AXIS_LOOP;
inline constexpr int step_axis = member_axis + 1;
inline constexpr int inner_axis = step_axis + 1;

/// A flag of a sum that was lifted out of its loop, so that k counts rows.
inline constexpr uint32_t is_over_rows = 1U << 30;

inline bool lives_in_a_step(const sdk::Buffer& buffer) {
  return buffer.is_local && NNRUN_AXIS_LOOP + buffer.depth > step_axis;
}

struct MemberStep {
  Fragment fragment;
  /// For each member, of the plan's last buffer: what shared memory has no room for.
  int64_t overflow_bytes = 0;
};

MemberStep write_member_step(const sdk::Stage& loop, const sdk::Plan& plan, const Target& target);

/// Takes a work-group through a group of elements, without a barrier. Its first point goes to the
/// thread `first_thread`, which then moves on to the first that got none.
std::string write_member_group(const sdk::Group& group, const sdk::Plan& plan, const Target& target,
                               Fragment& fragment, int& first_thread);

/// A line of a matrix in shared memory: whole quads, and an odd number of them, so that
/// neighbouring lines start in different banks.
inline int64_t padded_line(int64_t count) {
  return count == 1 ? 1 : (sdk::divide_up(count, 4) | 1) * 4;
}

}  // namespace nnrun::gpu
