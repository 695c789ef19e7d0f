#include "io/export/c/header.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace nnrun::exporting {
namespace {

constexpr std::string_view header_frame = R"($banner
#ifndef $NET_H_INCLUDED
#define $NET_H_INCLUDED

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define $NET_FINGERPRINT "$fingerprint"
#define $NET_INPUTS $inputs
#define $NET_OUTPUTS $outputs
$indices$functions
// Returns 0 if this build computes what `nnrun predict` does, and otherwise some of these bits.
// Call it on the target, in the task that will run the network.
int $net_self_test(void);

enum {
  $NET_FAULT_ANSWERS = 1,     // The network's answers to stored inputs are wrong
  $NET_FAULT_CONTRACTED = 2,  // A product isn't rounded before a sum: -ffp-contract=fast, or x87
  $NET_FAULT_REORDERED = 4,   // -ffast-math, -Ofast, or a rounding mode other than to nearest
  $NET_FAULT_FLUSHED = 8,     // Subnormal numbers are flushed to zero
  $NET_FAULT_NO_NAN = 16,     // -ffinite-math-only
  $NET_FAULT_FMA = 32         // The C library's fma rounds twice
};

#ifdef __cplusplus
}
#endif

#endif
)";

constexpr std::string_view range_declarations = R"(
// Each input's lowest and highest value in training. Beyond them the network extrapolates.
extern const $io $net_input_low[$NET_INPUTS];
extern const $io $net_input_high[$NET_INPUTS];
)";

constexpr std::string_view row_declarations = R"(
// Reads $NET_INPUTS numbers and writes $NET_OUTPUTS.
void $net_predict(const $io *in, $io *out);
)";

constexpr std::string_view step_declarations = R"(
// A sequence's first rows only set the state, and have no answer.
#define $NET_WARMUP $warmup
// Taps look this far ahead, so an answer belongs to the row that came this many calls before.
#define $NET_LATENCY $latency
// The time from one row to the next in training: in seconds, or in the units of a time column of
// numbers. It is 0 if the rows had no times, or uneven ones.
#define $NET_SAMPLE_PERIOD $period

// What $net_warm and $net_step return for a row with an infinite input, or with a NaN where
// training had none. The state stays usable.
// $remedy
#define $NET_BAD_INPUT (-1)

// All that one sequence remembers. It may be copied; its members are private.
typedef struct $net_state {
  uint32_t rows;
  uint32_t flushed;
$fields} $net_state;

// Starts a sequence.
void $net_init($net_state *state);

// Takes a row of $NET_INPUTS numbers, and gives no answer. Returns 0.
// $measured
int $net_warm($net_state *state, const $io *in, const $io *measured);

// Takes a row. Returns 1 if it wrote $NET_OUTPUTS numbers to `out`, or 0 during the warm-up and the
// latency.$readout
int $net_step($net_state *state, const $io *in, $io *out);

// After a sequence's last row, writes the next of the answers that the latency holds back.
// Returns 0 when none is left.
int $net_flush($net_state *state, $io *out);
)";

constexpr std::string_view class_declaration = R"(
// The index of the first class with the highest probability, or -1 if they are NaN.
int $net_class(const $io *out);
)";

constexpr std::string_view column_class_declaration = R"(
// The index in `out` of a target's first class with the highest probability, or -1 if they are NaN.
int $net_class(const $io *out, int target);
)";

std::vector<std::string> input_names(const Interface& interface) {
  std::vector<std::string> names;
  names.reserve(interface.inputs.size());
  for (const InputColumn& input : interface.inputs) names.push_back(input.name);
  return names;
}

/// Of the array of the outputs' names.
const char* outputs_noun(const Interface& interface) {
  return interface.has_classes ? "labels" : "output_names";
}

class IndexWriter {
 public:
  explicit IndexWriter(const Blanks& blanks) : blanks_(blanks) {}

  void add(std::string_view comment, const std::string& group,
           const std::vector<std::string>& names) {
    const auto spelled = [&](const std::string& name) {
      return Identifiers().add(group + (name.starts_with('-') ? " minus " : " ") + name);
    };
    std::map<std::string, int> uses{{spelled(""), 1}};
    for (const std::string& name : names) ++uses[spelled(name)];
    text += fmt::format("\n// {}\nenum {{\n", comment);
    for (size_t index = 0; index < names.size(); ++index) {
      const std::string own = spelled(names[index]);
      const std::string suffix = uses[own] > 1 ? fmt::format("_at_{}", index) : "";
      text +=
          fmt::format("  {}_{} = {},  // {}\n", blanks_.at("NET"),
                      in_capitals(names_.add(own, suffix)), index, string_literal(names[index]));
    }
    text += "};\n";
  }

