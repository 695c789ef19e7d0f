#include "io/export/onnx/model.hpp"

#include <limits>
#include <nlohmann/json.hpp>
#include <numeric>

#include "io/export/onnx/step_nodes.hpp"

namespace nnrun::exporting {
namespace {

constexpr const char* inputs_port = "inputs";
constexpr const char* measured_port = "measured";
constexpr const char* outputs_port = "outputs";

/// One ensemble's way from the model's inputs to its own outputs. Tensors are rows x columns, or
/// sequences x steps x columns.
class EnsembleNodes {
 public:
  EnsembleNodes(OnnxGraph& graph, const Ensemble& ensemble, const Interface& interface,
                int64_t first_output)
      : graph_(graph),
        ensemble_(ensemble),
        interface_(interface),
        step_(ensemble, convolves_steps() ? Step::Part::rest : Step::Part::all),
        first_output_(first_output) {}

  /// The predictions, and with an interval its low and its high ends.
  std::vector<std::string> add() && {
    std::vector<std::string> all{predictions()};
    if (!interface_.interval) return all;
    const std::string y = all.front();
    const Intervals intervals(ensemble_.calibrations, *interface_.interval);
    const Integers shape{std::ssize(ensemble_.calibrations), static_cast<int64_t>(intervals.ramps)};
    const auto table = [&](std::span<const double> it) {
      return graph_.reals(interface_.type, shape, it);
    };
    const std::string zero = graph_.real(interface_.type, 0), last = graph_.integers({-1});
    std::string runs =
        graph_.add("Sub", {graph_.add("Unsqueeze", {y, last}), table(intervals.knots)});
    runs = graph_.add("Min", {graph_.add("Max", {runs, zero}), table(intervals.widths)});
    for (const auto& [starts, slopes] : intervals.sides) {
      const std::string rise = graph_.add(
          "ReduceSum", {graph_.add("Mul", {runs, table(slopes)}), last}, {{"keepdims", 0}});
      const std::string reach =
          graph_.add("Max", {graph_.add("Add", {vector(starts), rise}), zero});
      all.push_back(clipped(graph_.add(all.size() == 1 ? "Sub" : "Add", {y, reach}),
                            bounds_of(ensemble_.schema.targets)));
    }
    return all;
  }

 private:
  std::string predictions() {
    const std::string x = ensemble_.schema.inputs.empty() ? "" : network_inputs();
    for (int32_t source = Step::first_tap; const InputTaps& taps : ensemble_.network.input_taps()) {
      tensors_.sources[source++] = tapped(x, taps);
    }
    if (convolves_steps()) tensors_.sources = {{Step::features, convolved(x)}};
    if (interface_.has_feedback) tensors_.sources[Step::measured] = measured();
    if (interface_.timing.readout == Readout::mean) tensors_.sources[Step::read_count] = counts();
    std::string y = step_.memories().empty() ? add_step(graph_, ensemble_, step_, tensors_,
                                                        interface_.takes_steps ? 3 : 2)
                                             : scan();
    if (ensemble_.type != interface_.type) y = graph_.cast(y, interface_.type);
    if (ensemble_.takes_median) y = middle_members(y);
    if (is_ensemble()) y = graph_.add("ReduceMean", {y}, {{"axes", Integers{0}}, {"keepdims", 0}});
    if (interface_.timing.readout != Readout::step) {
      y = graph_.add("Gather", {y, scalar(-1)}, {{"axis", 1}});
      const std::string is_long =
          graph_.add("Greater", {size_at(scalar(1)), scalar(interface_.timing.warmup)});
      y = graph_.add("Where", {is_long, y, graph_.real(interface_.type, NAN)});
    }
    if (interface_.has_classes) return y;
    const auto [offsets, divisors] = scalings(ensemble_.schema.targets);
    y = graph_.add("Add", {graph_.add("Mul", {y, vector(divisors)}), vector(offsets)});
    return clipped(y, bounds_of(ensemble_.schema.targets));
  }

