#include "io/export/c/ensemble.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/export/c/forward.hpp"

namespace nnrun::exporting {
namespace {

constexpr std::array sides{"below", "above"};

constexpr std::string_view reach_function = R"(
// How far the interval reaches to one side of a prediction.
static double reach$n(size_t target, double value, const double *start, const double *slope) {
  double reach = start[target];
  for (size_t k = target * $ramps; k < (target + 1) * $ramps; ++k) {
    const double run = value - ramp_knot$n[k];
    reach += slope[k] * (run < 0.0 ? 0.0 : run > ramp_width$n[k] ? ramp_width$n[k] : run);
  }
  return reach > 0.0 ? reach : 0.0;
}
)";

class EnsembleWriter {
 public:
  EnsembleWriter(const Ensemble& ensemble, const Interface& interface, Blanks blanks,
                 Identifiers& fields)
      : ensemble_(ensemble),
        network_(ensemble.network),
        schema_(ensemble.schema),
        interface_(interface),
        step_(ensemble),
        blanks_(std::move(blanks)),
        fields_(fields) {
    blanks_.merge(blanks_of(ensemble.type));
    blanks_["members"] = std::to_string(ensemble.members.size());
    blanks_["inputs"] = std::to_string(network_.input_width());
    blanks_["outputs"] = std::to_string(network_.output_width());
    blanks_["source"] = filled(interface.takes_steps ? "$net_state *state" : "const $real *x");
    blanks_["argument"] = interface.takes_steps ? "state" : "x";
  }

  EnsembleCode write() && {
    write_weights();
    if (!schema_.inputs.empty()) write_scale();
    if (!interface_.has_classes) write_scaling("output", scalings(schema_.targets));
    if (interface_.takes_steps) {
      write_take();
    } else {
      for (int32_t source = Step::first_tap; const InputTaps& taps : network_.input_taps()) {
        places_.sources[source++] = {"x", taps.input->first};
      }
    }
    write_forward();
    write_bounds();
    if (interface_.interval) write_reach({ensemble_.calibrations, *interface_.interval});
    write_prediction();
    return std::move(code_);
  }

 private:
  std::string filled(std::string_view pattern) const { return fill(pattern, blanks_); }
  void add(std::string_view pattern) { code_.functions += filled(pattern); }
  void add_loop(size_t indent, int64_t count, std::string_view pattern) {
    code_.functions += for_each_i(indent, count, filled(pattern));
  }
  void add_table(std::string_view name, std::span<const double> values, Type type = Type::f64) {
    code_.tables += "\n" + real_table(filled(name), values, type);
  }

  /// Returns the way to it.
  std::string add_field(std::string_view name, const char* suffix, std::string_view shape) {
    const std::string field = fields_.add(name, suffix);
    code_.fields += fmt::format("  {} {}{};\n", blanks_["real"], field, shape);
    return "state->" + field;
  }

  std::string tensor_values(const Parameter& tensor, const std::vector<double>& weights) const {
    const auto own = std::span(weights).subspan(tensor.offset, tensor.count());
    if (tensor.is_bias()) return "\n      " + real_list(own, ensemble_.type, 7);
    std::string text = " {\n";
    std::vector<double> unit(tensor.rows);
    for (int64_t column = 0; column < tensor.columns; ++column) {
      for (int64_t row = 0; row < tensor.rows; ++row)
        unit[row] = own[row * tensor.columns + column];
      text += "      " + real_list(unit, ensemble_.type, 7) + ",\n";
    }
    return text + "    }";
  }

  void write_weights() {
    std::string& text = code_.tables;
    Identifiers names;
    std::vector<std::string> members(ensemble_.members.size());
    text += "\n// A matrix has a row for each unit.\ntypedef struct {\n";
    for (const Parameter& tensor : network_.parameters()) {
      const std::string name = names.add(tensor.name);
      places_.tensors[tensor.offset] = "w->" + name;
      text += fmt::format("  {} {}[{}]{};\n", blanks_["real"], name, tensor.columns,
                          tensor.is_bias() ? "" : fmt::format("[{}]", tensor.rows));
      for (size_t member = 0; member < members.size(); ++member) {
        members[member] +=
            fmt::format("    .{} ={},\n", name, tensor_values(tensor, ensemble_.members[member]));
      }
    }
    text += filled("} weights$n;\n\nstatic const weights$n members$n[$members] = {\n");
    for (const std::string& member : members) text += "  {\n" + member + "  },\n";
    text += "};\n";
  }

