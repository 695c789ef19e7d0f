// Loop distribution. Of a time loop, only its recurrences need to run step by step. The rest, such
// as a layer's input projections, becomes instructions over all steps at once.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "gpu/passes/dependences.hpp"
#include "gpu/passes/passes.hpp"
#include "gpu/passes/plan_edits.hpp"
#include "gpu/schedule/scan_tiling.hpp"

namespace nnrun::gpu {
namespace {

using sdk::Node;

/// Whether the loop's axis can become its m.
bool can_take_all_steps(const Node& node) {
  const int axis = node.axis() - 1;
  return !node.is_loop() && !node.is_matrix() && node.m == 1 && !node.has(NNRUN_LOWER) &&
         (node.opcode != NNRUN_MATMUL || node.in[1].stride[axis] == 0);
}

class Distributor {
 public:
  Distributor(const Node& loop, std::vector<sdk::Buffer>& buffers)
      : loop_(loop),
        buffers_(buffers),
        dependences_(loop, buffers),
        part_of_(loop.children.size()) {
    std::iota(part_of_.begin(), part_of_.end(), 0);
    for (size_t node = 0; node < size(); ++node) {
      for (size_t first = node; first-- > 0;) {
        if (dependences_.share_cycle(first, node)) part_of_[node] = first;
      }
    }
    for (size_t node = size(); node-- > 0;) sink(node);
    expand_locals();
  }

  /// What takes the loop's place.
  std::vector<Node> nodes() const {
    std::vector<Node> result;
    std::vector<bool> is_placed(size());
    for (size_t node = 0; node < size(); ++node) place(part_of_[node], is_placed, result);
    return result;
  }

  double added_bytes() const { return added_bytes_; }

 private:
  size_t size() const { return part_of_.size(); }
  bool is_recurrence(size_t part) const { return dependences_.share_cycle(part, part); }

  /// A map that serves one recurrence alone is cheaper to compute there than to store.
  void sink(size_t node) {
    if (is_recurrence(node) || loop_.children[node].opcode != NNRUN_MAP) return;
    std::set<size_t> users;
    for (size_t user = 0; user < size(); ++user) {
      if (dependences_.orders(node, user)) users.insert(part_of_[user]);
    }
    if (users.size() != 1) return;
    const size_t part = *users.begin();
    if (is_recurrence(part) && loop_.children[part].n == loop_.children[node].n) {
      part_of_[node] = part;
    }
  }

  /// A local of one iteration gets a copy for each step, unless it stays within one recurrence.
  void expand_locals() {
    std::map<int, std::set<size_t>> users;
    for (size_t node = 0; node < size(); ++node) {
      for_each_operand(loop_.children[node], [&](const sdk::Operand& it) {
        if (it.buffer >= 0 && buffers_[it.buffer].depth > loop_.depth) {
          users[it.buffer].insert(part_of_[node]);
        }
      });
    }
    std::erase_if(users, [&](const auto& it) {
      return it.second.size() == 1 && is_recurrence(*it.second.begin());
    });
    for (Node& node : loop_.children) {
      for_each_operand(node, [&](sdk::Operand& it) {
        if (!users.contains(it.buffer)) return;
        for (int axis = NNRUN_AXIS_LOOP; axis < loop_.axis(); ++axis)
          it.stride[axis] *= loop_.count;
        it.stride[loop_.axis()] = buffers_[it.buffer].own_count;
      });
    }
    for (const auto& entry : users) {
      sdk::Buffer& buffer = buffers_[entry.first];
      --buffer.depth;
      buffer.own_count *= loop_.count;
      buffer.total_count *= loop_.count;
      added_bytes_ += static_cast<double>(buffer.bytes());
    }
  }

  /// Appends a part, after all that it depends on.
  void place(size_t part, std::vector<bool>& is_placed, std::vector<Node>& result) const {
    if (is_placed[part]) return;
    is_placed[part] = true;
    for (size_t node = 0; node < size(); ++node) {
      for (size_t earlier = 0; part_of_[node] == part && earlier < size(); ++earlier) {
        if (dependences_.orders(earlier, node)) place(part_of_[earlier], is_placed, result);
      }
    }
    result.push_back(is_recurrence(part) ? recurrence(part) : over_all_steps(loop_.children[part]));
  }