  /// For each output the middle one or two. TopK doesn't say where NaN goes.
  std::string middle_members(const std::string& y) {
    const int64_t count = std::ssize(ensemble_.members);
    const std::string keys = graph_.add(
        "Where", {graph_.add("Equal", {y, y}), y, graph_.real(interface_.type, HUGE_VAL)});
    const OnnxNode sort{"TopK",
                        {keys, graph_.integers({count})},
                        {graph_.new_name("TopK"), graph_.new_name("TopK")},
                        {{"axis", 0}, {"largest", 0}}};
    graph_.nodes.push_back(sort);
    const std::string middle =
        graph_.add("Slice", {sort.outputs.back(), graph_.integers({(count - 1) / 2}),
                             graph_.integers({count / 2 + 1})});
    return graph_.add("GatherElements", {y, middle});
  }

  bool is_ensemble() const { return ensemble_.members.size() > 1; }
  bool convolves_steps() const { return ensemble_.network.convolutions().is_along_steps(); }
  std::string scalar(int64_t value) { return graph_.integers({value}, {}); }
  std::string vector(std::span<const double> values) {
    return graph_.reals(interface_.type, {std::ssize(values)}, values);
  }
  std::string in_network_type(const std::string& x) {
    return ensemble_.type == interface_.type ? x : graph_.cast(x, ensemble_.type);
  }
  /// Of an axis of the inputs: a scalar, or with `index` as a list, a list.
  std::string size_at(const std::string& index) {
    return graph_.add("Gather", {graph_.add("Shape", {inputs_port}), index});
  }
  /// 0, 1... down a column.
  std::string step_numbers(const std::string& tensor = inputs_port) {
    const std::string steps = graph_.add("Gather", {graph_.add("Shape", {tensor}), scalar(-2)});
    const std::string range = graph_.add("Range", {scalar(0), steps, scalar(1)});
    return graph_.add("Unsqueeze", {range, graph_.integers({1})});
  }

  /// Several members each have their own, along a first axis.
  std::string convolved(std::string x) {
    if (interface_.timing.readout != Readout::step) {
      // A sequence that would leave no position repeats its last step, since runtimes crash on
      // none.
      const std::string steps = size_at(scalar(1));
      const std::string enough = graph_.add("Max", {steps, scalar(interface_.timing.warmup + 1)});
      const std::string rows =
          graph_.add("Min", {graph_.add("Range", {scalar(0), enough, scalar(1)}),
                             graph_.add("Sub", {steps, scalar(1)})});
      x = graph_.add("Gather", {x, rows}, {{"axis", 1}});
    }
    const std::string height = graph_.integers({-3});
    StepTensors whole{{{Step::first_tap, graph_.add("Unsqueeze", {x, height})}}, {}, true};
    const Step convolutions(ensemble_, Step::Part::convolutions);
    return graph_.add("Squeeze", {add_step(graph_, ensemble_, convolutions, whole, 2), height});
  }

  /// Many runtimes lack f64, so in f32 the offset is taken off in two parts, which loses as little.
  std::string scaled(std::string x, const Scalings& all) {
    x = graph_.add("Sub", {x, vector(all.offsets)});
    if (interface_.type == Type::f32) {
      std::vector<double> rests = all.offsets;
      for (double& rest : rests) rest -= finite_in(Type::f32, rest);
      x = graph_.add("Sub", {x, vector(rests)});
    }
    return graph_.add("Div", {x, vector(all.divisors)});
  }

  /// Runtimes differ in what Clip does to NaN.
  std::string clipped(std::string x, Bounds bounds) {
    for (const auto& [test, side] : {std::pair("Less", &bounds.lows), {"Greater", &bounds.highs}}) {
      if (side->empty()) continue;
      for (double& bound : *side)
        bound = std::isinf(bound) ? bound : code_in(interface_.type, bound);
      const std::string limit = vector(*side);
      x = graph_.add("Where", {graph_.add(test, {x, limit}), limit, x});
    }
    return x;
  }

  /// With its missing codes as NaN, and within its limits.
  std::string guarded(std::string x, const InputColumn& input) {
    const auto replace = [&](const char* test, double operand, double value) {
      x = graph_.add("Where", {graph_.add(test, {x, graph_.real(interface_.type, operand)}),
                               graph_.real(interface_.type, value), x});
    };
    for (const double code : input.missing_codes)
      replace("Equal", code_in(interface_.type, code), NAN);
    if (std::isfinite(input.limits.low)) replace("Less", input.limits.low, input.limits.low);
    if (std::isfinite(input.limits.high)) replace("Greater", input.limits.high, input.limits.high);
    return x;
  }

