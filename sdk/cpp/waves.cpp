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

}  // namespace

WaveBuilder::Dependencies WaveBuilder::dependencies_of(const std::vector<Access>& accesses,
                                                       int depth) const {
  // Within one run of these waves a sequential loop stands still, and different iterations of an
  // independent one never meet. That leaves out only the loops inside row groups.
  const int shared_axes = NNRUN_AXIS_LOOP + depth;
  Dependencies dependencies;
  for (size_t index = 0; index < entries_.size(); ++index) {
    for (const Access& earlier : entries_[index].accesses) {
      for (const Access& later : accesses) {
        if (!(earlier.writes || later.writes) || !may_overlap(earlier, later, shared_axes))
          continue;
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
  entry.accesses.insert(entry.accesses.end(), accesses.begin(), accesses.end());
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
  add_group({Group::Kind::elements, with_shape(lockstep, node), {node}, node.has(NNRUN_LOWER)},
            scope);
}

void WaveBuilder::add_matrix(const Node& node, const Scope& scope, const Extents& lockstep) {
  add_group({Group::Kind::matrix, lockstep, {node}}, scope);
}

void WaveBuilder::add_rows(std::vector<Node> nodes, const Scope& scope, const Extents& lockstep) {
  add_group({Group::Kind::rows, lockstep, std::move(nodes)}, scope);
}

void WaveBuilder::add_group(Group group, const Scope& scope) {
  Entry entry{std::move(group)};
  for (const Node& node : entry.group.nodes) collect_accesses(node, scope, entry.accesses);
  for (const auto& dependency : dependencies_of(entry.accesses, entry.group.nodes.front().depth)) {
    entries_[dependency.first].has_dependents = true;
    entry.wave = std::max(entry.wave, entries_[dependency.first].wave + 1);
  }
  latest_ = entries_.size();
  entries_.push_back(std::move(entry));
}

void WaveBuilder::flush(std::vector<Stage>& stages) {
  std::map<int, Stage> waves;
  for (Entry& entry : entries_) waves[entry.wave].groups.push_back(std::move(entry.group));
  for (auto& wave : waves) stages.push_back(std::move(wave.second));
  entries_.clear();
}

}  // namespace nnrun::sdk
