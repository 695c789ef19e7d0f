#include "cpu/schedule/element_layout.hpp"

#include <unistd.h>

#include <algorithm>
#include <limits>

#include "cpu/codegen/gemm.hpp"
#include "cpu/passes/rewriting.hpp"

namespace nnrun::cpu {
namespace {

using sdk::Node;
using sdk::Operand;

bool has_large_l2_cache() {
#ifdef _SC_LEVEL2_CACHE_SIZE
  static const bool is_large = sysconf(_SC_LEVEL2_CACHE_SIZE) > 1 << 20;
  return is_large;
#else
  return false;
#endif
}

class Arranger {
 public:
  Arranger(const sdk::Group& group, const Context& context)
      : context_(context), layout_{.group = group, .unit = lane_unit(context.target, group.nodes)} {
    for (Node& node : layout_.group.nodes) {
      for (Operand* operand : {&node.out, &node.in[0], &node.in[1], &node.in[2]}) {
        const bool is_pattern = node.opcode == NNRUN_IOTA && operand == &node.in[0];
        const bool in_memory = operand->buffer >= 0 && !context.storage.is_private(*operand);
        if (is_pattern || in_memory) operands_.push_back(operand);
      }
    }
  }

  ElementLayout arrange() {
    const sdk::Extents given = layout_.group.extents;
    while (merge_two_axes()) continue;
    choose_axes();
    layout_.group.lower &= layout_.group.extents == given && layout_.row_axis == NNRUN_AXIS_M &&
                           layout_.lane_axis == NNRUN_AXIS_N;
    if (layout_.group.lower) {
      layout_.cycles *= 1 - static_cast<double>(head().n) / static_cast<double>(3 * head().m);
    }
    const bool is_product = is_matrix_product(head(), layout_.row_axis, layout_.lane_axis);
    (is_product && extent(layout_.row_axis) > 1) ? cut_product() : cut_strips();
    return std::move(layout_);
  }

 private:
  const Node& head() const { return layout_.group.nodes.front(); }
  int64_t& extent(int axis) { return layout_.group.extents[axis]; }

  bool merge_two_axes() {
    for (int inner = 0; inner < NNRUN_AXIS_COUNT; ++inner) {
      for (int outer = 0; outer < NNRUN_AXIS_COUNT; ++outer) {
        const auto goes_on = [&](const Operand* operand) {
          return uint64_t(operand->stride[outer]) ==
                 uint64_t(operand->stride[inner]) * extent(inner);
        };
        if (inner == outer || extent(inner) == 1 || extent(outer) == 1) continue;
        if (!std::ranges::all_of(operands_, goes_on)) continue;
        extent(inner) *= std::exchange(extent(outer), 1);
        for (Operand* operand : operands_) operand->stride[outer] = 0;
        return true;
      }
    }
    return false;
  }

  /// What it takes to bring a vector of an operand into lanes, beyond a load.
  double moving_cycles(const Operand& operand, int row_axis, int lane_axis) const {
    if (operand.stride[lane_axis] == 0 || operand.stride[lane_axis] == 1) return 0;
    return operand.stride[row_axis] == 1 ? 3 : 2 * static_cast<double>(layout_.unit);
  }

  double cycles_with(int row_axis, int lane_axis) {
    const bool is_product = is_matrix_product(head(), row_axis, lane_axis);
    const int64_t rows = head().is_sum() && !is_product ? 1 : extent(row_axis);
    const int64_t vectors = sdk::divide_up(extent(lane_axis), layout_.unit);
    const auto reuse = static_cast<double>(std::min<int64_t>(rows, 256));
    const auto k = static_cast<double>(head().k);
    // Each call costs something, and so does each row of it.
    const double overhead = (2 + 30 / reuse) / static_cast<double>(vectors);
    double cycles = 0;
    for (const Node& node : layout_.group.nodes) cycles += cycles_per_vector(node) + overhead;
    for (const Operand* operand : operands_) {
      const bool is_term =
          head().is_sum() && (operand == &head().in[0] || operand == &head().in[1]);
      if (!is_term) {
        cycles += moving_cycles(*operand, row_axis, lane_axis);
      } else if (operand->stride[lane_axis] != 0) {
        // A single row of a product transposes its terms in registers.
        const double moving = moving_cycles(*operand, NNRUN_AXIS_K, lane_axis);
        cycles += k * (1 + (is_product && rows == 1 ? moving / 3 : moving)) / reuse;
      }
    }
    const int64_t lines = sdk::volume(layout_.group.extents) / extent(lane_axis);
    return cycles * static_cast<double>(vectors) * static_cast<double>(lines);
  }

  void choose_axes() {
    std::vector<int> axes{NNRUN_AXIS_N, NNRUN_AXIS_M};
    for (int axis = NNRUN_AXIS_COUNT - 1; axis >= NNRUN_AXIS_LOOP; --axis) {
      if (extent(axis) > 1) axes.push_back(axis);
    }
    layout_.cycles = std::numeric_limits<double>::infinity();
    for (const int lane_axis : axes) {
      for (const int row_axis : axes) {
        if (row_axis == lane_axis || cycles_with(row_axis, lane_axis) >= layout_.cycles) continue;
        layout_.cycles = cycles_with(row_axis, lane_axis);
        layout_.row_axis = row_axis;
        layout_.lane_axis = lane_axis;
      }
    }
  }

