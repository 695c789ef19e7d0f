#include "io/export/matlab/function.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "io/export/c/text.hpp"
#include "io/export/matlab/statements.hpp"

namespace nnrun::exporting {
namespace {

/// One ensemble's local functions: `nn_networkN`, from the model's inputs to its own outputs, and
/// `nn_weightsN`. Between them, arrays are features x sequences x steps, and independent rows are
/// sequences of one step.
class MatlabEnsemble {
 public:
  MatlabEnsemble(const Ensemble& ensemble, const Interface& interface, size_t number)
      : ensemble_(ensemble),
        network_(ensemble.network),
        schema_(ensemble.schema),
        interface_(interface),
        number_(number) {
    Identifiers names;
    for (const Parameter& tensor : network_.parameters())
      fields_[tensor.offset] = names.add("w " + tensor.name.substr(0, 50));
  }

  std::string write() && {
    line(0, "\nfunction y = nn_network{}(x{})", number_,
         interface_.has_feedback ? ", measured" : "");
    line(2, "persistent members");
    line(2, "if isempty(members), members = nn_weights{}(); end", number_);
    line(2, "[~, sequences, steps] = size(x);");
    if (!schema_.inputs.empty()) write_inputs();
    write_sources();
    line(2, "y = {};", ensemble_.takes_median ? "[]" : "0");
    line(2, "for w = members");
    write_member();
    line(2, "end");
    if (ensemble_.takes_median) {
      const size_t count = ensemble_.members.size();
      line(2, "y = sort(y, 4);  % NaN comes last.");
      line(2, "y = mean(y(:, :, :, {}:{}), 4);", (count + 1) / 2, count / 2 + 1);
    } else {
      line(2, "y = y / numel(members);");
    }
    write_outputs();
    line(0, "end");
    write_weights();
    return std::move(code_);
  }

 private:
  template <typename... Args>
  void line(size_t indent, fmt::format_string<Args...> format, Args&&... args) {
    code_.append(indent, ' ');
    (code_ += fmt::format(format, std::forward<Args>(args)...)) += '\n';
  }

  static std::string column_of(const auto& columns, const auto& number) {
    std::vector<double> values(columns.size());
    std::ranges::transform(columns, values.begin(), number);
    return matlab_column(values);
  }

  void write_limits(std::string_view x, const auto& columns, const auto& limits_of) {
    if (std::ranges::all_of(columns, [&](const auto& it) { return limits_of(it) == Limits{}; }))
      return;
    line(2, "low = {};", column_of(columns, [&](const auto& it) { return limits_of(it).low; }));
    line(2, "high = {};", column_of(columns, [&](const auto& it) { return limits_of(it).high; }));
    line(2, "{0} = nn_choose({0} < low, low, nn_choose({0} > high, high, {0}));", x);
  }

  void write_inputs() {
    const std::vector<InputColumn>& inputs = schema_.inputs;
    line(2, "x = x(:, :);");
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!inputs[i].missing_codes.empty())
        line(2, "x({0}, ismember(x({0}, :), {1})) = NaN;", i + 1,
             matlab_column(inputs[i].missing_codes));
    }
    write_limits("x", inputs, [](const InputColumn& it) { return it.limits; });
    if (interface_.takes_steps && interface_.max_hole > 0) {
      line(2, "is_number = {};",
           column_of(inputs, [](const InputColumn& it) { return it.is_text() ? 0 : 1; }));
      line(2, "for hole = 1:{}  % A missing number takes the last one.", interface_.max_hole);
      line(4,
           "x = nn_choose(isnan(x) & is_number, [x(:, 1:sequences), x(:, 1:end - sequences)], x);");
      line(2, "end");
    }
    const auto [offsets, divisors] = scalings(inputs);
    line(2, "u = {};",
         schema_.fills_missing()
             ? fmt::format("nn_choose(isnan(x), {}, x)", matlab_column(means_of(inputs)))
             : "x");
    line(2, "u = (u - {}) ./ {};", matlab_column(offsets), matlab_column(divisors));
    std::vector<std::string> parts;
    for (const auto& [column, first, width, is_plain] : column_runs(schema_)) {
      const InputColumn& input = inputs[column];
      if (input.is_text()) {
        const auto indices = category_indices(input, interface_.inputs[column]);
        parts.push_back(
            fmt::format("double(x({}, :) - 1 == {})", column + 1, matlab_column(indices)));
        continue;
      }
      parts.push_back(fmt::format("u({}, :)", matlab_range(column, is_plain ? width : 1)));
      if (input.has_flag) parts.push_back(fmt::format("double(isnan(x({}, :)))", column + 1));
    }
    line(2, "u = reshape([{}], [], sequences, steps);", fmt::join(parts, "\n    "));
  }