  void write_scaling(const std::string& side, const Scalings& all) {
    add_table(side + "_offset$n", all.offsets);
    add_table(side + "_divisor$n", all.divisors);
  }

  void write_scale() {
    if (!std::ranges::all_of(schema_.inputs, &InputColumn::is_text)) {
      write_scaling("input", scalings(schema_.inputs));
      if (schema_.fills_missing()) add_table("input_mean$n", means_of(schema_.inputs));
    }
    add("\nstatic void scale$n(const $io *in, $real *x) {\n");
    for (const auto& [column, first, width, is_plain] : column_runs(schema_)) {
      blanks_["place"] = plus("i", first);
      blanks_["column"] = is_plain ? plus("i", column) : std::to_string(column);
      if (schema_.inputs[column].is_text()) {
        add_table("categories_of_$column$n",
                  category_indices(schema_.inputs[column], interface_.inputs[column]),
                  interface_.type);
        add_loop(2, width,
                 "x[$place] = in[$column] == categories_of_$column$n[i] ? 1.0$f : 0.0$f;");
        continue;
      }
      if (!is_plain) {
        write_guarded_input(schema_.inputs[column], first);
        continue;
      }
      blanks_["value"] =
          filled(schema_.fills_missing() ? "(isnan(in[$column]) ? input_mean$n[$column] : "
                                           "(double)in[$column])"
                                         : "(double)in[$column]");
      add_loop(
          2, width,
          "x[$place] = ($real)(($value - input_offset$n[$column]) / input_divisor$n[$column]);");
    }
    add("}\n");
  }

  /// A number that has missing codes, limits or a flag.
  void write_guarded_input(const InputColumn& input, int64_t place) {
    blanks_["place"] = std::to_string(place);
    add("  {\n    double value = (double)in[$column];\n");
    for (const double code : input.missing_codes) {
      add("    value = in[$column] == " +
          real_literal(code_in(interface_.type, code), interface_.type) +
          " ? (double)NAN : value;\n");
    }
    for (const auto& [limit, beyond] :
         {std::pair(input.limits.low, '<'), {input.limits.high, '>'}}) {
      if (std::isinf(limit)) continue;
      add(fmt::format("    value = value {0} {1} ? {1} : value;\n", beyond,
                      real_literal(limit, Type::f64)));
    }
    if (input.has_flag) add("    x[$place + 1] = isnan(value) ? 1.0$f : 0.0$f;\n");
    if (schema_.fills_missing()) add("    value = isnan(value) ? input_mean$n[$column] : value;\n");
    add("    x[$place] = ($real)((value - input_offset$n[$column]) / input_divisor$n[$column]);\n  "
        "}\n");
  }

  /// An input's rows from its oldest tap to the newest row, which is `latency` ahead of the step.
  void write_window(const Input& input) {
    const std::vector<InputTaps> taps = network_.input_taps();
    int64_t oldest = -interface_.latency;
    for (const auto& [source, run] : taps) {
      if (source == &input) oldest = std::max(oldest, run.oldest);
    }
    const int64_t size = (oldest + interface_.latency + 1) * input.width;
    const std::string rows = add_field(input.name, "_rows", fmt::format("[{}]", size));
    for (int32_t index = Step::first_tap; const auto& [source, run] : taps) {
      if (source == &input) places_.sources[index] = {rows, (oldest - run.oldest) * input.width};
      ++index;
    }
    const auto call = [&](size_t indent, const char* function, const std::string& row) {
      code_.functions +=
          code_line(indent, fmt::format("{}_{}({}, {}, {}, {});", function, blanks_["type"], rows,
                                        size, row, input.width));
    };
    const std::string row = plus("x", input.first);
    if (size == input.width) return call(2, "push", row);
    add("  if (state->rows == 0) {  // Taps before the first row repeat it.\n");
    call(4, "fill", row);
    if (interface_.latency > 0) {
      add("  } else if (in == NULL) {  // So do those after the last.\n");
      call(4, "push", plus(rows, size - input.width));
    }
    add("  } else {\n");
    call(4, "push", row);
    add("  }\n");
  }

