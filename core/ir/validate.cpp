#include "ir/validate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>

#include "ir/catalog.hpp"
#include "ir/listing.hpp"
#include "ir/nesting.hpp"

namespace nnrun {
namespace {

class InstructionCheck {
 public:
  InstructionCheck(const Program& program, size_t index, const OpenLoops& loops)
      : program_(program), index_(index), it_(program.instructions()[index]), loops_(loops) {
    extent_.fill(1);
    extent_[NNRUN_AXIS_M] = it_.m;
    extent_[NNRUN_AXIS_N] = it_.n;
    extent_[NNRUN_AXIS_K] = it_.k;
    for (size_t depth = 0; depth < loops.size() && depth < NNRUN_MAX_DEPTH; ++depth) {
      extent_[NNRUN_AXIS_LOOP + depth] = loop(depth).count;
    }
  }

  void run() const {
    for (const int64_t size : {it_.m, it_.n, it_.k, it_.count}) {
      require(size >= 0 && size <= INT32_MAX, "a size is out of range");
    }
    check_place();
    require(!has_flag(it_, NNRUN_LOWER) || it_.opcode == NNRUN_MAP || is_sum(it_),
            "only a map or a sum can be lower");
    if (it_.opcode == NNRUN_LOOP) return;
    require(it_.out.buffer >= 0, "the result needs a buffer");
    require(it_.out.stride[NNRUN_AXIS_M] != 0 || it_.m < 2, "the result repeats along m");
    require(it_.out.stride[NNRUN_AXIS_N] != 0 || it_.n < 2, "the result repeats along n");
    check_operand(it_.out, false);
    for (int input = 0; input < 3; ++input) check_operand(it_.in[input], steps_along_k(input));
    check_signature();
  }

 private:
  const nnrun_instruction& loop(size_t depth) const {
    return program_.instructions()[loops_[depth]];
  }

  void require(bool holds, const char* complaint) const {
    if (holds) return;
    throw std::logic_error(
        fmt::format("invalid program: instruction {} ({}): {}", index_, describe(it_), complaint));
  }

  bool steps_along_k(int input) const {
    if (it_.opcode == NNRUN_MATMUL) return input < 2;
    return input == 0 &&
           (it_.opcode == NNRUN_REDUCE || it_.opcode == NNRUN_GATHER || it_.opcode == NNRUN_SOLVE);
  }

  void check_place() const {
    const size_t end =
        loops_.empty() ? program_.instructions().size() : loops_.back() + 1 + loop_around().body;
    if (it_.opcode == NNRUN_LOOP) {
      require(loops_.size() < NNRUN_MAX_DEPTH && index_ + it_.body < end, "the loop doesn't nest");
    }
    if (has_flag(it_, NNRUN_RANGED)) {
      require(!has_flag(it_, NNRUN_INDEPENDENT), "a ranged loop is not independent");
      for (size_t depth = 0; depth < loops_.size(); ++depth) {
        require(has_flag(loop(depth), NNRUN_INDEPENDENT), "a ranged loop lies in a sequential one");
      }
    }
    if (!has_flag(it_, NNRUN_ACROSS)) return;
    require(!loops_.empty() && has_flag(loop_around(), NNRUN_INDEPENDENT) &&
                it_.k == loop_around().count,
            "the sum doesn't match an independent loop");
    require(index_ + 1 == end || has_flag(program_.instructions()[index_ + 1], NNRUN_ACROSS),
            "sums across a loop stand last in it");
    const size_t axis = NNRUN_AXIS_LOOP + loops_.size() - 1;
    require(it_.out.stride[axis] == 0 && it_.in[2].stride[axis] == 0,
            "the result or its start steps along the loop");
  }

  const nnrun_instruction& loop_around() const { return loop(loops_.size() - 1); }

  void check_operand(const nnrun_operand& operand, bool is_term) const {
    require(!is_term || operand.buffer >= 0, "a term or table needs a buffer");
    require(operand.stride[NNRUN_AXIS_K] == 0 || (is_term && !has_flag(it_, NNRUN_ACROSS)),
            "an operand steps along k");
    for (size_t axis = NNRUN_AXIS_LOOP + loops_.size(); axis < NNRUN_AXIS_COUNT; ++axis) {
      require(operand.stride[axis] == 0, "an operand steps along a loop that isn't open");
    }
    if (operand.buffer < 0) return;
    require(static_cast<size_t>(operand.buffer) < program_.buffers().size(), "no such buffer");
    const nnrun_buffer& buffer = program_.buffers()[operand.buffer];
    require(operand.type == buffer.type, "an operand's type is not its buffer's");
    for (size_t depth = 0; depth < loops_.size(); ++depth) {
      const bool outlives_it = static_cast<int64_t>(loops_[depth]) <= buffer.owner;
      require(!outlives_it || operand.stride[NNRUN_AXIS_LOOP + depth] == 0,
              "a local buffer steps along the loop that owns it");
    }
    check_bounds(operand, is_term, buffer.count);
  }