  void write_sources() {
    const char* now = has_loop() ? "(:, :, t)" : "(:, :)";
    for (int32_t source = Step::first_tap; const auto& [input, run] : network_.input_taps()) {
      if (convolves_steps()) break;
      const std::string name = fmt::format("taps{}", source - Step::first_tap + 1);
      const std::string own = fmt::format("u({}, :, :)", matlab_range(input->first, input->width));
      line(2, "{} = {};", name,
           run == TapRun{}
               ? own
               : fmt::format("nn_taps({}, {}:-1:{})", own, run.oldest, run.oldest - run.count + 1));
      sources_[source++] = name + now;
    }
    sources_[Step::features] = std::string("features") + now;
    // The first `first` steps of the warm-up are those that convolutions leave no position for.
    sources_[Step::read_count] = fmt::format(
        "max(t - {}, 0)", interface_.timing.warmup - network_.convolutions().steps.first);
    sources_[Step::measured] = "measured";
    if (!interface_.has_feedback) return;
    const auto [offsets, divisors] = scalings(schema_.targets);
    line(2, "measured = (measured - {}) ./ {};", matlab_column(offsets), matlab_column(divisors));
  }

  bool convolves_steps() const { return network_.convolutions().is_along_steps(); }
  bool has_loop() const { return !step_.memories().empty(); }

  void write_statements(size_t indent, const MatlabStep& step) {
    for (const std::string& statement : step.statements) line(indent, "{}", statement);
  }

  void write_member() {
    if (convolves_steps()) {
      line(4, "sequence = permute(u, [1 3 4 2]);");
      const MatlabStep convolutions(Step(ensemble_, Step::Part::convolutions),
                                    {{Step::first_tap, "sequence"}}, fields_, true);
      write_statements(4, convolutions);
      line(4, "features = permute({}, [1 4 2 3]);", convolutions.outputs);
      line(4, "steps = size(features, 3);");
    }
    const MatlabStep step(step_, sources_, fields_);
    if (!has_loop()) {
      line(4, "n = sequences * steps;");
      write_statements(4, step);
      return write_sum(fmt::format("reshape({}, [], sequences, steps)", step.outputs));
    }
    line(4, "n = sequences;");
    for (size_t index = 0; const Step::Memory& memory : step_.memories())
      line(4, "memory{} = zeros({}, n);", ++index, memory.size());
    line(4, "own = zeros({}, n, steps);", network_.output_width());
    line(4, "for t = 1:steps");
    write_statements(6, step);
    line(6, "own(:, :, t) = {};", step.outputs);
    line(4, "end");
    write_sum("own");
  }

  void write_sum(std::string_view outputs) {
    if (ensemble_.takes_median) return line(4, "y = cat(4, y, {});", outputs);
    line(4, "y = y + {};", outputs);
  }