  /// The tiles that each plane of rows and lanes must have for all threads to get one.
  int64_t wanted_tiles() {
    const int64_t planes =
        sdk::volume(layout_.group.extents) / extent(layout_.row_axis) / extent(layout_.lane_axis);
    return sdk::divide_up(useful_threads(layout_.cycles, context_.threads), planes);
  }

  /// Large tiles, since each packs its own factors, in a number that the threads can share evenly.
  void cut_product() {
    const int64_t rows = extent(layout_.row_axis);
    const int64_t lanes = extent(layout_.lane_axis);
    const int64_t panel =
        std::max(layout_.unit,
                 context_.target.panel_vectors * vector_lanes(context_.target, head().out.type));
    const int64_t wanted = wanted_tiles();
    // A factor is packed once for each tile. Many threads gain more from having several tiles each,
    // since some of them always fall behind.
    int64_t row_cuts = sdk::divide_up(rows, context_.threads < 8 ? 1032 : 516);
    int64_t lane_cuts = sdk::divide_up(lanes, most_product_lanes(context_, head().out.type));
    while (true) {
      layout_.rows = piece_size(rows, row_cuts, micro_rows);
      layout_.lanes = piece_size(lanes, lane_cuts, panel);
      const int64_t tiles = row_cuts * lane_cuts;
      if (tiles % wanted == 0 || tiles >= 4 * wanted) return;
      if (layout_.lanes > panel && 2 * layout_.lanes > layout_.rows) {
        ++lane_cuts;
      } else if (layout_.rows > micro_rows) {
        ++row_cuts;
      } else {
        return;
      }
    }
  }

  void cut_strips() {
    const int64_t rows = extent(layout_.row_axis);
    const int64_t lanes = extent(layout_.lane_axis);
    const int64_t wanted = wanted_tiles();
    const bool transposes = std::ranges::any_of(operands_, [&](const Operand* operand) {
      return moving_cycles(*operand, layout_.row_axis, layout_.lane_axis) > 0;
    });
    // A sum's terms are best read in long runs. But where each lane reads a stream of its own, the
    // hardware follows only so many, and fewer still from main memory.
    int64_t most_lanes = head().is_sum() ? 4 * strip_elements : strip_elements;
    if (transposes && head().is_sum()) most_lanes = lanes * head().k > (1 << 19) ? 8 : 16;
    // A few rows are no streams: they end within the tile.
    if (transposes && !head().is_sum()) most_lanes = std::max<int64_t>(strip_elements / rows, 16);
    const int64_t lane_cuts =
        std::max(sdk::divide_up(lanes, most_lanes), sdk::divide_up(wanted, rows));
    layout_.lanes =
        piece_size(lanes, lane_cuts, std::max(layout_.unit, std::min<int64_t>(most_lanes, 16)));
    if (head().is_sum()) return;
    int64_t most_rows = strip_elements / round_up(layout_.lanes, layout_.unit);
    // A gather alone has no values to keep in cache, and needs rows to look ahead to.
    if (layout_.group.nodes.size() == 1 && head().opcode == NNRUN_GATHER) {
      most_rows = std::max<int64_t>(most_rows, 64);
    }
    const int64_t row_cuts =
        std::max(sdk::divide_up(rows, most_rows), sdk::divide_up(wanted, lane_cuts));
    layout_.rows = piece_size(rows, row_cuts, 1);
  }

  const Context& context_;
  ElementLayout layout_;
  /// Those whose strides matter: a private value just follows the tile.
  std::vector<Operand*> operands_;
};

}  // namespace

int64_t most_product_lanes(const Context& context, uint32_t type) {
  // Many threads need many tiles.
  const bool is_doubled =
      context.target.large_product != nullptr && context.threads < 8 && has_large_l2_cache();
  return int64_t{type == NNRUN_F64 ? 128 : 256} * (is_doubled ? 2 : 1);
}

std::vector<sdk::Group> cut_into_panels(const sdk::Group& group, const Context& context) {
  const int64_t m = group.extents[NNRUN_AXIS_M];
  const int64_t n = std::min(m, group.extents[NNRUN_AXIS_N]);
  const int64_t most = most_product_lanes(context, group.nodes.front().out.type);
  const int64_t width = piece_size(n, sdk::divide_up(n, most), most / 4);
  std::vector<sdk::Group> panels;
  for (int64_t first = 0; first < n; first += width) {
    sdk::Group& panel = panels.emplace_back(group);
    panel.extents[NNRUN_AXIS_M] = m - first;
    panel.extents[NNRUN_AXIS_N] = std::min(width, n - first);
    for (Node& node : panel.nodes) {
      node.m = panel.extents[NNRUN_AXIS_M];
      node.n = panel.extents[NNRUN_AXIS_N];
      node.out = from_point(node.out, first, first);
      for (Operand& in : node.in) in = from_point(in, first, first);
    }
  }
  return panels;
}

ElementLayout lay_out(const sdk::Group& group, const Context& context) {
  return Arranger(group, context).arrange();
}

}  // namespace nnrun::cpu
