#pragma once

#include "gpu/codegen/expressions.hpp"
#include "gpu/codegen/fragment.hpp"
#include "gpu/flags.hpp"
#include "gpu/schedule/cost_model.hpp"

// An ensemble with members enough to fill the device: a work-group takes one member through a whole
// step, with all that passes between its instructions in shared memory.
namespace nnrun::gpu {

/// The axes of the three loops: members, steps, and rows or blocks of rows.
inline constexpr int member_axis = NNRUN_AXIS_LOOP;
inline constexpr int step_axis = member_axis + 1;
inline constexpr int inner_axis = step_axis + 1;

inline bool lives_in_a_step(const sdk::Buffer& buffer) {
  return buffer.is_local && NNRUN_AXIS_LOOP + buffer.depth > step_axis;
}

/// Its shared memory may be more than the target has.
Fragment write_member_step(const sdk::Stage& loop, const sdk::Plan& plan, const Target& target);

/// What a wave's groups have taken so far.
struct MemberWave {
  int first_thread = 0;  ///< The first that got no point, and so gets the next
  cost::Work work;
};

/// Takes a work-group through a group of elements, without a barrier.
Code write_member_group(const sdk::Group& group, const sdk::Plan& plan, const Target& target,
                        MemberWave& wave);

}  // namespace nnrun::gpu
