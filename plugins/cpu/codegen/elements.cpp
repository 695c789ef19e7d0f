#include <algorithm>
#include <map>

#include "cpu/codegen/gemm.hpp"
#include "cpu/passes/split_k.hpp"
#include "cpu/runtime/prefetch.hpp"
#include "cpu/schedule/element_layout.hpp"

namespace nnrun::cpu {
namespace {

using sdk::Node;
using sdk::Operand;

/// Writes the steps for the tiles of one size.
class ElementWriter {
 public:
  ElementWriter(const ElementLayout& layout, const Context& context)
      : layout_(layout),
        is_shared_(useful_threads(layout.cycles, context.threads) > 1),
        storage_(context.storage),
        scratch_(storage_.scratch_start()),
        writer_(context, scratch_) {
    for (const Node& node : layout.group.nodes) {
      for (const Operand& operand : {node.out, node.in[0], node.in[1], node.in[2]}) {
        if (storage_.is_private(operand)) last_users_[key_of(operand)] = &node;
      }
    }
  }

  Steps write(const Tile& tile) {
    const Node& head = layout_.group.nodes.front();
    if (!head.is_sum()) {
      for (const WritePrefetch& claim : claims(tile)) {
        writer_.add([claim, rows = tile.rows](Frame& frame) { claim(frame, rows); });
      }
      write_strip(tile);
      return writer_.finish();
    }
    Views views;
    for (int input = 0; input < 3; ++input) views.in[input] = view_of(head.in[input], tile);
    in_strips_ = true;
    const sdk::Extents& space = layout_.group.extents;
    const int64_t rows = sdk::volume(space) / space[layout_.lane_axis];
    write_gemm(writer_, head, tile, views,
               {.write = [&](const View& sums, const Tile& slab) { write_slab(sums, slab); },
                .row_axis = layout_.row_axis,
                .lane_axis = layout_.lane_axis,
                .streams = streams(tile),
                .outgrow_cache = std::max(head.k, space[layout_.lane_axis]) > (1 << 19) / rows,
                .are_lower = layout_.group.lower,
                .claims = claims(tile)});
    return writer_.finish();
  }

  uint64_t arena_bytes() const { return scratch_.end(); }

 private:
  /// In a group, views that start at one element and pass a value on are the same view.
  using Key = std::pair<int32_t, int64_t>;
  static Key key_of(const Operand& operand) { return {operand.buffer, operand.offset}; }

  View view_of(const Operand& operand, const Tile& tile) {
    if (storage_.is_private(operand)) {
      const auto [value, is_new] = values_.try_emplace(key_of(operand));
      if (is_new) value->second = writer_.allocate(operand.type, tile);
      return value->second;
    }
    View view = storage_.view(operand);
    view.tile = {view.stride[layout_.row_axis], view.stride[layout_.lane_axis]};
    if (in_strips_) view.stride[slab_axis] = view.stride[strip_axis] = view.tile.row;
    return view;
  }

  std::vector<View> streams(const Tile& tile) {
    std::vector<View> found;
    for (const Node& node : layout_.group.nodes) {
      for (const Operand& operand : {node.out, node.in[0], node.in[1], node.in[2]}) {
        if (operand.buffer < 0 || storage_.is_private(operand)) continue;
        const View view = view_of(operand, tile);
        const bool is_stream = view.tile.lane == 1 && view.tile.row != 0;
        if (is_stream && view.stride[NNRUN_AXIS_K] == 0 && std::ranges::count(found, view) == 0) {
          found.push_back(view);
        }
      }
    }
    return found;
  }

  std::vector<WritePrefetch> claims(const Tile& tile) {
    std::vector<WritePrefetch> found;
    // A join has fetched its results already.
    if (!is_shared_ || layout_.group.nodes.front().has(joins_subtrees)) return found;
    for (const Node& node : layout_.group.nodes) {
      if (storage_.is_private(node.out)) continue;
      const View view = view_of(node.out, tile);
      if (view.tile.lane == 1) found.emplace_back(view, tile.lanes);
    }
    return found;
  }

