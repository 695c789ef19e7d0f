#include "cpu/foresight.hpp"

#include <cstdlib>

namespace nnrun::cpu {

void Foresight::add_history(int32_t buffer, const View& view, int axis) {
  constexpr int64_t iterations_ahead = 2;
  constexpr int64_t least_row_bytes = 256;  // The hardware does foresee shorter ones.
  const int64_t stride = view.stride[axis] * view.element_bytes;
  if (std::abs(stride) < least_row_bytes) return;
  View later = view;
  later.origin += iterations_ahead * stride;
  rows_.try_emplace(buffer, Row{Address(later), std::abs(stride)});
}

void Foresight::write_loop(Writer& writer, const sdk::Node& loop,
                           const std::function<void()>& body) const {
  if (rows_.empty() || patches_ == 0) return writer.loop(loop.axis(), 0, loop.count, 1, body);
  std::vector<Row> rows;
  rows.reserve(rows_.size());
  for (const auto& [buffer, row] : rows_) rows.push_back(row);
  writer.add([rows, patches = patches_, axis = loop.axis(), count = loop.count,
              steps = writer.record(body)](Frame& frame) {
    Lookahead* const outer = frame.lookahead;
    for (frame.index[axis] = 0; frame.index[axis] < count; ++frame.index[axis]) {
      Lookahead lookahead;
      for (const Row& row : rows) lookahead.add({row.first(frame), 0, 1, row.bytes});
      lookahead.spread_over(patches);
      frame.lookahead = &lookahead;
      run_steps(steps, frame);
    }
    frame.lookahead = outer;
  });
}

}  // namespace nnrun::cpu
