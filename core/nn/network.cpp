#include "nn/network.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "nn/module.hpp"
#include "nn/wiring.hpp"

namespace nnrun {

Network::Network(std::vector<Input> inputs, std::vector<Layer> layers, Timing timing)
    : inputs_(std::move(inputs)),
      layers_(in_order_of_use(inputs_, std::move(layers))),
      timing_(timing),
      convolutions_(stack_convolutions(inputs_, layers_)) {
  survey_links();
  check_timing();
  for (const Layer& layer : layers_) {
    check_embedding(layer);
    check_window(layer);
  }
  for (size_t layer = 0; layer < layers_.size(); ++layer) {
    const size_t gates = layers_[layer].has_gates() ? layers_[layer].cell->gates.size() : 0;
    for (size_t gate = 0; gate < gates; ++gate) add_gate(layer, gate);
    add_modules(layer);
  }
}

Network::Network(int64_t input_width, std::vector<Layer> layers)
    : Network({{chain_input, 0, input_width}}, chain(std::move(layers))) {}

void Network::survey_links() {
  for (size_t place = 0; const Input& input : inputs_) {
    input_places_.emplace(input.name, place++);
    input_width_ = std::max(input_width_, input.first + input.width);
  }
  for (size_t place = 0; const Layer& layer : layers_) {
    layer_places_.emplace(layer.name, place++);
    for (const auto& [source, delays] : layer.from)
      longest_delays_[source] = std::max(longest_delays_[source], delays.back());
  }
  has_state_ =
      convolutions_.is_along_steps() || std::ranges::any_of(layers_, [&](const Layer& layer) {
        return layer.cell->is_recurrent || longest_delay_of(layer) > 0;
      });
}

void Network::check_timing() const {
  for (const Layer& layer : layers_) {
    if (layer.time_scale > 0 && longest_delay_of(layer) == 0)
      throw NetworkError(layer.name, "it integrates, but nothing reads its past");
    if (layer.is_branch_output && (outputs().size() != 1 || layer.width() != output_width()))
      throw NetworkError(layer.name, "it isn't a branch of the network's one output");
  }
  const StepGrid& steps = convolutions_.steps;
  const auto is_delayed = [&](const Layer& layer) { return longest_delay_of(layer) > 0; };
  const bool suits_fewer_steps = timing_.readout != Readout::step &&
                                 timing_.warmup == steps.first &&
                                 std::ranges::none_of(layers_, is_delayed);
  if (convolutions_.axis == ConvAxis::image ? takes_sequences()
                                            : !steps.has_every_step() && !suits_fewer_steps) {
    throw NetworkError(layers_[0].name, "its convolutions don't suit its state or its readout");
  }
}

// Only a stored model can fail this.
void Network::check_embedding(const Layer& layer) const {
  if (!layer.embedding) return;
  const Embedding& it = *layer.embedding;
  const Input* input = find_input(layer.from.front().source);
  const auto lie_within = [&](const std::vector<Slice>& slices) {
    return std::ranges::all_of(slices, [&](const Slice& slice) {
      return slice.count > 0 && slice.first + slice.count <= input->width;
    });
  };
  const bool fits = input != nullptr && layer.from == std::vector<Link>{{input->name}} &&
                    !layer.conv && !layer.cell->is_recurrent && !layer.first_output &&
                    lie_within(it.numbers) && lie_within(it.flags) && lie_within(it.categories) &&
                    std::max({it.size, it.terms, it.category_size}) <= Embedding::largest_size &&
                    (it.size == 0) == (it.terms == 0) && it.category_size > 0 &&
                    it.width() == layer.size;
  if (!fits) throw NetworkError(layer.name, "its embedding doesn't fit its input");
}

// Likewise.
void Network::check_window(const Layer& layer) const {
  if (!layer.window && !layer.restores_window) return;
  const Layer* window = layer.window ? &layer : window_of(layer);
  const Input* input = window != nullptr ? find_input(window->from.front().source) : nullptr;
  const bool fits = input != nullptr && window->from == std::vector<Link>{{input->name}} &&
                    window->size == input->width && window->window->series > 0 &&
                    layer.size % window->window->series == 0 && !window->first_output &&
                    !layer.conv && !layer.embedding && !has_state_;
  if (!fits) throw NetworkError(layer.name, "its window doesn't fit its input");
}

const Layer* Network::window_of(const Layer& layer) const {
  for (const Link& link : layer.from) {
    const Layer* source = find_layer(link.source);
    if (source != nullptr && source->window) return source;
  }
  return nullptr;
}

int64_t Network::width_of(const std::string& source) const {
  const Input* input = find_input(source);
  return input != nullptr ? input->width : find_layer(source)->width();
}

void Network::add_modules(size_t layer) {
  Layer& it = layers_[layer];
  const std::vector<const Module*> asked = std::exchange(it.modules, {});
  for (const Module& module : all_modules()) {
    const bool is_wanted = module.needs.empty() || std::ranges::count(asked, &module) > 0;
    if (it.first_output || it.window || !is_wanted || !module.fits(*this, it)) continue;
    it.modules.push_back(&module);
    if (module.parameters == nullptr) continue;
    for (Parameter& parameter : module.parameters(it)) {
      parameter.name = it.name + "." + parameter.name;
      parameter.layer = layer;
      add_parameter(std::move(parameter));
    }
  }
}

void Network::add_gate(size_t layer, size_t gate) {
  using enum Parameter::Role;
  const Layer& it = layers_[layer];
  const std::string gate_name(it.cell->gates[gate]);
  const std::string prefix = it.name + "." + (gate_name.empty() ? "" : gate_name + ".");
  const auto add = [&](const std::string& name, Parameter::Role role, int64_t rows, size_t link) {
    add_parameter({prefix + name, layer, gate, role, link, rows, it.size});
  };
  for (size_t link = 0; const auto& [source, delays] : it.from) {
    const int64_t width = width_of(source);
    add(it.from.size() == 1 ? "weight" : "weight." + source, weight, width * std::ssize(delays),
        link++);
    // A forecast's linear part starts from a fit, which large steps or a decay would undo.
    const Layer* from = find_layer(source);
    if (!it.restores_window || (from != nullptr && !from->window)) continue;
    parameters_.back().rate *= 0.1;
    parameters_.back().decays = false;
  }
  if (it.has_bias) add("bias", bias, 1, 0);
  if (!it.cell->is_recurrent) return;
  add("state_weight", state_weight, it.size, 0);
  if (it.has_bias) add("state_bias", state_bias, 1, 0);
}

void Network::add_parameter(Parameter parameter) {
  constexpr int64_t alignment = 16;
  if (parameter.columns > (max_weights - flat_size_) / parameter.rows) {
    throw NetworkError(layers_[parameter.layer].name,
                       "the network would have more than 2^30 weights");
  }
  parameter.offset = flat_size_;
  if (layers_[parameter.layer].is_frozen) parameter.rate = 0;
  flat_size_ += (parameter.count() + alignment - 1) / alignment * alignment;
  parameters_.push_back(std::move(parameter));
}

const Input* Network::find_input(const std::string& name) const {
  const auto place = input_places_.find(name);
  return place == input_places_.end() ? nullptr : &inputs_[place->second];
}

const Layer* Network::find_layer(const std::string& name) const {
  const auto place = layer_places_.find(name);
  return place == layer_places_.end() ? nullptr : &layers_[place->second];
}

int64_t Network::output_width() const {
  int64_t width = 0;
  for (const Layer* layer : outputs()) width += layer->size;
  return width;
}

std::vector<const Layer*> Network::outputs() const {
  std::vector<const Layer*> outputs;
  for (const Layer& layer : layers_) {
    if (layer.first_output) outputs.push_back(&layer);
  }
  return outputs;
}

std::vector<InputTaps> Network::input_taps() const {
  std::vector<InputTaps> taps;
  std::set<InputTaps> seen;
  for (const Layer& layer : layers_) {
    for (const Link& link : layer.from) {
      const Input* input = find_input(link.source);
      if (input == nullptr) continue;
      for (const TapRun run : runs_of(link, false)) {
        if (seen.insert({input, run}).second) taps.push_back({input, run});
      }
    }
  }
  return taps;
}

int64_t Network::longest_delay_of(const Layer& layer) const {
  const auto longest = longest_delays_.find(layer.name);
  return longest == longest_delays_.end() ? 0 : longest->second;
}

bool Network::has_modules() const {
  return std::ranges::any_of(layers_, [](const Layer& layer) { return !layer.modules.empty(); });
}

bool Network::has_feedback() const { return longest_feedback(layers_) > 0; }

bool Network::has_branch_outputs() const {
  return std::ranges::any_of(layers_, &Layer::is_branch_output);
}

bool Network::has_taps() const {
  return std::ranges::any_of(input_taps(),
                             [](const InputTaps& taps) { return taps.run != TapRun{}; });
}

std::span<const Parameter> Network::parameters_of(size_t layer) const {
  return std::ranges::equal_range(parameters_, layer, {}, &Parameter::layer);
}

const Parameter& Network::parameter_of(size_t layer, std::string_view name) const {
  return *std::ranges::find(parameters_of(layer), layers_[layer].name + "." + std::string(name),
                            &Parameter::name);
}

const Parameter& Network::parameter_at(int64_t offset) const {
  return *std::prev(std::ranges::upper_bound(parameters_, offset, {}, &Parameter::offset));
}

int64_t Network::parameter_count() const {
  int64_t count = 0;
  for (const Parameter& parameter : parameters_) count += parameter.count();
  return count;
}

int64_t Network::product_count() const {
  int64_t count = 0;
  for (const Parameter& parameter : parameters_) {
    count += parameter.count() * layers_[parameter.layer].positions();
  }
  return count;
}

std::vector<TapRun> runs_of(const Link& link, bool present_apart) {
  std::vector<TapRun> runs;
  for (const int64_t delay : link.delays | std::views::reverse) {
    const bool goes_on = !runs.empty() && runs.back().oldest - runs.back().count == delay &&
                         !(present_apart && delay == 0);
    if (goes_on) {
      ++runs.back().count;
    } else {
      runs.push_back({delay});
    }
  }
  return runs;
}

}  // namespace nnrun