  void write_take() {
    add("\nstatic void take$n($net_state *state, const $io *in, const $io *measured) {\n");
    add(schema_.inputs.empty()   ? "  (void)in;\n"
        : interface_.latency > 0 ? "  $real x[$inputs] = {0};\n"
                                   "  if (in != NULL) {\n    scale$n(in, x);\n  }\n"
                                 : "  $real x[$inputs];\n  scale$n(in, x);\n");
    for (const Input& input : network_.inputs()) {
      if (input.width > 0) write_window(input);
    }
    if (!interface_.has_feedback) return add("  (void)measured;\n}\n");
    blanks_["size"] = std::to_string((interface_.latency + 1) * network_.output_width());
    blanks_["rows"] = add_field("measured", "_rows", filled("[$size]"));
    places_.sources[Step::measured] = {blanks_["rows"]};
    add("  $real y[$outputs];\n");
    add_loop(2, network_.output_width(),
             "y[i] = measured == NULL ? ($real)NAN : "
             "($real)(((double)measured[$output] - output_offset$n[i]) / output_divisor$n[i]);");
    add("  push_$type($rows, $size, y, $outputs);\n}\n");
  }

  /// Which convolutions have a position at this step, and how many the last has had.
  void write_positions() {
    const ConvStack& stack = network_.convolutions();
    places_.sources[Step::positions] = {"has_position"};
    add(fmt::format("  const $real has_position[{}] = {{\n", stack.depth));
    StepGrid grid;
    for (const Layer& layer : std::span(network_.layers()).first(stack.depth)) {
      grid = grid.after(*layer.conv);
      add(fmt::format("    state->rows > {0} && (state->rows - {1}) % {2} == 0 ? 1.0$f : 0.0$f,\n",
                      grid.first, grid.first + 1, grid.period));
    }
    add("  };\n");
    if (interface_.timing.readout != Readout::mean) return;
    add(
        fmt::format("  const $real count[1] = {{($real)(state->rows > {} ? (state->rows - {}) / {} "
                    "+ 1 : 0)}};\n",
                    grid.first, grid.first + 1, grid.period));
  }

  void write_forward() {
    for (const Step::Memory& memory : step_.memories()) {
      const std::string shape = fmt::format("[{}][{}]", blanks_["members"], memory.size());
      places_.memories.push_back(add_field(step_.nodes()[memory.node].label, "_past", shape) +
                                 "[member]");
    }
    add("\nstatic void forward$n(size_t member, $source, $real *y) {\n"
        "  const weights$n *const w = &members$n[member];\n");
    places_.sources[Step::read_count] = {"count"};
    if (!network_.convolutions().steps.has_every_step()) {
      write_positions();
    } else if (interface_.timing.readout == Readout::mean) {
      add("  const uint32_t unread = (uint32_t)$NET_LATENCY + $NET_WARMUP;\n"
          "  const $real count[1] = {($real)(state->rows > unread ? state->rows - unread : 0)};\n");
    }
    code_.functions += forward_statements(ensemble_, step_, places_) + "}\n";
  }

