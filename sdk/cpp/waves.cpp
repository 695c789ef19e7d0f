#include "sdk/waves.hpp"

#include <algorithm>

namespace nnrun::sdk {
namespace {

/// A kernel's arguments are limited; OpenCL promises 128 pointers.
constexpr size_t most_nodes_in_group = 31;

Extents with_shape(Extents extents, const Node& node) {
  extents[NNRUN_AXIS_M] = node.m;
  extents[NNRUN_AXIS_N] = node.n;
  return extents;
}

/// The lowest and the highest element that it may name.
std::pair<int64_t, int64_t> hull_of(const Access& access) {
  int64_t low = access.operand.offset, high = low;
  for (int axis = 0; axis < NNRUN_AXIS_COUNT; ++axis) {
    const int64_t reach = access.operand.stride[axis] * (access.scope.extents[axis] - 1);
    (reach < 0 ? low : high) += reach;
  }
  return {low, high};
}

}  // namespace

void WaveBuilder::add_accesses(size_t entry, const std::vector<Access>& accesses) {
  for (const Access& access : accesses) {
    const auto [low, high] = hull_of(access);
    Uses& uses = uses_[{access.operand.buffer, access.writes}];
    uses.by_lowest.insert({low, {entry, entries_[entry].accesses.size()}});
    uses.widest = std::max(uses.widest, high - low);
    entries_[entry].accesses.push_back(access);
  }
}

WaveBuilder::Dependencies WaveBuilder::dependencies_of(const std::vector<Access>& accesses,
                                                       int depth) const {
  // Within one run of these waves a sequential loop stands still, and different iterations of an
  // independent one never meet. That leaves out only the loops inside row groups.
  const int shared_axes = NNRUN_AXIS_LOOP + depth;
  Dependencies dependencies;
  for (const Access& later : accesses) {
    const auto [low, high] = hull_of(later);
    for (const bool writes : {true, false}) {
      const auto uses = uses_.find({later.operand.buffer, writes});
      if (uses == uses_.end() || !(writes || later.writes)) continue;
      const auto& [by_lowest, widest] = uses->second;
      const auto end = by_lowest.upper_bound(high);
      for (auto use = by_lowest.lower_bound(low - widest); use != end; ++use) {
        const auto [index, place] = use->second;
        const Access& earlier = entries_[index].accesses[place];
        if (!may_overlap(earlier, later, shared_axes)) continue;
        dependencies.try_emplace(index, true).first->second &=
            !earlier.is_term && !later.is_term && same_view(earlier.operand, later.operand);
      }
    }
  }
  return dependencies;
}

bool WaveBuilder::join(size_t target, const Node& node, const std::vector<Access>& accesses,
                       const Dependencies& dependencies) {
  Entry& entry = entries_[target];
  if (entry.is_closed) return false;
  int wave = entry.wave;
  for (const auto& [index, stays_at_point] : dependencies) {
    if (index == target && !stays_at_point) return false;
    if (index != target) wave = std::max(wave, entries_[index].wave + 1);
  }
  if (wave > entry.wave && entry.has_dependents) return false;

  for (const auto& dependency : dependencies) {
    entries_[dependency.first].has_dependents |= dependency.first != target;
  }
  entry.wave = wave;
  entry.group.nodes.push_back(node);
  add_accesses(target, accesses);
  latest_ = target;
  return true;
}

bool WaveBuilder::try_join(const Node& node, const Scope& scope, const Extents& lockstep) {
  if (node.is_loop() || node.is_sum() || node.is_matrix() || entries_.empty()) return false;
  std::vector<Access> accesses;
  collect_accesses(node, scope, accesses);
  const Dependencies dependencies = dependencies_of(accesses, node.depth);

  // Best is the latest group that it takes a value from; then that of the node before it.
  std::vector<size_t> candidates;
  for (const auto& dependency : dependencies)
    candidates.insert(candidates.begin(), dependency.first);
  // But an activation's slope belongs with the backward pass, or it would be stored as well.
  const bool reads_stored_values = std::ranges::all_of(dependencies, [&](const auto& dependency) {
    const Entry& source = entries_[dependency.first];
    return source.has_dependents && source.wave < entries_[latest_].wave;
  });
  candidates.insert(reads_stored_values ? candidates.begin() : candidates.end(), latest_);
  return std::ranges::any_of(candidates, [&](size_t candidate) {
    const Group& group = entries_[candidate].group;
    return group.kind == Group::Kind::elements && group.extents == with_shape(lockstep, node) &&
           (!group.lower || node.has(NNRUN_LOWER)) && group.nodes.size() < most_nodes_in_group &&
           join(candidate, node, accesses, dependencies);
  });
}

void WaveBuilder::add_elements(const Node& node, const Scope& scope, const Extents& lockstep) {
  if (try_join(node, scope, lockstep)) return;
  add_alone(node, scope, lockstep);
  entries_.back().is_closed = false;
}

void WaveBuilder::add_alone(const Node& node, const Scope& scope, const Extents& lockstep) {
  add_group({Group::Kind::elements, with_shape(lockstep, node), {node}, node.has(NNRUN_LOWER)},
            scope);
  entries_.back().is_closed = true;
}

void WaveBuilder::add_matrix(const Node& node, const Scope& scope, const Extents& lockstep) {
  add_group({Group::Kind::matrix, lockstep, {node}}, scope);
}

void WaveBuilder::add_rows(std::vector<Node> nodes, const Scope& scope, const Extents& lockstep) {
  add_group({Group::Kind::rows, lockstep, std::move(nodes)}, scope);
}

void WaveBuilder::add_group(Group group, const Scope& scope) {
  Entry entry{std::move(group)};
  std::vector<Access> accesses;
  for (const Node& node : entry.group.nodes) collect_accesses(node, scope, accesses);
  for (const auto& dependency : dependencies_of(accesses, entry.group.nodes.front().depth)) {
    entries_[dependency.first].has_dependents = true;
    entry.wave = std::max(entry.wave, entries_[dependency.first].wave + 1);
  }
  latest_ = entries_.size();
  entries_.push_back(std::move(entry));
  add_accesses(latest_, accesses);
}

void WaveBuilder::flush(std::vector<Stage>& stages) {
  std::map<int, Stage> waves;
  for (Entry& entry : entries_) waves[entry.wave].groups.push_back(std::move(entry.group));
  for (auto& wave : waves) stages.push_back(std::move(wave.second));
  entries_.clear();
  uses_.clear();
}

}  // namespace nnrun::sdk
