#include "io/matlab/network_conversion.hpp"

#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "base/error.hpp"
#include "base/memory.hpp"
#include "io/matlab/processing.hpp"
#include "nn/wiring.hpp"

namespace nnrun {
namespace {

constexpr std::size_t most_parts = 1000, most_units = 1 << 20, longest_imported_delay = 1 << 19;
constexpr int64_t most_imported_weights = 1 << 26;

/// What a layer can read: MATLAB's rows of an input or a layer, made of nnrun's columns of it.
struct Port {
  std::string name;
  std::vector<AffineRow> rows;
};

/// One of `IW` or `LW`: units x rows x delays.
struct Connection {
  std::size_t layer;
  const Port* source;
  std::vector<std::size_t> delays;
  std::vector<double> weights;
};

class NetworkConverter {
 public:
  NetworkConverter(const MatFile& file, const MatObject& net, const std::string& name,
                   std::vector<Fact>& facts)
      : file_(file),
        net_(net),
        name_(name),
        facts_(facts),
        layers_(one_whole_number(net["numLayers"], 1, most_parts, name)),
        layer_ports_(layers_.size()),
        input_ports_(one_whole_number(net["numInputs"], 0, most_parts, name)) {}

  Ensemble convert() && {
    const std::vector<bool> is_output = flags("outputConnect", 1);
    if (std::ranges::count(is_output, true) == 0) refuse("it has no output");
    for (std::size_t i = 0; i < layers_.size(); ++i) read_layer(i, is_output[i]);
    if (schema_.task == Task::classification && schema_.targets.size() > 1)
      refuse("softmax can be converted only in a network's one output layer");
    for (std::size_t i = 0; i < input_ports_.size(); ++i) read_input(i);
    if (inputs_.size() == 1) {
      std::ranges::find(input_ports_, inputs_[0].name, &Port::name)->name = chain_input;
      inputs_[0].name = chain_input;
    }
    connect("inputConnect", "inputWeights", "IW", input_ports_, input_shift_);
    connect("layerConnect", "layerWeights", "LW", layer_ports_, 0);
    Network network = wired();
    if (network.takes_sequences() || network.has_taps()) schema_.sequences.emplace();
    std::vector<double> weights = weights_of(network);
    return {Type::f64, std::move(schema_), std::move(network), {std::move(weights)}};
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError("{}: {}", name_, cause);
  }

  std::string shown(std::string_view list, std::size_t index) const {
    return fmt::format("{}.{}{{{}}}", name_, list, index + 1);
  }

  /// A matrix with a row for each layer, column by column.
  std::vector<bool> flags(std::string_view key, std::size_t columns) const {
    const std::vector<std::size_t> all = whole_numbers(net_[key], 0, 1, name_);
    if (all.size() != layers_.size() * columns) refuse(fmt::format("its {} is damaged", key));
    return {all.begin(), all.end()};
  }

  static void require_function(const MatObject& part, std::string_view key, std::string_view known,
                               const std::string& name) {
    if (const std::string function = part[key].text(); function != known)
      throw InputError("{} has the {} {}, which can't be converted; only {} can", name, key,
                       function, known);
  }

  void read_layer(std::size_t index, bool is_output) {
    const MatObject stored = file_.object(net_["layers"].cell(index));
    const std::string name = shown("layers", index), function = stored["transferFcn"].text();
    require_function(stored, "netInputFcn", "netsum", name);
    const bool has_classes = is_output && function == "softmax";
    const auto activation = std::ranges::find(all_activations(), has_classes ? "purelin" : function,
                                              &Activation::alias);
    if (function.empty() || activation == all_activations().end()) {
      throw InputError("{} has the transferFcn {}, which can't be converted{}", name, function,
                       function == "softmax" ? " in a hidden layer" : "");
    }
    const std::size_t size = one_whole_number(stored["size"], 0, most_units, name);
    if (size == 0)
      throw InputError("{} has no size yet; train or configure the network first", name);
    count_units(size);
    Layer& layer = layers_[index] = {static_cast<int64_t>(size), &*activation};
    layer_ports_[index].name = layer.name = layer_name(index);
    for (std::size_t unit = 0; unit < size; ++unit) layer_ports_[index].rows.push_back({{{unit}}});
    if (!is_output) return;

    const std::string output = shown("outputs", index);
    const Processing processing(file_, file_.object(net_["outputs"].cell(index)), output);
    if (processing.is_mixed)
      throw InputError("{} is processed by processpca, which can't be converted for an output",
                       output);
    if (processing.rows.size() != size)
      throw InputError("{} doesn't have its layer's size", output);
    count_units(processing.scalings.size());
    layer.first_output = std::ssize(schema_.targets);
    has_classes ? add_classes(index, processing) : add_targets(index, processing);
  }

  void count_units(std::size_t more) {
    units_ += more;
    if (units_ > 2 * most_units) refuse("it has over 2^21 inputs, units and outputs");
  }