  /// A missing number takes the nearest one of the steps before it.
  std::string bridged(const std::string& x) {
    if (!interface_.takes_steps || interface_.max_hole == 0) return x;
    const std::string steps = graph_.add("Range", {scalar(0), size_at(scalar(1)), scalar(1)});
    const std::string before =
        graph_.add("Max", {graph_.add("Sub", {steps, scalar(1)}), scalar(0)});
    std::string filled = x;
    for (size_t hole = 0; hole < interface_.max_hole; ++hole) {
      filled = graph_.add("Where", {graph_.add("Equal", {filled, filled}), filled,
                                    graph_.add("Gather", {filled, before}, {{"axis", 1}})});
    }
    return filled;
  }

  std::string network_inputs() {
    const std::span inputs(ensemble_.schema.inputs);
    std::vector<std::string> parts;
    for (const auto& [column, first, width, is_plain] : column_runs(ensemble_.schema)) {
      const auto own = inputs.subspan(column, is_plain ? width : 1);
      std::string x = graph_.columns(inputs_port, std::ssize(inputs), column, std::ssize(own));
      if (own[0].is_text()) {
        const auto indices = category_indices(own[0], interface_.inputs[column]);
        parts.push_back(graph_.cast(graph_.add("Equal", {x, vector(indices)}), interface_.type));
        continue;
      }
      x = bridged(guarded(x, own[0]));
      const std::string is_there =
          ensemble_.schema.fills_missing() ? graph_.add("Equal", {x, x}) : "";
      if (!is_there.empty()) x = graph_.add("Where", {is_there, x, vector(means_of(own))});
      parts.push_back(scaled(x, scalings(own)));
      if (own[0].has_flag)
        parts.push_back(graph_.cast(graph_.add("Not", {is_there}), interface_.type));
    }
    return in_network_type(graph_.joined(std::move(parts)));
  }

  std::string tapped(const std::string& x, const InputTaps& taps) {
    const auto& [input, run] = taps;
    std::string own =
        graph_.columns(x, ensemble_.network.input_width(), input->first, input->width);
    if (run == TapRun{}) return own;
    Integers shifts(run.count);
    std::iota(shifts.begin(), shifts.end(), -run.oldest);
    const std::string last = graph_.add("Sub", {size_at(scalar(1)), scalar(1)});
    const std::string wanted = graph_.add("Add", {step_numbers(), graph_.integers(shifts)});
    const std::string rows = graph_.add("Clip", {wanted, scalar(0), last});
    return graph_.add("Reshape", {graph_.add("Gather", {own, rows}, {{"axis", 1}}),
                                  graph_.integers({0, 0, run.count * input->width})});
  }

  std::string repeated(double value, std::vector<std::string> sizes) {
    return graph_.add("Expand",
                      {graph_.real(ensemble_.type, value), graph_.joined(std::move(sizes))});
  }

  /// For every step, with NaN after those that are given.
  std::string measured() {
    const int64_t width = ensemble_.network.output_width();
    const std::string own =
        graph_.columns(measured_port, interface_.predictions, first_output_, width);
    const std::string given = in_network_type(scaled(own, scalings(ensemble_.schema.targets)));
    const std::string unknown =
        repeated(std::numeric_limits<double>::quiet_NaN(),
                 {size_at(graph_.integers({0, 1})), graph_.integers({width})});
    return graph_.add("Slice",
                      {graph_.add("Concat", {given, unknown}, {{"axis", 1}}), graph_.integers({0}),
                       size_at(graph_.integers({1})), graph_.integers({1})});
  }

  std::string counts() {
    const int64_t unread = interface_.timing.warmup - ensemble_.network.convolutions().steps.first;
    const std::string steps =
        convolves_steps() ? step_numbers(tensors_.sources.at(Step::features)) : step_numbers();
    const std::string read = graph_.add("Sub", {steps, scalar(unread - 1)});
    const std::string count = graph_.cast(graph_.add("Max", {read, scalar(0)}), ensemble_.type);
    return graph_.add("Unsqueeze", {count, graph_.integers({0})});
  }

