#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "cpu/across.hpp"
#include "cpu/foresight.hpp"
#include "cpu/row_order.hpp"
#include "cpu/row_tile.hpp"
#include "cpu/unit_lanes.hpp"

namespace nnrun::cpu {
namespace {

using sdk::Node;
using sdk::Operand;

/// Writes the steps that take a tile of rows through a group's body.
class BodyWriter {
 public:
  BodyWriter(const Context& context, Scratch scratch, int axis, const Tile& tile,
             const UnitLanes& units)
      : context_(context),
        units_(units),
        scratch_(std::move(scratch)),
        writer_(context.target, scratch_),
        axis_(axis),
        tile_(tile) {}

  Steps write(const std::vector<Node>& nodes, const std::vector<AcrossSum>& sums) {
    sums_ = &sums;
    write_body(nodes);
    return writer_.finish();
  }

  uint64_t arena_bytes() const { return scratch_.end(); }

 private:
  const sdk::Buffer& buffer(int32_t index) const { return context_.strategy.plan.buffers[index]; }

  /// The private buffers that `node` uses and that last beyond it, if it is a loop.
  std::set<int32_t> values_of(const Node& node) const {
    std::set<int32_t> values;
    sdk::for_each_leaf({node}, [&](const Node& leaf) {
      for (const Operand& operand : {leaf.out, leaf.in[0], leaf.in[1], leaf.in[2]}) {
        if (context_.storage.is_private(operand) && buffer(operand.buffer).depth <= node.depth) {
          values.insert(operand.buffer);
        }
      }
    });
    return values;
  }

  /// A private buffer has scratch from its first use to its last, unless an outer body keeps it.
  void write_body(const std::vector<Node>& nodes) {
    std::map<int32_t, const Node*> last_users;
    for (const Node& node : nodes) {
      for (const int32_t value : values_of(node)) {
        if (!values_.contains(value)) last_users[value] = &node;
      }
    }
    for (const Node& node : nodes) {
      if (!node.has(NNRUN_ACROSS)) forget_turned_terms();
      const std::set<int32_t> used = values_of(node);
      const auto ends_here = [&](int32_t value) {
        return last_users.contains(value) && last_users[value] == &node;
      };
      const auto overwritten = std::ranges::find_if(
          used, [&](int32_t value) { return ends_here(value) && can_overwrite(node, value); });
      if (overwritten != used.end()) values_[node.out.buffer] = values_.at(*overwritten);
      for (const int32_t value : used) {
        if (values_.contains(value)) continue;
        values_[value] =
            writer_.allocate(buffer(value).type, tile_.with_rows(buffer(value).own_count));
      }
      write_node(node);
      for (auto value = used.begin(); value != used.end(); ++value) {
        if (!ends_here(*value)) continue;
        const View view = values_.extract(*value).mapped();
        if (value == overwritten) continue;
        // Neighbouring sums across rows recognise their terms by address.
        node.has(NNRUN_ACROSS) ? summed_.push_back(view) : scratch_.release(view);
      }
    }
  }

  /// Whether a node's result is a new value that can take the place of `value`, element for
  /// element. That place is in the nearest cache already.
  bool can_overwrite(const Node& node, int32_t value) const {
    if (node.opcode != NNRUN_MAP && !node.has(has_ending)) return false;
    if (!context_.storage.is_private(node.out) || values_.contains(node.out.buffer) ||
        !values_.contains(value)) {
      return false;
    }
    const sdk::Buffer &result = buffer(node.out.buffer), &old = buffer(value);
    if (result.type != old.type || result.own_count != old.own_count ||
        units_.holds(node.out.buffer) != units_.holds(value)) {
      return false;
    }
    Operand place = result.within_copy(node.out);
    place.buffer = value;
    return std::ranges::all_of(node.in, [&](const Operand& in) {
      return in.buffer != value || sdk::same_view(old.within_copy(in), place);
    });
  }

  void forget_turned_terms() {
    for (const View& view : std::exchange(summed_, {})) scratch_.release(view);
    turned_.clear();
    writer_.release_temporaries();
  }

  void write_loop(const Node& loop) {
    Foresight foresight;
    for (const Node& node : loop.children) {
      if (node.is_loop()) continue;
      if (node.opcode == NNRUN_MATMUL)
        foresight.add_patches(sdk::divide_up(node.m * node.n, patch_rows));
      for (const Operand& operand : {node.out, node.in[0], node.in[1], node.in[2]}) {
        if (!is_long_history(operand, loop)) continue;
        foresight.add_history(operand.buffer, view_of(operand), loop.axis());
      }
    }
    foresight.write_loop(writer_, loop, [&] { write_body(loop.children); });
  }