  /// A constant target gets a unit whose weights are 0.
  void add_targets(std::size_t index, const Processing& processing) {
    Layer& layer = layers_[index];
    const std::string_view function = layer.activation->alias;
    const double at_zero = function == "logsig"                           ? 0.5
                           : function == "radbas" || function == "tribas" ? 1
                                                                          : 0;
    for (std::size_t i = 0; Scaling scaling : processing.scalings) {
      if (processing.is_removed[i++]) scaling.offset -= at_zero;
      schema_.targets.push_back({fmt::format("y{}", schema_.targets.size() + 1), scaling});
    }
    layer.size = std::ssize(processing.scalings);
    layer_ports_[index].rows = processing.rows;
  }

  /// The classes are named by their rows, and a model keeps them in the order of their text.
  void add_classes(std::size_t index, const Processing& processing) {
    const auto label = [](const AffineRow& row) { return std::to_string(row.terms[0].column + 1); };
    schema_.labels.clear();
    for (const AffineRow& row : processing.rows) {
      if (processing.scalings[row.terms[0].column] != Scaling{})
        refuse("its outputs are scaled after softmax, which can't be converted");
      schema_.labels.push_back(label(row));
    }
    if (schema_.labels.size() < 2) refuse("softmax of one unit is always 1");
    std::ranges::sort(schema_.labels);
    for (std::size_t i = 0; AffineRow & row : layer_ports_[index].rows) {
      const auto place = std::ranges::lower_bound(schema_.labels, label(processing.rows[i++]));
      row.terms[0].column = place - schema_.labels.begin();
    }
    schema_.task = Task::classification;
    schema_.targets.push_back({"y1"});
    facts_.push_back(
        {"classes",
         "the rows of MATLAB's output, from 1; `nnrun predict --probabilities` gives that output"});
  }

  void read_input(std::size_t index) {
    const MatObject stored = file_.object(net_["inputs"].cell(index));
    const std::string name = shown("inputs", index);
    const Processing processing(file_, stored, name);
    count_units(processing.scalings.size());
    Port& port = input_ports_[index] = {fmt::format("input{}", index + 1), processing.rows};
    if (stored["feedbackOutput"].count() > 0)
      return close_loop(port, processing,
                        one_whole_number(stored["feedbackOutput"], 1, layers_.size(), name) - 1);
    inputs_.push_back({port.name, std::ssize(schema_.inputs), std::ssize(processing.scalings)});
    for (std::size_t i = 0; Scaling scaling : processing.scalings) {
      const auto [low, high] = processing.ranges[i];
      // As in training, so that it stays without effect.
      if (processing.is_removed[i++]) scaling.divisor = 0x1p100;
      schema_.inputs.push_back({fmt::format("x{}", schema_.inputs.size() + 1),
                                {},
                                scaling,
                                low,
                                high,
                                std::midpoint(low, high)});
    }
  }

  /// An open loop's input of measured outputs becomes feedback, which `predict` can open again.
  void close_loop(Port& port, const Processing& processing, std::size_t output) {
    const Layer& layer = layers_[output];
    if (!layer.first_output || schema_.task == Task::classification ||
        layer.size != std::ssize(processing.scalings))
      refuse("its feedback input doesn't match an output of numbers");
    port.name = layer.name;
    for (AffineRow& row : port.rows) {
      for (auto& [column, factor] : row.terms) {
        const Scaling &from = schema_.targets[*layer.first_output + column].scaling,
                      &to = processing.scalings[column];
        row.constant += factor * to.apply(from.offset);
        factor *= from.divisor / to.divisor;
      }
    }
    facts_.push_back({"feedback",
                      "the loop was open: `nnrun predict --one-step` gives MATLAB's outputs, and "
                      "without that option it runs as after closeloop"});
    const auto shift = whole_numbers(file_.object(net_["outputs"].cell(output))["feedbackDelay"], 0,
                                     longest_imported_delay, name_);
    if (shift.empty() || shift[0] == 0) return;
    input_shift_ = shift[0];
    facts_.push_back(
        {"delays",
         fmt::format("removedelay is undone, so each prediction stands {} later, beside its target",
                     counted(shift[0], "row"))});
  }

  void connect(std::string_view flags_key, std::string_view settings_key,
               std::string_view weights_key, std::span<const Port> sources, std::size_t shift) {
    const std::vector<bool> is_connected = flags(flags_key, sources.size());
    for (std::size_t i = 0; i < is_connected.size(); ++i) {
      if (!is_connected[i]) continue;
      const std::size_t layer = i % layers_.size(), source = i / layers_.size();
      const std::string name =
          fmt::format("{}.{}{{{},{}}}", name_, settings_key, layer + 1, source + 1);
      const MatObject settings = file_.object(net_[settings_key].cell(i));
      require_function(settings, "weightFcn", "dotprod", name);
      Connection it{layer, &sources[source],
                    whole_numbers(settings["delays"], 0, longest_imported_delay, name),
                    net_[weights_key].cell(i).numbers()};
      if (it.delays.empty() ||
          it.weights.size() != product_of(Extents{layer_ports_[layer].rows.size(),
                                                  it.source->rows.size(), it.delays.size()}))
        throw InputError("{} doesn't have the size of its layers and delays", name);
      if (schema_.task == Task::classification && weights_key == "LW" &&
          layers_[source].first_output)
        refuse("a layer reads the softmax layer, which can't be converted");
      for (std::size_t& delay : it.delays) delay += shift;
      connections_.push_back(std::move(it));
    }
  }