  void write_outputs() {
    if (interface_.timing.readout != Readout::step) line(2, "y = y(:, :, end);");
    if (interface_.has_classes) return;
    const auto [offsets, divisors] = scalings(schema_.targets);
    line(2, "y = y .* {} + {};", matlab_column(divisors), matlab_column(offsets));
    const auto bounds = [](const TargetColumn& it) { return it.bounds; };
    write_limits("y", schema_.targets, bounds);
    if (!interface_.interval) return;
    const Intervals intervals(ensemble_.calibrations, *interface_.interval);
    line(2, "below = y;");
    line(2, "above = y;");
    for (size_t target = 0; target < schema_.targets.size(); ++target) {
      const auto own = [&](std::span<const double> table) {
        return matlab_column(table.subspan(target * intervals.ramps, intervals.ramps));
      };
      line(2, "runs = min(max(y({}, :) - {}, 0), {});", target + 1, own(intervals.knots),
           own(intervals.widths));
      for (bool is_above = false; const auto& [starts, slopes] : intervals.sides) {
        line(2, "{0}({1}, :) = y({1}, :) {2} max({3} + sum(runs .* {4}, 1), 0);",
             is_above ? "above" : "below", target + 1, is_above ? '+' : '-', starts[target],
             own(slopes));
        is_above = true;
      }
    }
    write_limits("below", schema_.targets, bounds);
    write_limits("above", schema_.targets, bounds);
    line(2, "y = [y; below; above];");
  }

  void write_weights() {
    line(0, "\nfunction w = nn_weights{}()", number_);
    for (size_t member = 0; const std::vector<double>& flat : ensemble_.members) {
      ++member;
      for (const Parameter& tensor : network_.parameters()) {
        const std::string values =
            matlab_column(std::span(flat).subspan(tensor.offset, tensor.count()), ensemble_.type);
        line(2, "w({}).{} = reshape({}, {}, {});", member, fields_.at(tensor.offset),
             ensemble_.type == Type::f32 ? "double(single(" + values + "))" : values,
             tensor.columns, tensor.rows);
      }
    }
    line(0, "end");
  }

  const Ensemble& ensemble_;
  const Network& network_;
  const Schema& schema_;
  const Interface& interface_;
  size_t number_;
  Step step_{ensemble_, convolves_steps() ? Step::Part::rest : Step::Part::all};
  std::map<int64_t, std::string> fields_;
  std::map<int32_t, std::string> sources_;
  std::string code_;
};

void require_function_name(const std::string& name) {
  constexpr std::string_view keywords[] = {
      "break",  "case", "catch",    "classdef", "continue", "do",        "else",   "elseif",
      "end",    "for",  "function", "global",   "if",       "otherwise", "parfor", "persistent",
      "return", "spmd", "switch",   "try",      "until",    "while"};
  constexpr size_t longest = 63;
  const bool is_word =
      !name.empty() && std::isalpha(static_cast<unsigned char>(name[0])) != 0 &&
      std::ranges::all_of(name, [](char c) { return is_word_letter(c) || c == '_'; });
  if (is_word && name.size() <= longest && !name.starts_with("nn_") &&
      std::ranges::count(keywords, name) == 0)
    return;
  throw InputError(
      "{}.m: the file names the function, so its stem is a letter and up to 62 letters, digits and "
      "_, is no keyword, and doesn't start with nn_",
      name);
}

std::string help_text(const Interface& interface, const std::string& call) {
  std::string text = fmt::format("{} from the model {}.\n%\n%   {}\n%\n", matlab_banner,
                                 interface.fingerprint, call);
  const bool is_whole = interface.timing.readout != Readout::step;
  if (!interface.takes_steps)
    text += "% Each column of x and y is a sample, in the data's units.\n";
  if (interface.takes_steps) {
    text += fmt::format(
        "% x is inputs x steps, or inputs x steps x sequences, in the data's units.\n% y is "
        "outputs x {}.\n",
        is_whole ? "sequences" : "steps x sequences");
  }
  if (interface.timing.warmup > 0)
    text += fmt::format("% The first {} steps only set the state, and give NaN.\n",
                        interface.timing.warmup);
  if (interface.has_feedback) {
    text +=
        "% `measured` has the outputs of the first steps, and is fed back where it isn't NaN: "
        "give\n"
        "% those of the warm-up for a free run, or all to predict one step ahead.\n";
  }
  text += "%\n% The rows of x:\n";
  for (size_t row = 0; const InputColumn& input : interface.inputs) {
    text += fmt::format("%   {} {}\n", ++row, string_literal(input.name));
    for (size_t index = 0; const std::string& category : input.categories)
      text += fmt::format("%       is {} for {}\n", ++index, string_literal(category));
  }
  text += interface.has_classes ? "% The rows of y, the probabilities of:\n" : "% The rows of y:\n";
  for (size_t row = 0; const std::string& output : interface.outputs)
    text += fmt::format("%   {} {}\n", ++row, string_literal(output));
  return text;
}

