#include "runtime/parallel/program_slice.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace nnrun {
namespace {

int64_t& stride_along(nnrun_operand& operand, size_t loop) {
  return operand.stride[NNRUN_AXIS_LOOP + loop];
}

/// Turns those that no instruction uses into empty locals, and binds the rest.
Bindings drop_unused_buffers(Program& program, const Bindings& all) {
  std::set<int32_t> used;
  for_each_operand(program.instructions(),
                   [&](const nnrun_operand& operand) { used.insert(operand.buffer); });
  Bindings bindings;
  for (int32_t index = 0; nnrun_buffer & buffer : program.buffers()) {
    if (!used.contains(index)) buffer = {.type = buffer.type, .storage = NNRUN_LOCAL};
    if (buffer.storage == NNRUN_BOUND) bindings.emplace(index, all.at(index));
    ++index;
  }
  return bindings;
}

}  // namespace

Operand Passage::bind(Type type, int64_t count, const Memory& memory) {
  const Operand first = program.bound(type, count);
  bindings.emplace(first.buffer, memory);
  return first;
}

ProgramSlice::ProgramSlice(Device device, int64_t members, Passage passage)
    : device_(std::move(device)), members_(members), passage_(std::move(passage)) {
  choose_axes();
  let_the_host_start_iotas();
  prepare({});
}

void ProgramSlice::choose_axes() {
  for (size_t loop = 0; loop < passage_.loops.size(); ++loop) {
    bool is_followed = false;
    for_each_operand(passage_.program.instructions(), [&](nnrun_operand& operand) {
      is_followed |= operand.buffer >= 0 && stride_along(operand, loop) != 0;
    });
    if (is_followed) fixed_.push_back(loop);
    ranged_ = loop;
  }
  if (fixed_.empty()) return;
  ranged_ = fixed_.back();
  fixed_.pop_back();
}

void ProgramSlice::let_the_host_start_iotas() {
  NamedProgram& program = passage_.program;
  const Operand starts = program.common("iota starts", Type::i32, 0);
  const auto replace = [&](nnrun_instruction it, std::span<const int64_t>) -> Instructions {
    if (it.opcode != NNRUN_IOTA) return {it};
    Operand outer;
    bool needs_start = false;
    for (size_t loop = 0; loop < passage_.loops.size(); ++loop) {
      if (loop == ranged_) continue;
      std::swap(stride_along(outer, loop), stride_along(it.in[0], loop));
      needs_start |= stride_along(outer, loop) != 0;
    }
    if (!needs_start) return {it};
    iotas_.push_back(outer);
    return {it, map_like(it, NNRUN_ADD, it.out, it.out, starts.at(std::ssize(iotas_) - 1))};
  };
  program.instructions() = rewritten(program.instructions(), replace);
  if (iotas_.empty()) return;
  program.buffers()[starts.buffer].count = std::ssize(iotas_);
  iota_starts_ = device_.allocate(iotas_.size() * sizeof(int32_t));
  passage_.bindings.emplace(starts.buffer, *iota_starts_);
}

void ProgramSlice::prepare(const Position& position) {
  NamedProgram program = passage_.program;
  if (const size_t depth = passage_.loops.size(); depth > 0) {
    Instructions body = std::exchange(program.instructions(), {});
    for_each_operand(body, [&](nnrun_operand& operand) {
      for (const size_t loop : fixed_) {
        operand.offset += stride_along(operand, loop) * position.iterations[loop];
      }
      nnrun_operand old = operand;
      for (size_t loop = 0; loop < NNRUN_MAX_DEPTH; ++loop) {
        const size_t was = loop == 0 ? ranged_ : loop + depth - 1;
        stride_along(operand, loop) = was < NNRUN_MAX_DEPTH ? stride_along(old, was) : 0;
      }
    });
    program.set_label("driven by the host");
    program.loop(passage_.loops[ranged_], NNRUN_RANGED, [&](Axis) {
      program.instructions().insert(program.instructions().end(), body.begin(), body.end());
    });
  }
  const Bindings bindings = drop_unused_buffers(program, passage_.bindings);
  program = program.for_members(members_);
  executable_.reset();  // Its memory is free for the next.
  executable_ = device_.prepare(program, bindings);
  prepared_for_ = position;
}

void ProgramSlice::run(const Position& position) {
  if (passage_.loops.empty()) return executable_->run(position.first, position.end);
  const auto has_moved = [&](size_t loop) {
    return position.iterations[loop] != prepared_for_.iterations[loop];
  };
  if (std::ranges::any_of(fixed_, has_moved)) prepare(position);
  if (iota_starts_) {
    std::vector<uint32_t> starts;
    for (nnrun_operand& pattern : iotas_) {
      int64_t start = 0;
      for (size_t loop = 0; loop < passage_.loops.size(); ++loop) {
        start += stride_along(pattern, loop) * position.iterations[loop];
      }
      starts.push_back(static_cast<uint32_t>(start));
    }
    iota_starts_->write(starts);
  }
  executable_->run(position.iterations[ranged_], position.iterations[ranged_] + 1);
}

}  // namespace nnrun