  Network wired() try {
    const std::vector<bool> has_bias = flags("biasConnect", 1);
    std::vector<std::map<std::string, std::set<int64_t>>> links(layers_.size());
    std::size_t longest_tap = 0;
    for (std::size_t i = 0; i < layers_.size(); ++i) layers_[i].has_bias = has_bias[i];
    for (const Connection& it : connections_) {
      links[it.layer][it.source->name].insert(it.delays.begin(), it.delays.end());
      layers_[it.layer].has_bias |= std::ranges::any_of(
          it.source->rows, [](const AffineRow& row) { return row.constant != 0; });
      if (std::ranges::count(inputs_, it.source->name, &Input::name) > 0)
        longest_tap = std::max(longest_tap, std::ranges::max(it.delays));
    }
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      if (links[i].empty()) throw InputError("{} reads nothing", shown("layers", i));
      for (const auto& [source, delays] : links[i])
        layers_[i].from.push_back({source, {delays.begin(), delays.end()}});
    }
    // As `preparets` has it, a loop starts once all taps are filled.
    const int64_t feedback = longest_feedback(layers_);
    Network network(
        inputs_, layers_,
        {.warmup =
             feedback > 0 ? std::max<int64_t>(feedback, static_cast<int64_t>(longest_tap)) : 0});
    if (network.flat_size() > most_imported_weights) refuse("it has more than 2^26 weights");
    if (feedback == 0 && longest_tap > 0) {
      facts_.push_back(
          {"delays",
           fmt::format("taps before the first row repeat it, so the predictions are MATLAB's from "
                       "row {} on{}",
                       longest_tap + 1,
                       network.has_state() ? ", once the layers' state has settled" : "")});
    }
    return network;
  } catch (const NetworkError& error) {
    refuse(error.what());
  }

  std::vector<double> weights_of(const Network& network) const {
    require_memory(4 * network.flat_size() * sizeof(double));
    std::vector<double> flat(network.flat_size());
    const std::vector<bool> has_bias = flags("biasConnect", 1);
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      if (!has_bias[i]) continue;
      const std::vector<double> bias = net_["b"].cell(i).numbers();
      const std::vector<AffineRow>& units = layer_ports_[i].rows;
      if (bias.size() != units.size())
        throw InputError("{} doesn't have its layer's size", shown("b", i));
      const int64_t offset = parameters_of(network, i).back().offset;
      for (std::size_t unit = 0; unit < units.size(); ++unit)
        flat[offset + units[unit].terms[0].column] = bias[unit];
    }
    for (const Connection& it : connections_) add_weights(network, it, flat);
    if (!std::ranges::all_of(flat, [](double it) { return std::isfinite(it); }))
      refuse("some of its weights aren't finite");
    return flat;
  }

  /// A weight for each link, and then the bias.
  std::span<const Parameter> parameters_of(const Network& network, std::size_t layer) const {
    return network.parameters_of(network.find_layer(layers_[layer].name) - network.layers().data());
  }

  void add_weights(const Network& network, const Connection& it, std::vector<double>& flat) const {
    const Layer& layer = *network.find_layer(layers_[it.layer].name);
    const auto link = std::ranges::find(layer.from, it.source->name, &Link::source);
    const std::span<const Parameter> own = parameters_of(network, it.layer);
    const int64_t width = network.width_of(link->source);
    const double* weight = it.weights.data();
    for (const std::size_t delay : it.delays) {
      const int64_t older =
          link->delays.end() - std::ranges::upper_bound(link->delays, static_cast<int64_t>(delay));
      double* const tap = &flat[own[link - layer.from.begin()].offset + older * width * layer.size];
      for (const AffineRow& row : it.source->rows) {
        for (const AffineRow& unit : layer_ports_[it.layer].rows) {
          const std::size_t place = unit.terms[0].column;
          for (const auto& [column, factor] : row.terms)
            tap[column * layer.size + place] += *weight * factor;
          if (row.constant != 0) flat[own.back().offset + place] += *weight * row.constant;
          ++weight;
        }
      }
    }
  }

  const MatFile& file_;
  const MatObject& net_;
  const std::string& name_;
  std::vector<Fact>& facts_;
  Schema schema_;
  std::vector<Layer> layers_;
  std::vector<Port> layer_ports_;
  std::vector<Port> input_ports_;
  std::vector<Input> inputs_;
  std::vector<Connection> connections_;
  std::size_t input_shift_ = 0, units_ = 0;
};

}  // namespace

Ensemble convert_network(const MatFile& file, const MatObject& net, const std::string& name,
                         std::vector<Fact>& facts) {
  return NetworkConverter(file, net, name, facts).convert();
}

}  // namespace nnrun