  /// Each member's outputs are sorted in as they come, with NaN last.
  void write_median() {
    add("  double sorted[$outputs][$members] = {{0}};\n"
        "  for (size_t member = 0; member < $members; ++member) {\n"
        "    forward$n(member, $argument, y);\n"
        "    for (size_t i = 0; i < $outputs; ++i) {\n"
        "      size_t at = member;\n"
        "      for (; at > 0 && !isnan(y[i]) && !(sorted[i][at - 1] <= (double)y[i]); --at) {\n"
        "        sorted[i][at] = sorted[i][at - 1];\n"
        "      }\n"
        "      sorted[i][at] = (double)y[i];\n"
        "    }\n"
        "  }\n");
    const size_t count = ensemble_.members.size();
    blanks_["mean"] = count % 2 == 1 ? fmt::format("sorted[i][{}]", count / 2)
                                     : fmt::format("((sorted[i][{}] + sorted[i][{}]) / 2.0)",
                                                   count / 2 - 1, count / 2);
  }

  void write_prediction() {
    const int64_t width = network_.output_width();
    add("\nstatic void answer$n($source, $io *out) {\n  $real y[$outputs];\n");
    blanks_["mean"] = "(double)y[i]";
    if (ensemble_.members.size() == 1) {
      add("  forward$n(0, $argument, y);\n");
    } else if (ensemble_.takes_median) {
      write_median();
    } else {
      add("  double sum[$outputs] = {0};\n"
          "  for (size_t member = 0; member < $members; ++member) {\n"
          "    forward$n(member, $argument, y);\n");
      add_loop(4, width, "sum[i] = member == 0 ? (double)y[i] : sum[i] + (double)y[i];");
      add("  }\n");
      blanks_["mean"] = filled("(sum[i] / $members.0)");
    }
    blanks_["value"] = filled("$mean * output_divisor$n[i] + output_offset$n[i]");
    add("  for (size_t i = 0; i < $outputs; ++i) {\n");
    if (interface_.has_classes) {
      add("    out[$output] = ($io)$mean;\n");
    } else {
      add("    const double value = " + bounded("$value") + ";\n    out[$output] = ($io)value;\n");
    }
    for (int64_t side = 0; interface_.interval && side < 2; ++side) {
      const std::string end = fmt::format("value {0} reach$n(i, value, {1}_start$n, {1}_slope$n)",
                                          "-+"[side], sides[side]);
      code_.functions +=
          code_line(4, filled(fmt::format("out[$output + {}] = ($io)({});",
                                          (side + 1) * interface_.predictions, bounded(end))));
    }
    add("  }\n}\n");
  }

  void write_reach(const Intervals& intervals) {
    add_table("ramp_knot$n", intervals.knots);
    add_table("ramp_width$n", intervals.widths);
    for (size_t side = 0; side < sides.size(); ++side) {
      add_table(sides[side] + std::string("_start$n"), intervals.sides[side].starts);
      add_table(sides[side] + std::string("_slope$n"), intervals.sides[side].slopes);
    }
    blanks_["ramps"] = std::to_string(intervals.ramps);
    add(reach_function);
  }

  std::string bounded(const std::string& value) const {
    return bounds_.lows.empty() && bounds_.highs.empty() ? value : "bounded$n(i, " + value + ")";
  }

  void write_bounds() {
    const auto& [lows, highs] = bounds_;
    if (lows.empty() && highs.empty()) return;
    add("\nstatic double bounded$n(size_t target, double value) {\n");
    if (!lows.empty()) {
      add_table("output_floor$n", lows);
      add("  value = value < output_floor$n[target] ? output_floor$n[target] : value;\n");
    }
    if (!highs.empty()) {
      add_table("output_ceiling$n", highs);
      add("  value = value > output_ceiling$n[target] ? output_ceiling$n[target] : value;\n");
    }
    add("  return value;\n}\n");
  }

  const Ensemble& ensemble_;
  const Network& network_;
  const Schema& schema_;
  const Interface& interface_;
  Bounds bounds_ = bounds_of(schema_.targets);
  Step step_;
  Blanks blanks_;
  Identifiers& fields_;
  StepPlaces places_;
  EnsembleCode code_;
};

}  // namespace

EnsembleCode ensemble_code(const Ensemble& ensemble, const Interface& interface, Blanks blanks,
                           Identifiers& fields) {
  return EnsembleWriter(ensemble, interface, std::move(blanks), fields).write();
}

}  // namespace nnrun::exporting