  void declare(std::string_view noun, std::string_view count) {
    text += fmt::format("extern const char *const {}_{}[{}_{}];\n", blanks_.at("net"), noun,
                        blanks_.at("NET"), count);
  }

  std::string text;

 private:
  const Blanks& blanks_;
  Identifiers names_;
};

std::string indices_of(const Interface& interface, const Blanks& blanks) {
  IndexWriter indices(blanks);
  if (!interface.inputs.empty()) {
    indices.add("Indices into `in`, whose numbers are in the data's units.", "in",
                input_names(interface));
    indices.declare("input_names", "INPUTS");
    indices.text += fill(range_declarations, blanks);
  }
  for (const InputColumn& input : interface.inputs) {
    if (!input.is_text()) continue;
    indices.add(fmt::format("Values of the input {}. Any other stands for none of them.",
                            string_literal(input.name)),
                "is " + input.name, input.categories);
  }
  indices.add(interface.has_classes ? "Indices into `out`, which has each class's probability."
                                    : "Indices into `out`, whose numbers are in the data's units.",
              "out", interface.outputs);
  indices.declare(outputs_noun(interface), "OUTPUTS");
  if (interface.interval) {
    indices.text += fill(
                        "\n// The share of rows that lie between their low and high "
                        "outputs.\n#define $NET_INTERVAL ",
                        blanks) +
                    fmt::format("{}\n", *interface.interval);
  }
  std::vector<std::string> targets;
  std::ranges::transform(interface.label_columns, std::back_inserter(targets), &LabelColumn::name);
  if (!targets.empty()) indices.add("The columns of labels.", "target", targets);
  return indices.text;
}

}  // namespace

std::string c_header(const Interface& interface, const std::string& state_fields, Blanks blanks) {
  blanks["fingerprint"] = interface.fingerprint;
  blanks["inputs"] = std::to_string(interface.inputs.size());
  blanks["outputs"] = std::to_string(interface.outputs.size());
  blanks["warmup"] = std::to_string(interface.timing.warmup);
  blanks["latency"] = std::to_string(interface.latency);
  blanks["period"] = fmt::format("{:#.12g}", interface.sample_period);
  blanks["remedy"] =
      interface.fills_missing
          ? "A NaN is filled in as `nnrun predict` does it, and the step is taken. A row with an\n"
            "// infinite input is passed over. `out` gets the step's answer, or without one NaN."
          : "Such a row is passed over, and `out` gets NaN.";
  blanks["fields"] = state_fields;
  blanks["measured"] = interface.has_feedback
                           ? "Feedback carries `measured`, the row's true outputs. For NULL or NaN "
                             "it carries its own."
                           : "This network has no feedback, so `measured` may be NULL.";
  blanks["readout"] = interface.timing.readout == Readout::step
                          ? ""
                          : " The sequence's one prediction is the last that is written.";
  blanks["indices"] = indices_of(interface, blanks);
  blanks["functions"] = fill(interface.takes_steps ? step_declarations : row_declarations, blanks);
  if (interface.has_classes) {
    blanks["functions"] += fill(
        interface.label_columns.empty() ? class_declaration : column_class_declaration, blanks);
  }
  return fill(header_frame, blanks);
}

std::string name_tables(const Interface& interface, const Blanks& blanks) {
  std::string text;
  const auto add = [&](std::string_view noun, const std::vector<std::string>& names) {
    if (names.empty()) return;
    text +=
        fmt::format("\nconst char *const {}_{}[{}] = {{\n", blanks.at("net"), noun, names.size());
    for (const std::string& name : names) text += fmt::format("  {},\n", string_literal(name));
    text += "};\n";
  };
  add("input_names", input_names(interface));
  add(outputs_noun(interface), interface.outputs);
  if (interface.inputs.empty()) return text;
  std::vector<double> lows, highs;
  for (const InputColumn& input : interface.inputs) {
    const double last_category = static_cast<double>(input.categories.size()) - 1;
    lows.push_back(code_in(interface.type, input.is_text() ? 0 : input.low));
    highs.push_back(code_in(interface.type, input.is_text() ? last_category : input.high));
  }
  for (const auto& [end, values] : {std::pair("low", &lows), {"high", &highs}}) {
    text += fmt::format("\nconst {} {}_input_{}[{}] =\n  {};\n", blanks.at("io"), blanks.at("net"),
                        end, values->size(), real_list(*values, interface.type, 3));
  }
  return text;
}

}  // namespace nnrun::exporting
