#include "conformance/shrink.hpp"

#include <algorithm>

#include "conformance/draft.hpp"
#include "conformance/rules.hpp"
#include "ir/nesting.hpp"
#include "run/check/points.hpp"

namespace nnrun::conformance {
namespace {

using Instructions = std::vector<nnrun_instruction>;

OpenLoops loops_around(const Instructions& instructions, size_t index) {
  OpenLoops around;
  for_each_instruction(instructions, [&](size_t place, const OpenLoops& loops) {
    if (place == index) around = loops;
  });
  return around;
}

/// A loop's body stays, in the loop around it.
void erase(Instructions& instructions, size_t index) {
  for (const size_t loop : loops_around(instructions, index)) --instructions[loop].body;
  instructions.erase(instructions.begin() + static_cast<ptrdiff_t>(index));
}

/// Erases the instructions in [first, end), but no loop that still has a body. A local buffer that
/// nothing writes any more becomes an input.
void drop(Trial& trial, size_t first, size_t end) {
  Instructions& instructions = trial.program.instructions();
  for (size_t index = std::min(end, instructions.size()); index-- > first;) {
    if (instructions[index].body == 0) erase(instructions, index);
  }
  Rng rng("inputs");
  for (int32_t index = 0; nnrun_buffer & buffer : trial.program.buffers()) {
    if (buffer.storage == NNRUN_LOCAL && !trial.writes(index)) {
      buffer.storage = NNRUN_BOUND;
      trial.contents[index] =
          random_elements(rng, static_cast<Type>(buffer.type), buffer.count, Fill::plain);
    }
    ++index;
  }
}

/// Ends the program at an instruction, and sends that one's result to a new output.
void end_at(Trial& trial, size_t index) {
  Instructions& instructions = trial.program.instructions();
  nnrun_instruction& last = instructions[index];
  if (last.opcode != NNRUN_LOOP &&
      trial.program.buffers()[last.out.buffer].storage == NNRUN_LOCAL) {
    OpenLoops loops = loops_around(instructions, index);
    if (has_flag(last, NNRUN_ACROSS)) loops.pop_back();
    Extents extents;
    for (int axis = NNRUN_AXIS_LOOP; const size_t loop : loops) {
      extents.push_back({Axis{axis++}, instructions[loop].count});
    }
    extents.insert(extents.end(), {{Axis::m, last.m}, {Axis::n, last.n}});
    Draft draft("", static_cast<Type>(last.out.type));
    const Operand out = draft.output(extents);
    last.out = out;
    last.out.buffer = trial.input(draft.trial.contents.front()).buffer;
  }
  drop(trial, index + 1, SIZE_MAX);
}

/// Keeps `count` of the indices along m, n, k or the loop that `index` is, from `first` on.
void narrow(Trial& trial, size_t index, int axis, int64_t first, int64_t count) {
  Instructions& instructions = trial.program.instructions();
  nnrun_instruction& it = instructions[index];
  int64_t* const extents[] = {&it.m, &it.n, &it.k, &it.count};
  *extents[std::min<int>(axis, NNRUN_AXIS_LOOP)] = count;
  for (size_t inner = index; inner <= index + it.body; ++inner) {
    nnrun_instruction& moved = instructions[inner];
    moved.out.offset += first * moved.out.stride[axis];
    for (nnrun_operand& input : moved.in) input.offset += first * input.stride[axis];
    if (inner > index && has_flag(moved, NNRUN_ACROSS) &&
        loops_around(instructions, inner).back() == index) {
      moved.k = count;
    }
  }
  // A triangle stays square.
  if (axis != NNRUN_AXIS_M) return;
  if (it.opcode == NNRUN_CHOLESKY) narrow(trial, index, NNRUN_AXIS_N, first, count);
  if (it.opcode == NNRUN_SOLVE) narrow(trial, index, NNRUN_AXIS_K, first, count);
}

/// Replaces a loop by its first iteration.
void unwrap(Trial& trial, size_t index, int axis) {
  Instructions& instructions = trial.program.instructions();
  const auto close = [&](nnrun_operand& operand) {
    std::shift_left(operand.stride + axis, std::end(operand.stride), 1);
    operand.stride[NNRUN_AXIS_COUNT - 1] = 0;
  };
  for (size_t inner = index + 1; inner <= index + instructions[index].body; ++inner) {
    close(instructions[inner].out);
    std::ranges::for_each(instructions[inner].in, close);
  }
  erase(instructions, index);
}

void drop_unused_buffers(Trial& trial) {
  for (auto buffer = static_cast<int32_t>(trial.contents.size()); buffer-- > 0;) {
    bool used = false;
    for (nnrun_instruction& it : trial.program.instructions()) {
      for_each_view(it, [&](const nnrun_operand& view) { used = used || view.buffer == buffer; });
    }
    if (used) continue;
    for (nnrun_instruction& it : trial.program.instructions()) {
      for_each_view(it, [&](nnrun_operand& view) { view.buffer -= view.buffer > buffer ? 1 : 0; });
    }
    trial.contents.erase(trial.contents.begin() + buffer);
    trial.program.buffers().erase(trial.program.buffers().begin() + buffer);
  }
}

class Shrinker {
 public:
  Shrinker(Trial trial, std::function<bool(const Trial&)> fails,
           std::chrono::steady_clock::time_point deadline)
      : best_(std::move(trial)), fails_(std::move(fails)), deadline_(deadline) {}

