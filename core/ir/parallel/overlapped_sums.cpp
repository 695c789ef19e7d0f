#include "ir/parallel/overlapped_sums.hpp"

#include <algorithm>

#include "ir/rewriting.hpp"

namespace nnrun {

OverlappedSums::OverlappedSums(Program& program, size_t first, const std::vector<int32_t>& results)
    : program_(program) {
  Instructions& all = program.instructions();
  size_t loop = first;
  while (end_of(all, loop) < all.size()) loop = end_of(all, loop);
  if ((all[loop].flags & NNRUN_INDEPENDENT) == 0) return;
  rows_ = all[loop].count;

  // A loop that is still open doesn't know its body yet, so an empty one finds the depth.
  Axis row{};
  program.loop(0, 0, [&](Axis axis) { row = axis; });
  all.pop_back();

  std::vector<size_t> taken;
  for (size_t index = loop + 1; index < all.size(); index = end_of(all, index)) {
    const nnrun_instruction& it = all[index];
    if ((it.flags & NNRUN_ACROSS) == 0 || std::ranges::count(results, it.out.buffer) == 0) continue;
    for (const int term : {0, 1}) keep_for_all_rows(it.in[term].buffer, loop, row);
    taken.push_back(index);
  }
  for (; !taken.empty(); taken.pop_back()) {
    const auto sum = all.begin() + static_cast<ptrdiff_t>(taken.back());
    sums_.emplace(sum->out.buffer, *sum);
    all.erase(sum);
    --all[loop].body;
  }
}

void OverlappedSums::keep_for_all_rows(int32_t buffer, size_t loop, Axis row) const {
  const std::span body = std::span(program_.instructions()).subspan(loop + 1);
  const auto rewrites_it = [&](const nnrun_instruction& it) {
    return it.out.buffer == buffer && it.out.stride[row.index] == 0;
  };
  if (buffer < 0 || rows_ == 1 || std::ranges::none_of(body, rewrites_it)) return;
  int64_t& count = program_.buffers()[buffer].count;
  for_each_operand(body, [&](nnrun_operand& operand) {
    if (operand.buffer == buffer) operand.stride[row.index] = count;
  });
  count *= rows_;
}

void OverlappedSums::write(int32_t result) const {
  for (const auto& [buffer, sum] : sums_) {
    if (buffer != result) continue;
    program_.loop(rows_, NNRUN_INDEPENDENT, [&, it = sum](Axis) { program_.append(it); });
  }
}

}  // namespace nnrun