  /// With its products side by side, as far as they don't wait for each other.
  Node recurrence(size_t part) const {
    enum Phase { before_products, products, after_products };
    std::vector<Phase> phases(size());
    std::multimap<Phase, size_t> order;
    for (size_t node = 0; node < size(); ++node) {
      if (part_of_[node] != part) continue;
      if (loop_.children[node].opcode == NNRUN_MATMUL) phases[node] = products;
      for (size_t earlier = 0; earlier < node; ++earlier) {
        if (phases[earlier] != before_products &&
            dependences_.orders_within_iteration(earlier, node))
          phases[node] = after_products;
      }
      order.emplace(phases[node], node);
    }
    Node loop = loop_;
    loop.children.clear();
    for (const auto& entry : order) loop.children.push_back(loop_.children[entry.second]);
    // A loop goes by its index, and all of these are new.
    loop.index = loop_.children[part].index;
    return loop;
  }

  Node over_all_steps(Node node) const {
    node.m = loop_.count;
    --node.depth;
    for_each_operand(node, [&](sdk::Operand& it) {
      it.stride[NNRUN_AXIS_M] = std::exchange(it.stride[loop_.axis()], 0);
    });
    return node;
  }

  Node loop_;
  std::vector<sdk::Buffer>& buffers_;
  Dependences dependences_;
  /// A part is a recurrence or a single node, and goes by one of its nodes.
  std::vector<size_t> part_of_;
  double added_bytes_ = 0;
};

/// Marks a recurrence for the fastest way to run it, and returns that time.
double schedule_recurrence(Node& loop, const sdk::Extents& lockstep, const Target& target) {
  const double by_rows = cost::row_loop_time(loop, sdk::volume(lockstep), target);
  const double by_launches = cost::launched_loop_time(loop, sdk::volume(lockstep), target);
  const std::optional<ScanTiling> scan = choose_scan_tiling(loop, lockstep, target);
  if (scan && scan->time < std::min(by_rows, by_launches)) {
    if (std::isinf(by_rows) || scan->rows > 2 || !cost::suits_one_thread_for_all_gates(loop))
      loop.flags |= is_scan;
    return scan->time;
  }
  for (Node& node : loop.children) {
    if (by_launches < by_rows && node.is_sum()) node.flags |= is_launched;
  }
  return std::min(by_rows, by_launches);
}

/// The nodes that take the loop's place, or none if it is the faster as it is.
std::vector<Node> distribute(const Node& given, const sdk::Extents& lockstep, Lowering& lowering) {
  const Target& target = lowering.target;
  if (given.count < 2 || !std::ranges::all_of(given.children, can_take_all_steps)) return {};
  Node loop = given;
  std::ranges::for_each(loop.children, make_product_of_one_term_a_map);
  std::vector<sdk::Buffer> buffers = lowering.tree.buffers;
  const Distributor distributor(loop, buffers);
  if (distributor.added_bytes() > static_cast<double>(target.spare_bytes)) return {};
  std::vector<Node> nodes = distributor.nodes();
  double time = cost::traffic_time(2 * distributor.added_bytes(), target);
  for (Node& node : nodes) {
    time += node.is_loop() ? schedule_recurrence(node, lockstep, target)
                           : cost::launched_time(node, sdk::volume(lockstep), target);
  }
  // Where the two are close, the row kernel has measured the faster.
  if (time >= 0.8 * cost::row_loop_time(given, sdk::volume(lockstep), target)) return {};
  lowering.tree.buffers = std::move(buffers);
  return nodes;
}

/// In a row kernel these long chains would run one after another, and hold up the next loop.
void set_sums_over_time_apart(std::vector<Node>& nodes, const sdk::Extents& lockstep,
                              const Target& target) {
  std::set<int64_t> steps;
  for (Node& node : nodes) {
    if (node.is_loop() && node.flags != NNRUN_INDEPENDENT) steps.insert(node.count);
    if (node.is_sum() && !node.has(NNRUN_ACROSS) && steps.contains(node.k) &&
        cost::is_long_chain(node) &&
        cost::suits_row_kernel(node, sdk::volume(lockstep), false, target)) {
      node.flags |= is_launched;
    }
  }
}

}  // namespace

void distribute_loops(Lowering& lowering) {
  for_each_independent_loop(lowering.tree.nodes, [&](Node& rows, const sdk::Extents& lockstep) {
    for (Node& node : std::exchange(rows.children, {})) {
      std::vector<Node> parts;
      if (node.is_loop() && node.flags == 0) parts = distribute(node, lockstep, lowering);
      if (parts.empty()) parts.push_back(std::move(node));
      std::ranges::move(parts, std::back_inserter(rows.children));
    }
    set_sums_over_time_apart(rows.children, lockstep, lowering.target);
  });
}

}  // namespace nnrun::gpu
