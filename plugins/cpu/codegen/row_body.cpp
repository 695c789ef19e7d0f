#include "cpu/codegen/row_body.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "cpu/codegen/row_tile.hpp"
#include "cpu/passes/rewriting.hpp"

namespace nnrun::cpu {
namespace {

using sdk::Node;
using sdk::Operand;

class BodyWriter {
 public:
  BodyWriter(const Context& context, Scratch& scratch, int axis, const Tile& tile,
             const RowValues& layout)
      : context_(context),
        layout_(layout),
        scratch_(scratch),
        writer_(context, scratch_),
        axis_(axis),
        tile_(tile) {}

  Steps write(const std::vector<Node>& nodes, const std::vector<AcrossSum>& sums) {
    sums_ = &sums;
    write_body(nodes);
    return writer_.finish();
  }

 private:
  using LastUsers = std::map<int32_t, const Node*>;

  const sdk::Buffer& buffer(int32_t index) const { return context_.lowering.plan.buffers[index]; }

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
    LastUsers last_users;
    for (const Node& node : nodes) {
      for (const int32_t value : values_of(node)) {
        if (!values_.contains(value)) last_users[value] = &node;
      }
    }
    for (std::span<const Node> rest = nodes; !rest.empty();) {
      const std::span run = rest.first(std::max<size_t>(row_by_row(rest, last_users), 1));
      run.size() > 1 ? write_row_by_row(run, last_users) : write_with_values(run[0], last_users);
      rest = rest.subspan(run.size());
    }
  }

  void write_with_values(const Node& node, const LastUsers& last_users) {
    if (!is_across(node)) forget_transposed_terms();
    const std::set<int32_t> used = values_of(node);
    const auto ends_here = [&](int32_t value) {
      return last_users.contains(value) && last_users.at(value) == &node;
    };
    const auto overwritten = std::ranges::find_if(
        used, [&](int32_t value) { return ends_here(value) && can_overwrite(node, value); });
    if (overwritten != used.end()) values_[node.out.buffer] = values_.at(*overwritten);
    for (const int32_t value : used) {
      if (!values_.contains(value)) values_[value] = allocate(value);
    }
    write_node(node);
    for (auto value = used.begin(); value != used.end(); ++value) {
      if (!ends_here(*value)) continue;
      const View view = values_.extract(*value).mapped();
      if (value == overwritten) continue;
      // Neighbouring sums across rows recognise their terms by address.
      is_across(node) ? summed_.push_back(view) : writer_.release(view);
    }
  }

  View allocate(int32_t value) {
    const sdk::Buffer& it = buffer(value);
    if (!layout_.is_row_major(value))
      return writer_.allocate(it.type, tile_.with_rows(it.own_count));
    View view = scratch_.allocate(it.type, tile_.lanes * layout_.pitch(value));
    view.tile.lane = layout_.pitch(value);
    return view;
  }

  /// How many of `nodes` write a large matrix for each row, and sum it across the rows. Taken row
  /// by row, one matrix serves for all, and is summed while it is in cache.
  size_t row_by_row(std::span<const Node> nodes, const LastUsers& last_users) const {
    constexpr int64_t elements_in_cache = 16 << 10;
    const int32_t value = nodes[0].out.buffer;
    if (nodes[0].is_loop() || !layout_.is_row_major(value) || values_.contains(value) ||
        tile_.lanes == 1 || tile_.lanes * buffer(value).own_count < elements_in_cache) {
      return 0;
    }
    size_t count = 0;
    while (count < nodes.size() && nodes[count].opcode == NNRUN_MATMUL &&
           nodes[count].out.buffer == value)
      ++count;
    const size_t products = count;
    while (count < nodes.size() && is_across(nodes[count]) && nodes[count].in[0].buffer == value)
      ++count;
    return products > 0 && count > products && last_users.at(value) == &nodes[count - 1] ? count
                                                                                         : 0;
  }

  void write_row_by_row(std::span<const Node> nodes, const LastUsers& last_users) {
    forget_transposed_terms();
    const Tile whole = tile_;
    const int32_t value = nodes[0].out.buffer;
    for (const Node& node : nodes) {
      for (const int32_t other : values_of(node)) {
        if (other != value && !values_.contains(other)) values_[other] = allocate(other);
      }
    }
    tile_.lanes = 1;
    values_[value] = allocate(value);
    values_[value].tile.lane = 0;
    is_row_by_row_ = true;
    Steps steps = writer_.record([&] {
      for (const Node& node : nodes) write_with_values(node, {{value, &nodes.back()}});
      forget_transposed_terms();
    });
    is_row_by_row_ = false;
    tile_ = whole;
    // Only now has the last row read the others.
    for (const auto& [other, user] : last_users) {
      if (other != value && user >= nodes.data() && user <= &nodes.back())
        writer_.release(values_.extract(other).mapped());
    }
    writer_.add([steps = std::move(steps)](Frame& frame) {
      const Terms rows = frame.rows;
      for (int64_t row = 0; row < rows.count; ++row) {
        frame.index[tile_row_axis] = row;
        frame.rows = {rows.first + row, 1, rows.are_last && row + 1 == rows.count};
        run_steps(steps, frame);
      }
      frame.index[tile_row_axis] = 0;
      frame.rows = rows;
    });
  }