  bool is_long_history(const Operand& operand, const Node& loop) const {
    constexpr int64_t elements_in_cache = 1 << 16;
    return context_.storage.is_private(operand) && operand.stride[loop.axis()] != 0 &&
           buffer(operand.buffer).own_count * tile_.padded_lanes > elements_in_cache;
  }

  void write_node(const Node& node) {
    if (node.is_loop()) return write_loop(node);
    Views views{view_of(node.out), {view_of(node.in[0]), view_of(node.in[1]), view_of(node.in[2])}};
    if (units_.write(writer_, node, tile_.lanes, views)) return;
    if (!node.has(NNRUN_ACROSS)) return RowTile(writer_, tile_).write(node, views);
    const auto sum =
        std::ranges::find(*sums_, node.index, [](const AcrossSum& it) { return it.node().index; });
    sum->write_tile(writer_, tile_.lanes, views, turned_);
  }

  /// A private buffer has each of its elements for all lanes, then the next, unless `units_` holds
  /// it.
  View view_of(const Operand& operand) const {
    if (!context_.storage.is_private(operand)) {
      View view = context_.storage.view(operand);
      view.tile.lane = view.stride[axis_];
      return view;
    }
    const Operand own = buffer(operand.buffer).within_copy(operand);
    View view = values_.at(operand.buffer);
    int64_t pitch = tile_.padded_lanes;
    if (units_.holds(operand.buffer)) {
      pitch = 1;
      view.tile.lane = buffer(operand.buffer).own_count;
      view.is_padded = false;
    }
    view.origin += own.offset * pitch * view.element_bytes;
    for (int axis = 0; axis < NNRUN_AXIS_COUNT; ++axis)
      view.stride[axis] = own.stride[axis] * pitch;
    return view;
  }

  const Context& context_;
  const UnitLanes& units_;
  Scratch scratch_;
  Writer writer_;
  int axis_;
  Tile tile_;
  const std::vector<AcrossSum>* sums_ = nullptr;
  std::map<int32_t, View> values_;
  std::vector<std::pair<View, View>> turned_;
  std::vector<View> summed_;  ///< Values whose last use was one of the latest sums across rows.
};

double cycles_of(const std::vector<Node>& nodes) {
  double cycles = 0;
  for (const Node& node : nodes) {
    cycles += node.is_loop() ? static_cast<double>(node.count) * cycles_of(node.children)
                             : 8 + static_cast<double>(node.m * node.n) * cycles_per_vector(node);
  }
  return cycles;
}

/// A thread takes a share of the rows, a tile at a time. No tile spans two of `block`, which is
/// one or a few of a sum's blocks.
struct RowCuts {
  int axis = 0;
  int64_t rows = 0;
  int64_t share = 0;
  int64_t block = 0;
  int64_t tile = 0;

  std::set<int64_t> tile_sizes() const {
    std::set<int64_t> sizes{std::min(tile, block), block % tile, rows % block % tile};
    sizes.erase(0);
    return sizes;
  }
};

/// Narrow values need more rows to repay a call, and a few of them still fit the nearest cache.
int64_t most_rows_in_tile(const sdk::Group& group) {
  int64_t widest = 1;
  sdk::for_each_leaf(group.nodes, [&](const Node& node) {
    const auto bytes = static_cast<int64_t>(nnrun_type_size(node.out.type));
    if (!node.has(NNRUN_ACROSS)) widest = std::max(widest, node.m * node.n * bytes);
  });
  return 32 * std::clamp<int64_t>(256 / widest, 1, 4);
}

RowCuts cut_rows(const sdk::Group& group, const Context& context, int64_t unit, double cycles) {
  // A single row takes an axis along which nothing steps.
  RowCuts cuts{.axis = slab_axis, .rows = 1};
  for (int axis = NNRUN_AXIS_LOOP; axis < NNRUN_AXIS_COUNT; ++axis) {
    if (group.extents[axis] > 1) cuts = {.axis = axis, .rows = group.extents[axis]};
  }
  const int64_t most = most_rows_in_tile(group);
  const Node& last = group.nodes.back();
  if (last.has(NNRUN_ACROSS)) {
    cuts.share = context.strategy.rows_in_share.at(last.index);
    const int64_t blocks = std::max<int64_t>(std::min(most, cuts.share) / last.block, 1);
    cuts.block = last.block * static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(blocks)));
    cuts.tile = piece_size(cuts.block, sdk::divide_up(cuts.block, most), unit);
    return cuts;
  }
  const int64_t planes = sdk::volume(group.extents) / cuts.rows;
  const int64_t wanted = sdk::divide_up(useful_threads(cycles, context.threads), planes);
  const bool has_loop = std::ranges::any_of(group.nodes, &Node::is_loop);
  const int64_t tiles = round_up(sdk::divide_up(cuts.rows, has_loop ? 2 * unit : most), wanted);
  cuts.share = cuts.block = cuts.tile = piece_size(cuts.rows, tiles, unit);
  return cuts;
}

