#include "search/merge.hpp"

#include <algorithm>
#include <map>

namespace nnrun::search {
namespace {

constexpr const char* blend_layer = "blend";

std::string name_in(const Branch& branch, const std::string& own) {
  return branch.name + "_" + own;
}

void round_weights(Ensemble& ensemble) {
  if (ensemble.type == Type::f64) return;
  for (std::vector<double>& weights : ensemble.members) {
    for (double& weight : weights) weight = static_cast<float>(weight);
  }
}

/// Multiplies the classes' scores.
void sharpen(Ensemble& ensemble, double factor) {
  const Network& network = ensemble.network;
  const Layer& last = *network.outputs().front();
  // Otherwise the scores aren't linear in its weights.
  if (last.cell->is_recurrent || network.longest_delay_of(last) > 0) return;
  for (const Parameter& it : network.parameters_of(&last - network.layers().data())) {
    for (std::vector<double>& weights : ensemble.members) {
      for (double& weight : std::span(weights).subspan(it.offset, it.count())) weight *= factor;
    }
  }
  round_weights(ensemble);
}

Network side_by_side(std::span<const Branch> branches) {
  const Network& first = branches.front().ensemble.network;
  std::vector<Layer> layers;
  Layer blend{.size = first.output_width(),
              .activation = &all_activations().front(),
              .name = blend_layer,
              .first_output = 0};
  for (const Branch& branch : branches) {
    const Network& own = branch.ensemble.network;
    for (Layer layer : own.layers()) {
      layer.name = name_in(branch, layer.name);
      for (Link& link : layer.from) {
        if (own.find_layer(link.source) != nullptr) link.source = name_in(branch, link.source);
      }
      if (std::exchange(layer.first_output, std::nullopt)) {
        blend.from.push_back({layer.name});
        layer.is_branch_output = own.has_feedback();
      }
      layers.push_back(std::move(layer));
    }
  }
  layers.push_back(std::move(blend));
  return {first.inputs(), std::move(layers), first.timing()};
}

/// A layer has its tensors in the same order as alone, though their names have changed.
void copy_branch(const Branch& branch, size_t member, const Network& blend,
                 std::vector<double>& weights) {
  const Network& own = branch.ensemble.network;
  for (size_t index = 0; const Layer& layer : own.layers()) {
    const Layer* there = blend.find_layer(name_in(branch, layer.name));
    auto place = blend.parameters_of(there - blend.layers().data()).begin();
    for (const Parameter& it : own.parameters_of(index++))
      std::copy_n(&branch.ensemble.members[member][it.offset], it.count(),
                  &weights[place++->offset]);
  }
}

}  // namespace

Ensemble merged(std::span<const Branch> branches) {
  Ensemble all = branches.front().ensemble;
  if (branches.size() == 1) {
    if (branches.front().weight != 1) sharpen(all, branches.front().weight);
    return all;
  }
  all.network = side_by_side(branches);
  std::map<std::string, int64_t> offsets;
  for (const Parameter& it : all.network.parameters()) offsets[it.name] = it.offset;
  const int64_t width = all.network.output_width(),
                biases = offsets.at(blend_layer + std::string(".bias"));
  for (std::vector<double>& weights : all.members) weights.assign(all.network.flat_size(), 0);
  for (const Branch& branch : branches) {
    const Ensemble& own = branch.ensemble;
    if (own.type == Type::f32 && !own.network.has_state()) all.type = Type::f32;
    const int64_t shares = offsets.at(fmt::format(
        "{}.weight.{}", blend_layer, name_in(branch, own.network.outputs().front()->name)));
    for (size_t member = 0; std::vector<double> & weights : all.members) {
      copy_branch(branch, member, all.network, weights);
      for (int64_t output = 0; output < width; ++output) {
        const bool is_scaled = all.schema.task == Task::regression;
        const Scaling from = is_scaled ? own.schema.targets[output].scaling : Scaling{};
        const Scaling to = is_scaled ? all.schema.targets[output].scaling : Scaling{};
        weights[shares + output * (width + 1)] = branch.weight * from.divisor / to.divisor;
        weights[biases + output] += branch.weight * to.apply(from.offset);
      }
      ++member;
    }
  }
  round_weights(all);
  return all;
}

}  // namespace nnrun::search