  /// Whether a node's result is a new value that can take the place of `value`, element for
  /// element. That place is in the L1 cache already.
  bool can_overwrite(const Node& node, int32_t value) const {
    if (node.opcode != NNRUN_MAP) return false;
    if (!context_.storage.is_private(node.out) || values_.contains(node.out.buffer) ||
        !values_.contains(value)) {
      return false;
    }
    const sdk::Buffer &result = buffer(node.out.buffer), &old = buffer(value);
    if (result.type != old.type || result.own_count != old.own_count ||
        layout_.is_row_major(node.out.buffer) != layout_.is_row_major(value)) {
      return false;
    }
    Operand place = result.within_copy(node.out);
    place.buffer = value;
    return std::ranges::all_of(node.in, [&](const Operand& in) {
      return in.buffer != value || sdk::same_view(old.within_copy(in), place);
    });
  }

  void forget_transposed_terms() {
    for (const View& view : std::exchange(summed_, {})) writer_.release(view);
    transposed_.clear();
    writer_.release_temporaries();
  }

  void write_loop(const Node& loop) {
    const Node* const outer = std::exchange(loop_, &loop);
    writer_.loop(loop.axis(), 0, loop.count, 1, [&] { write_body(loop.children); });
    loop_ = outer;
  }

  void write_node(const Node& node) {
    if (node.is_loop()) return write_loop(node);
    if (layout_.has_units_in_lanes(node) &&
        UnitTile(writer_, tile_.lanes, layout_.weights()).write(node, views_of(node, true)))
      return;
    const Views views = views_of(node, false);
    if (!node.has(NNRUN_ACROSS)) return RowTile(writer_, tile_).write(node, views);
    const auto sum =
        std::ranges::find(*sums_, node.index, [](const AcrossSum& it) { return it.node().index; });
    sum->write_tile(writer_, tile_.lanes, views, transposed_);
  }

  Views views_of(const Node& node, bool has_units_in_lanes) const {
    const auto of = [&](const Operand& operand) {
      View view = view_of(operand);
      if (layout_.is_row_major(operand.buffer)) {
        view.is_padded = has_units_in_lanes && operand.stride[NNRUN_AXIS_N] == 1 &&
                         node.n == buffer(operand.buffer).own_count;
      } else {
        view.is_padded = view.is_padded && !has_units_in_lanes && !is_row_by_row_;
      }
      if (is_row_by_row_) view.stride[tile_row_axis] = std::exchange(view.tile.lane, 0);
      return view;
    };
    return {of(node.out), {of(node.in[0]), of(node.in[1]), of(node.in[2])}};
  }

  /// Its `tile.lane` leads from one of the tile's rows to the next.
  View view_of(const Operand& operand) const {
    if (!context_.storage.is_private(operand)) {
      View view = context_.storage.view(operand);
      view.tile.lane = view.stride[axis_];
      return view;
    }
    const Operand own = buffer(operand.buffer).within_copy(operand);
    View view = values_.at(operand.buffer);
    const int64_t pitch = layout_.is_row_major(operand.buffer) ? 1 : tile_.padded_lanes;
    view.origin += own.offset * pitch * view.element_bytes;
    for (int axis = 0; axis < NNRUN_AXIS_COUNT; ++axis)
      view.stride[axis] = own.stride[axis] * pitch;
    // The hardware doesn't foresee a walk backward through a history that has left the cache.
    constexpr uint64_t bytes_in_cache = 256 << 10;
    constexpr int64_t steps_ahead = 2;
    if (loop_ != nullptr && view.block.end - view.block.first > bytes_in_cache)
      view.ahead = steps_ahead * view.stride[loop_->axis()];
    return view;
  }

  const Context& context_;
  const RowValues& layout_;
  Scratch& scratch_;
  Writer writer_;
  int axis_;
  Tile tile_;
  bool is_row_by_row_ = false;
  const Node* loop_ = nullptr;  ///< The innermost around the node in hand.
  const std::vector<AcrossSum>* sums_ = nullptr;
  std::map<int32_t, View> values_;
  std::vector<std::pair<View, View>> transposed_;
  std::vector<View> summed_;  ///< Values whose last use was one of the latest sums across rows.
};

}  // namespace

Steps write_row_body(const sdk::Group& group, const std::vector<AcrossSum>& sums, int row_axis,
                     const Tile& tile, const RowValues& layout, const Context& context,
                     Scratch& scratch) {
  return BodyWriter(context, scratch, row_axis, tile, layout).write(group.nodes, sums);
}

}  // namespace nnrun::cpu