/// Moves the frame to a share's first row, and makes its strip the share's number.
void locate_share(const RowCuts& cuts, const Tiling& tiling, int64_t number, Frame& frame) {
  frame.index[cuts.axis] = 0;
  tiling.locate(number, frame);
  frame.index[strip_axis] = frame.index[cuts.axis] / cuts.share;
}

/// The dense operands that all rows read alike.
Fetch fetch_of_weights(const sdk::Group& group, Storage& storage, int row_axis) {
  Fetch fetch;
  for (const Node& node : group.nodes) {
    if (node.is_loop() || node.opcode == NNRUN_GATHER) continue;
    for (const Operand& in : node.in) {
      if (in.buffer < 0 || storage.is_private(in) || storage.view(in).stride[row_axis] != 0)
        continue;
      const int64_t last = (node.m - 1) * in.stride[NNRUN_AXIS_M] +
                           (node.n - 1) * in.stride[NNRUN_AXIS_N] +
                           (node.k - 1) * in.stride[NNRUN_AXIS_K];
      fetch.add(storage.view(in), last + 1, false);
    }
  }
  return fetch;
}

}  // namespace

Job compile_rows(const sdk::Group& group, const Context& context) {
  const int64_t unit = lane_unit(context.target, group.nodes);
  const int64_t vectors = sdk::divide_up(sdk::volume(group.extents), unit);
  Job job{.cycles = cycles_of(group.nodes) * static_cast<double>(vectors)};
  const RowCuts cuts = cut_rows(group, context, unit, job.cycles);

  Scratch scratch(context.storage.scratch_start());
  std::vector<AcrossSum> sums;
  Writer results(context.target, scratch);
  Fetch fetch = fetch_of_weights(group, context.storage, cuts.axis);
  for (const Node& node : group.nodes) {
    if (!node.has(NNRUN_ACROSS)) continue;
    sums.emplace_back(node, context, scratch).write_result(results, context.storage, fetch);
  }
  const std::vector<Node> body = arrange_for_tiles(group, cuts.axis, context);
  Writer start(context.target, scratch);
  const UnitLanes units(body, cuts.axis, context, start);
  std::map<int64_t, Steps> tiles;
  for (const int64_t size : cuts.tile_sizes()) {
    BodyWriter writer(context, scratch, cuts.axis, {1, size, round_up(size, unit)}, units);
    tiles[size] = writer.write(body, sums);
    job.arena_bytes = std::max(job.arena_bytes, writer.arena_bytes());
  }

  sdk::Extents share = sdk::unit_extents;
  if (cuts.rows > 1) share[cuts.axis] = cuts.share;
  const Tiling tiling(group.extents, share);
  job.tiles = tiling.count();
  if (!sums.empty()) {
    job.fetch = [cuts, tiling, fetch](Frame& frame, int64_t number) {
      locate_share(cuts, tiling, number, frame);
      fetch(frame);
    };
  }
  job.run = [cuts, tiling, tiles = std::move(tiles), begin = start.finish(),
             store = results.finish()](Frame& frame, int64_t number) {
    locate_share(cuts, tiling, number, frame);
    const int64_t first = frame.index[cuts.axis];
    const int64_t count = std::min(cuts.share, cuts.rows - first);
    run_steps(begin, frame);
    for (int64_t row = 0; row < count; row += frame.rows.count) {
      const int64_t size = std::min({cuts.tile, cuts.block - row % cuts.block, count - row});
      frame.index[cuts.axis] = first + row;
      frame.rows = {row, size, row + size == count};
      run_steps(tiles.find(size)->second, frame);
    }
    run_steps(store, frame);
  };
  return job;
}

}  // namespace nnrun::cpu