constexpr std::string_view matlab_start = R"(  if size(x, 1) ~= $inputs
    error('$name: x has %d rows, and the network has $inputs inputs', size(x, 1));
  end
)";
constexpr std::string_view matlab_measured = R"(  given = NaN($targets, size(x, 2), size(x, 3));
  if nargin > 1 && ~isempty(measured)
    if size(measured, 1) ~= $targets
      error('$name: measured has %d rows, and the network has $targets targets', size(measured, 1));
    end
    known = 1:min(size(measured, 2), size(x, 2));
    given(:, known, :) = measured(:, known, :);
  end
  given = permute(given, [1 3 2]);
)";
constexpr std::string_view matlab_rows = R"(  y = zeros($outputs, 0);
  if size(x, 2) == 0, return; end
  x = double(x(:, :));
  y = [$calls];
)";
constexpr std::string_view matlab_each_step = R"(  y = NaN($outputs, size(x, 2), size(x, 3));
  if size(x, 2) <= $warmup, return; end
  x = permute(double(x), [1 3 2]);
  y = permute([$calls], [1 3 2]);
  y(:, 1:$warmup, :) = NaN;
)";
constexpr std::string_view matlab_each_sequence = R"(  y = NaN($outputs, size(x, 3));
  if size(x, 2) <= $warmup, return; end
  x = permute(double(x), [1 3 2]);
  y = [$calls];
)";

}  // namespace

std::string matlab_file(const Model& model, const Interface& interface, const std::string& name) {
  require_function_name(name);
  std::string networks;
  std::vector<std::string> calls;
  for (int64_t first = 0; const Ensemble& ensemble : model.ensembles) {
    const int64_t width = ensemble.network.output_width();
    const std::string measured =
        interface.has_feedback ? fmt::format(", given({}, :, :)", matlab_range(first, width)) : "";
    calls.push_back(fmt::format("nn_network{}(x{})", calls.size() + 1, measured));
    networks += MatlabEnsemble(ensemble, interface, calls.size()).write();
    first += width;
  }
  const Blanks blanks{{"name", name},
                      {"inputs", std::to_string(interface.inputs.size())},
                      {"outputs", std::to_string(interface.outputs.size())},
                      {"targets", std::to_string(interface.predictions)},
                      {"warmup", std::to_string(interface.timing.warmup)},
                      {"calls", fmt::format("{}", fmt::join(calls, "\n    "))}};
  // Each target's networks give its ends right behind its prediction.
  const std::string order =
      interface.interval && calls.size() > 1 ? "  y = y([1:3:end, 2:3:end, 3:3:end], :, :);\n" : "";
  const std::string call =
      fmt::format("y = {}(x{})", name, interface.has_feedback ? ", measured" : "");
  const std::string_view body = !interface.takes_steps                      ? matlab_rows
                                : interface.timing.readout == Readout::step ? matlab_each_step
                                                                            : matlab_each_sequence;
  return help_text(interface, call) + "function " + call + "\n" + fill(matlab_start, blanks) +
         (interface.has_feedback ? fill(matlab_measured, blanks) : "") + fill(body, blanks) +
         order + "end\n" + networks + matlab_helpers(networks);
}

}  // namespace nnrun::exporting