  Trial run() {
    bisect();
    for (int before = -1; before != successes_;) {
      before = successes_;
      drop_runs();
      drop_instructions();
      for (size_t index = 0; index + 1 < size(); ++index) {
        if (best_.program.instructions()[index].opcode == NNRUN_LOOP) continue;
        attempt([&](Trial& trial) { end_at(trial, index); });
      }
      for (size_t index = size(); index-- > 0;) narrow_instruction(index);
    }
    attempt([](Trial&) {});
    return std::move(best_);
  }

 private:
  size_t size() const { return best_.program.instructions().size(); }

  bool attempt(const std::function<void(Trial&)>& edit) {
    if (std::chrono::steady_clock::now() > deadline_) return false;
    Trial candidate = best_;
    edit(candidate);
    drop_unused_buffers(candidate);
    if (!broken_rule(candidate).empty() || !fails_(candidate)) return false;
    best_ = std::move(candidate);
    ++successes_;
    return true;
  }

  /// Looks for the first wrong instruction. It may stop at a later one, since a right result can
  /// follow a wrong one.
  void bisect() {
    for (size_t low = 0; low + 1 < size();) {
      const size_t middle = (low + size() - 1) / 2;
      if (!attempt([&](Trial& trial) { end_at(trial, middle); })) low = middle + 1;
    }
  }

  void drop_runs() {
    for (size_t count = best_.runs.size() / 2; count > 0; count /= 2) {
      while (best_.runs.size() > count &&
             attempt([&](Trial& trial) { trial.runs.resize(trial.runs.size() - count); })) {
      }
    }
    if (best_.runs != std::vector{Range{}}) attempt([](Trial& trial) { trial.runs = {Range{}}; });
  }

  void drop_instructions() {
    for (size_t count = size() - 1; count > 0 && size() > 1; count /= 2) {
      for (size_t first = 0; first < size() && size() > 1;) {
        const Instructions& instructions = best_.program.instructions();
        const auto some = std::span(instructions).subspan(first, std::min(count, size() - first));
        const bool droppable = std::ranges::count(some, 0U, &nnrun_instruction::body) > 0;
        if (!droppable || !attempt([&](Trial& trial) { drop(trial, first, first + count); })) {
          first += count;
        }
      }
    }
  }

  void narrow_instruction(size_t index) {
    const nnrun_instruction it = best_.program.instructions()[index];
    if (it.opcode == NNRUN_LOOP) {
      const int axis = NNRUN_AXIS_LOOP +
                       static_cast<int>(loops_around(best_.program.instructions(), index).size());
      if (attempt([&](Trial& trial) { unwrap(trial, index, axis); })) return;
      narrow_axis(index, axis, it.count);
      return;
    }
    narrow_axis(index, NNRUN_AXIS_M, it.m);
    narrow_axis(index, NNRUN_AXIS_N, it.n);
    if (is_sum(it) && !has_flag(it, NNRUN_ACROSS)) narrow_axis(index, NNRUN_AXIS_K, it.k);
  }

  /// Cuts ever smaller pieces off either end.
  void narrow_axis(size_t index, int axis, int64_t count) {
    for (int64_t piece = count - 1; piece > 0;) {
      const auto keep_from = [&](int64_t first) {
        return attempt([&](Trial& trial) { narrow(trial, index, axis, first, count - piece); });
      };
      const bool cut = keep_from(0) || keep_from(piece);
      if (cut) count -= piece;
      piece = std::min(cut ? piece : piece / 2, count / 2);
    }
  }

  Trial best_;
  std::function<bool(const Trial&)> fails_;
  std::chrono::steady_clock::time_point deadline_;
  int successes_ = 0;
};

}  // namespace

Trial shrink(Trial trial, const std::function<bool(const Trial&)>& fails,
             std::chrono::steady_clock::time_point deadline) {
  return Shrinker(std::move(trial), fails, deadline).run();
}

}  // namespace nnrun::conformance