  void write_slab(const View& sums, const Tile& slab) {
    sums_ = sums;
    sums_.stride[strip_axis] = sums.tile.row;
    const int64_t rows = std::clamp<int64_t>(strip_elements / slab.padded_lanes, 1, slab.rows);
    const int64_t whole = slab.rows / rows * rows;
    writer_.loop(strip_axis, 0, whole, rows, [&] { write_strip(slab.with_rows(rows)); });
    if (whole == slab.rows) return;
    writer_.loop(strip_axis, whole, slab.rows, rows,
                 [&] { write_strip(slab.with_rows(slab.rows - whole)); });
  }

  void write_strip(const Tile& strip) {
    for (const Node& node : layout_.group.nodes) {
      write_node(node, strip);
      writer_.release_temporaries();
      std::erase_if(values_, [&](const auto& value) {
        if (last_users_.at(value.first) > &node) return false;
        if (!in_strips_ || value.second.origin != sums_.origin) writer_.release(value.second);
        return true;
      });
    }
  }

  void write_node(const Node& node, const Tile& strip) {
    if (!node.is_sum()) {
      Views views{view_of(node.out, strip)};
      for (int input = 0; input < 3; ++input) views.in[input] = view_of(node.in[input], strip);
      writer_.elementwise(node, strip, views);
    } else if (storage_.is_private(node.out)) {
      values_[key_of(node.out)] = sums_;
    } else {
      writer_.copy(strip, view_of(node.out, strip), sums_);
    }
  }

  const ElementLayout& layout_;
  bool is_shared_;  ///< Among threads.
  Storage& storage_;
  Scratch scratch_;
  Writer writer_;
  std::map<Key, const Node*> last_users_;
  std::map<Key, View> values_;
  View sums_;
  bool in_strips_ = false;
};

/// The partial sums that other threads made, and the results that they will have read.
Prefetch fetch_of_join(const ElementLayout& layout, Storage& storage) {
  Prefetch fetch;
  const Node& join = layout.group.nodes.front();
  for (int64_t term = 0; term < join.k; ++term) {
    Operand partial = join.in[0];
    partial.offset += term * std::exchange(partial.stride[NNRUN_AXIS_K], 0);
    fetch.add(storage.view(partial), layout.lanes, false);
  }
  for (const Node& node : layout.group.nodes) {
    if (!storage.is_private(node.out)) fetch.add(storage.view(node.out), layout.lanes, true);
  }
  return fetch;
}

}  // namespace

Job compile_elements(const sdk::Group& group, const Context& context) {
  const ElementLayout layout = lay_out(group, context);
  const sdk::Extents& space = layout.group.extents;
  sdk::Extents tile = sdk::unit_extents;
  tile[layout.row_axis] = layout.rows;
  tile[layout.lane_axis] = layout.lanes;
  const Tiling tiling(space, tile);
  Job job{.tiles = tiling.count(), .cycles = layout.cycles};

  // Tiles at a ragged edge have steps of their own.
  const std::array<int, 2> axes{layout.row_axis, layout.lane_axis};
  const std::array<int64_t, 2> edges{space[axes[0]] / layout.rows * layout.rows,
                                     space[axes[1]] / layout.lanes * layout.lanes};
  std::array<Steps, 4> variants;
  for (size_t variant = 0; variant < variants.size(); ++variant) {
    const int64_t rows = (variant & 1) != 0 ? space[axes[0]] - edges[0] : layout.rows;
    const int64_t lanes = (variant & 2) != 0 ? space[axes[1]] - edges[1] : layout.lanes;
    if (rows == 0 || lanes == 0) continue;
    ElementWriter writer(layout, context);
    variants[variant] = writer.write({rows, lanes, round_up(lanes, layout.unit)});
    job.arena_bytes = std::max(job.arena_bytes, writer.arena_bytes());
  }
  if (group.nodes.front().has(joins_subtrees)) {
    job.fetch = [tiling, axes, fetch = fetch_of_join(layout, context.storage)](Frame& frame,
                                                                               int64_t number) {
      frame.index[axes[0]] = frame.index[axes[1]] = 0;
      tiling.locate(number, frame);
      fetch(frame);
    };
  }
  job.run = [tiling, axes, edges, steps = std::move(variants)](Frame& frame, int64_t number) {
    frame.index[axes[0]] = frame.index[axes[1]] = 0;
    tiling.locate(number, frame);
    const int variant =
        (frame.index[axes[0]] == edges[0] ? 1 : 0) + (frame.index[axes[1]] == edges[1] ? 2 : 0);
    run_steps(steps[variant], frame);
  };
  return job;
}

}  // namespace nnrun::cpu