  /// A loop over the steps, which carries the memories.
  std::string scan() {
    auto body = std::make_shared<OnnxGraph>(OnnxGraph{.name = graph_.new_name("step")});
    const OnnxType type = onnx_type(ensemble_.type);
    OnnxNode loop{"Scan"};
    const auto pass_in = [&](const std::string& tensor) {
      loop.inputs.push_back(tensor);
      body->inputs.push_back({body->new_name("input"), type});
      return body->inputs.back().name;
    };
    const auto pass_out = [&](const std::string& tensor) {
      body->outputs.push_back({body->add("Identity", {tensor}), type});
      loop.outputs.push_back(graph_.new_name("Scan"));
    };
    StepTensors inner;
    for (const Step::Memory& memory : step_.memories()) {
      std::vector sizes{size_at(graph_.integers({0})), graph_.integers({memory.size()})};
      if (is_ensemble())
        sizes.insert(sizes.begin(), graph_.integers({std::ssize(ensemble_.members)}));
      inner.memories.push_back(pass_in(repeated(0, sizes)));
    }
    Integers step_axes;
    for (const auto& [source, tensor] : tensors_.sources) {
      inner.sources[source] = pass_in(tensor);
      step_axes.push_back(source == Step::features && is_ensemble() ? 2 : 1);
    }
    const std::string predictions = add_step(*body, ensemble_, step_, inner, 2);
    for (const std::string& memory : inner.memories) pass_out(memory);
    pass_out(predictions);
    loop.attributes = {{"body", std::move(body)},
                       {"num_scan_inputs", std::ssize(inner.sources)},
                       {"scan_input_axes", step_axes},
                       {"scan_output_axes", Integers{is_ensemble() ? 2 : 1}}};
    graph_.nodes.push_back(loop);
    return loop.outputs.back();
  }

  OnnxGraph& graph_;
  const Ensemble& ensemble_;
  const Interface& interface_;
  Step step_;
  int64_t first_output_;
  StepTensors tensors_;
};

void add_ports(OnnxGraph& graph, const Interface& interface) {
  const OnnxType type = onnx_type(interface.type);
  const int64_t inputs = std::ssize(interface.inputs), outputs = std::ssize(interface.outputs);
  if (!interface.takes_steps) {
    graph.inputs.push_back({inputs_port, type, {"rows", inputs}});
    graph.outputs.push_back({outputs_port, type, {"rows", outputs}});
    return;
  }
  graph.inputs.push_back({inputs_port, type, {"sequences", "steps", inputs}});
  if (interface.has_feedback) {
    graph.inputs.push_back(
        {measured_port, type, {"sequences", "measured_steps", interface.predictions}});
  }
  graph.outputs.push_back({outputs_port, type, {"sequences", "steps", outputs}});
  if (interface.timing.readout != Readout::step)
    graph.outputs.back().shape = {"sequences", outputs};
}

std::map<std::string, std::string> metadata_of(const Interface& interface) {
  nlohmann::json inputs = nlohmann::json::array(), categories = nlohmann::json::object();
  for (const InputColumn& input : interface.inputs) {
    inputs.push_back(input.name);
    if (input.is_text()) categories[input.name] = input.categories;
  }
  std::map<std::string, std::string> metadata{{"fingerprint", interface.fingerprint},
                                              {"inputs", inputs.dump()},
                                              {"categories", categories.dump()},
                                              {"outputs", nlohmann::json(interface.outputs).dump()},
                                              {"warmup", std::to_string(interface.timing.warmup)}};
  nlohmann::ordered_json labels;
  for (const LabelColumn& column : interface.label_columns) labels[column.name] = column.labels;
  if (!labels.empty()) metadata["labels"] = labels.dump();
  if (interface.interval) metadata["interval"] = nlohmann::json(*interface.interval).dump();
  return metadata;
}

}  // namespace

std::string onnx_file(const Model& model, const Interface& interface) {
  OnnxGraph graph{.name = "net"};
  add_ports(graph, interface);
  const size_t count = model.ensembles.size();
  std::vector<std::string> parts(interface.interval ? 3 * count : count);
  for (int64_t index = 0; const Ensemble& ensemble : model.ensembles) {
    for (size_t place = index;
         std::string & part : EnsembleNodes(graph, ensemble, interface, index).add())
      parts[std::exchange(place, place + count)] = std::move(part);
    ++index;
  }
  const std::string outputs = graph.joined(std::move(parts));
  graph.nodes.push_back({"Identity", {outputs}, {outputs_port}});
  return encode_onnx(graph, metadata_of(interface));
}

}  // namespace nnrun::exporting
