#include "cpu/passes/passes.hpp"

#include "cpu/passes/rewriting.hpp"

namespace nnrun::cpu {
namespace {

using sdk::Node;

bool keeps_threads_busy(int64_t members, int64_t threads) { return 2 * members > threads; }

void find_member_loops(const std::vector<Node>& nodes, int threads, std::vector<Node>& found) {
  for (const Node& node : nodes) {
    if (!is_independent(node)) {
      find_member_loops(node.children, threads, found);
    } else if (keeps_threads_busy(node.count, threads) &&
               std::ranges::none_of(node.children, is_across) && holds(node, [](const Node& inner) {
                 return is_independent(inner) || inner.has(NNRUN_RANGED);
               })) {
      found.push_back(node);
    }
  }
}

/// The loops that only repeat some matrix work within one row, such as over the lines of an image.
void find_loops_within_rows(const std::vector<Node>& nodes, const Node* parent, int threads,
                            std::vector<Node>& found) {
  const auto is_more_than_arithmetic = [](const Node& it) {
    return it.is_loop() || it.is_matrix() || it.opcode == NNRUN_GATHER || is_across(it);
  };
  for (const Node& node : nodes) {
    if (is_independent(node) && parent != nullptr && is_independent(*parent) &&
        parent->count >= threads && parent->children.size() > 1 &&
        !holds(node, is_more_than_arithmetic)) {
      found.push_back(node);
    }
    find_loops_within_rows(node.children, &node, threads, found);
  }
}

class EditedProgram {
 public:
  explicit EditedProgram(const nnrun_program& program) : program_(program) {
    for (size_t index = 0; index < program.buffer_count; ++index) {
      buffers_.push_back(*nnrun_buffer_at(&program, index));
    }
    for (size_t index = 0; index < program.instruction_count; ++index) {
      instructions_.push_back(*nnrun_instruction_at(&program, index));
    }
  }

  sdk::Tree parse() {
    program_.buffers = buffers_.data();
    program_.buffer_count = static_cast<uint32_t>(buffers_.size());
    program_.buffer_stride = sizeof(nnrun_buffer);
    program_.instructions = instructions_.data();
    program_.instruction_count = static_cast<uint32_t>(instructions_.size());
    program_.instruction_stride = sizeof(nnrun_instruction);
    return sdk::parse(program_);
  }

  void make_sequential(const Node& loop) {
    instructions_[loop.index].flags &= ~uint32_t{NNRUN_INDEPENDENT};
  }

  /// Gives the iterations from `first` on to a copy of the loop, which follows it.
  void split(const Node& loop, int64_t first) {
    const int size = 1 + static_cast<int>(loop.body);
    const auto begin = instructions_.begin() + loop.index;
    std::vector<nnrun_instruction> copy(begin, begin + size);
    const std::vector<int32_t> twins = copy_locals(loop.index, size);
    for (nnrun_instruction& it : copy) {
      for (nnrun_operand* operand : {&it.out, &it.in[0], &it.in[1], &it.in[2]}) {
        operand->offset += first * operand->stride[loop.axis()];
        if (operand->buffer >= 0) operand->buffer = twins[operand->buffer];
      }
    }
    begin->count = first;
    copy.front().count -= first;
    for (int outer = 0; outer < loop.index; ++outer) {
      uint32_t& body = instructions_[outer].body;
      if (outer + int64_t{body} >= loop.index) body += size;
    }
    instructions_.insert(begin + size, copy.begin(), copy.end());
  }

 private:
  /// For each buffer, the one that stands for it in a copy of `size` instructions from `first` on.
  std::vector<int32_t> copy_locals(int first, int size) {
    std::vector<int32_t> twins(buffers_.size());
    for (int32_t index = 0; index < std::ssize(twins); ++index) {
      twins[index] = index;
      if (buffers_[index].storage != NNRUN_LOCAL || buffers_[index].owner < first) continue;
      if (buffers_[index].owner < first + size) {
        twins[index] = static_cast<int32_t>(buffers_.size());
        buffers_.push_back(nnrun_buffer(buffers_[index]));
      }
      buffers_[twins[index]].owner += size;
    }
    return twins;
  }

  nnrun_program program_;
  std::vector<nnrun_buffer> buffers_;
  std::vector<nnrun_instruction> instructions_;
};

}  // namespace

void parse_with_members(const nnrun_program& program, Lowering& lowering) {
  const int threads = lowering.threads;
  // After this many rounds, the wait in the last one is too little to prepare a body twice for.
  constexpr int64_t most_rounds = 8;
  EditedProgram edited(program);
  std::vector<Node> within_rows, whole;
  find_loops_within_rows(edited.parse().nodes, nullptr, threads, within_rows);
  for (const Node& loop : within_rows) edited.make_sequential(loop);
  find_member_loops(edited.parse().nodes, threads, whole);
  for (size_t place = whole.size(); place-- > 0;) {
    const int64_t count = whole[place].count;
    const int64_t rest = count % threads;
    if (rest == 0 || keeps_threads_busy(rest, threads) || count > most_rounds * threads) continue;
    edited.split(whole[place], count - rest);
  }
  find_member_loops(edited.parse().nodes, threads, lowering.member_loops);
  for (const Node& loop : lowering.member_loops) edited.make_sequential(loop);
  lowering.tree = edited.parse();
}

}  // namespace nnrun::cpu