  void check_bounds(const nnrun_operand& operand, bool is_term, int64_t count) const {
    auto extent = extent_;
    if (!is_term) extent[NNRUN_AXIS_K] = 1;
    // A sum across an empty loop still writes its result.
    if (!is_term && has_flag(it_, NNRUN_ACROSS)) extent[NNRUN_AXIS_LOOP + loops_.size() - 1] = 1;
    int64_t low = operand.offset;
    int64_t high = operand.offset;
    for (int axis = 0; axis < NNRUN_AXIS_COUNT; ++axis) {
      if (extent[axis] == 0) return;
      (operand.stride[axis] < 0 ? low : high) += operand.stride[axis] * (extent[axis] - 1);
    }
    require(low >= 0 && high < count, "an operand leaves its buffer");
  }

  void require_inputs(std::initializer_list<std::optional<uint32_t>> types) const {
    for (int input = 0; const auto type : types) {
      const nnrun_operand& operand = it_.in[input++];
      require(type ? operand.buffer != NNRUN_UNUSED && operand.type == *type
                   : operand.buffer == NNRUN_UNUSED,
              "an input is missing, unwanted or of the wrong type");
    }
  }

  void check_signature() const {
    const uint32_t type = it_.out.type;
    const auto given = [](bool wanted, uint32_t input_type) {
      return wanted ? std::optional(input_type) : std::nullopt;
    };
    if (it_.opcode == NNRUN_MAP) {
      const FunctionInfo& info = function_info(it_.function);
      const bool gives_bits = it_.function == NNRUN_LOW_BITS || it_.function == NNRUN_HIGH_BITS;
      const uint32_t from = gives_bits || it_.function == NNRUN_CONVERT ? it_.in[0].type : type;
      require((from == NNRUN_I32 ? info.takes_i32 : info.takes_reals) &&
                  (!gives_bits || type == NNRUN_I32),
              "the function doesn't take this type");
      require_inputs({from, given(info.arity > 1, from), given(info.arity > 2, from)});
    } else if (it_.opcode == NNRUN_IOTA) {
      require(type == NNRUN_I32, "the result is not i32");
      require_inputs({{}, {}, {}});
    } else if (it_.opcode == NNRUN_GATHER) {
      require(it_.k > 0, "the table is empty");
      require_inputs({type, NNRUN_I32, {}});
    } else if (it_.opcode == NNRUN_CHOLESKY || it_.opcode == NNRUN_SOLVE) {
      const bool solves = it_.opcode == NNRUN_SOLVE;
      require_inputs({type, given(solves, type), {}});
      require(type != NNRUN_I32 && it_.in[solves ? 1 : 0].buffer >= 0, "it takes buffers of reals");
      require(it_.m == (solves ? it_.k : it_.n), "the matrix is not square");
      require(!solves || it_.in[0].stride[NNRUN_AXIS_N] == 0, "a steps along n");
    } else {
      const bool product = it_.opcode == NNRUN_MATMUL;
      const bool continued = has_flag(it_, NNRUN_CONTINUE);
      require_inputs({type, given(product, type), given(continued, type)});
      require(it_.block > 0 && (!continued || it_.block >= it_.k), "the block length is wrong");
      const bool adds = !product && it_.function == NNRUN_ADD;
      require(adds || (type != NNRUN_I32 && (product || it_.function == NNRUN_MAX)),
              "no such sum of this type");
      require(
          !product || (it_.in[0].stride[NNRUN_AXIS_N] == 0 && it_.in[1].stride[NNRUN_AXIS_M] == 0),
          "a steps along n, or b along m");
    }
  }

  const Program& program_;
  size_t index_;
  const nnrun_instruction& it_;
  const OpenLoops& loops_;
  std::array<int64_t, NNRUN_AXIS_COUNT> extent_{};
};

}  // namespace

void assign_owners(std::span<nnrun_buffer> buffers,
                   std::span<const nnrun_instruction> instructions) {
  std::vector<std::optional<OpenLoops>> common(buffers.size());
  const auto use = [&](const nnrun_operand& operand, const OpenLoops& loops) {
    if (operand.buffer < 0) return;
    auto& shared = common.at(operand.buffer);
    if (!shared) shared = loops;
    shared->erase(std::ranges::mismatch(*shared, loops).in1, shared->end());
  };
  for_each_instruction(instructions, [&](size_t index, const OpenLoops& loops) {
    const nnrun_instruction& instruction = instructions[index];
    OpenLoops result_loops = loops;
    if (has_flag(instruction, NNRUN_ACROSS) && !loops.empty()) result_loops.pop_back();
    use(instruction.out, result_loops);
    use(instruction.in[0], loops);
    use(instruction.in[1], loops);
    use(instruction.in[2], result_loops);
  });
  for (size_t index = 0; index < buffers.size(); ++index) {
    const bool owned =
        buffers[index].storage == NNRUN_LOCAL && common[index] && !common[index]->empty();
    buffers[index].owner = owned ? static_cast<int32_t>(common[index]->back()) : -1;
  }
}

void validate(const Program& program) {
  const auto is_ranged = [](const nnrun_instruction& it) { return has_flag(it, NNRUN_RANGED); };
  if (std::ranges::count_if(program.instructions(), is_ranged) > 1) {
    throw std::logic_error("invalid program: it has more than one ranged loop");
  }
  for_each_instruction(program.instructions(), [&](size_t index, const OpenLoops& loops) {
    InstructionCheck(program, index, loops).run();
  });
}

}  // namespace nnrun
