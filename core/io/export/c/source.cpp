#include "io/export/c/source.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "io/export/c/ensemble.hpp"
#include "io/export/c/header.hpp"
#include "io/export/c/library.hpp"
#include "io/export/c/self_test.hpp"

namespace nnrun::exporting {
namespace {

constexpr std::string_view source_start = R"($banner
// It allocates nothing, and has no global state.
// Each operation and its order are those of `nnrun predict`, so the results have the same bits.
// Don't compile it with -ffast-math, -Ofast or -ffp-contract=fast; $net_self_test tells.
#include "$stem.h"

#include <float.h>
#include <math.h>
#include <stddef.h>

#if FLT_MANT_DIG != 24 || DBL_MANT_DIG != 53
#error "float and double must be IEEE 754's binary32 and binary64"
#endif

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off")
#elif defined(_MSC_VER) && !defined(__clang__)
#pragma fp_contract(off)
#else
#pragma STDC FP_CONTRACT OFF
#endif
)";

constexpr std::string_view row_functions = R"(
void $net_predict(const $io *in, $io *out) {
$scales$answers}
)";

constexpr std::string_view bridge_function = R"(
// A missing number takes its input's last one, for up to $hole steps.
static const $io *bridged($net_state *state, const $io *in, $io *row) {
  for (size_t i = 0; i < $NET_INPUTS; ++i) {
    row[i] = in[i];
    if (!isnan(in[i])$codes) {
      state->last_input[i] = in[i];
      state->holds_left[i] = $hole;
    } else if (state->holds_left[i] > 0) {
      row[i] = state->last_input[i];
      --state->holds_left[i];
    }
  }
  return row;
}
)";

constexpr std::string_view step_functions = R"(
// Takes a row, and computes the step that lies $NET_LATENCY rows before it.
static int advance($net_state *state, const $io *in, const $io *measured, $io *out) {
  $io answers[$NET_OUTPUTS];
$bridges$takes  if (state->rows < UINT32_MAX) {
    ++state->rows;
  }
  if (state->rows <= $NET_LATENCY) {
    return 0;
  }
$answers  if (out == NULL || state->rows - $NET_LATENCY <= $NET_WARMUP) {
    return 0;
  }
  for (size_t i = 0; i < $NET_OUTPUTS; ++i) {
    out[i] = answers[i];
  }
  return 1;
}

void $net_init($net_state *state) {
  *state = ($net_state){0};
}

enum { ROW_SOUND, ROW_FILLED, ROW_USELESS };

static int row_quality(const $io *in) {
$quality}

static int take_row($net_state *state, const $io *in, const $io *measured, $io *out) {
  const int quality = row_quality(in);
  const int wrote = quality != ROW_USELESS && advance(state, in, measured, out);
  if (quality == ROW_SOUND) {
    return wrote;
  }
  for (size_t i = 0; !wrote && out != NULL && i < $NET_OUTPUTS; ++i) {
    out[i] = ($io)NAN;
  }
  return $NET_BAD_INPUT;
}

int $net_warm($net_state *state, const $io *in, const $io *measured) {
  return take_row(state, in, measured, NULL);
}

int $net_step($net_state *state, const $io *in, $io *out) {
  return take_row(state, in, NULL, out);
}

int $net_flush($net_state *state, $io *out) {
  while (state->flushed != $NET_LATENCY) {
    ++state->flushed;
    if (advance(state, NULL, NULL, out)) {
      return 1;
    }
  }
  return 0;
}
)";

constexpr std::string_view quality_statements =
    R"(  static const uint8_t with_nan[$NET_INPUTS] = {$kinds};
  int worst = ROW_SOUND;
  for (size_t i = 0; i < $NET_INPUTS; ++i) {
    const int own = isnan(in[i]) ? with_nan[i] : isinf(in[i]) ? ROW_USELESS : ROW_SOUND;
    worst = own > worst ? own : worst;
  }
  return worst;
)";

constexpr std::string_view class_function = R"(
int $net_class(const $io *out) {
  int best = 0;
  for (int i = 1; i < $NET_OUTPUTS; ++i) {
    if (out[i] > out[best]) {
      best = i;
    }
  }
  return isnan(out[0]) ? -1 : best;
}
)";

constexpr std::string_view column_class_function = R"(
int $net_class(const $io *out, int target) {
  static const int starts[] = {$starts};
  int best = starts[target];
  for (int i = best + 1; i < starts[target + 1]; ++i) {
    if (out[i] > out[best]) {
      best = i;
    }
  }
  return isnan(out[starts[target]]) ? -1 : best;
}
)";

std::string class_function_of(const Interface& interface, Blanks blanks) {
  if (!interface.has_classes) return "";
  if (interface.label_columns.empty()) return fill(class_function, blanks);
  std::string& starts = blanks["starts"] = "0";
  for (size_t end = 0; const LabelColumn& column : interface.label_columns)
    starts += fmt::format(", {}", end += column.labels.size());
  return fill(column_class_function, blanks);
}

std::string prefix_of(std::string stem) {
  const std::string given = stem;
  std::ranges::replace_if(stem, [](char letter) { return letter == '-' || letter == '.'; }, '_');
  if (!std::ranges::all_of(stem, is_word_letter) || stem.front() == '_' || stem.front() <= '9') {
    throw InputError(
        "{}.c: the functions are named after the file, so its name starts with a letter, and has "
        "only ASCII letters, digits, _, - and .",
        given);
  }
  return stem;
}

/// Adds the fields and the function with which a sequence bridges its holes, and returns the call.
std::string add_bridging(const Interface& interface, Blanks blanks, EnsembleCode& code) {
  if (!interface.takes_steps || interface.max_hole == 0) return "";
  blanks["hole"] = std::to_string(interface.max_hole);
  std::string& codes = blanks["codes"];
  for (size_t i = 0; const InputColumn& input : interface.inputs) {
    for (const double value : input.missing_codes) {
      codes += fmt::format("\n        && !(i == {} && in[i] == {})", i,
                           real_literal(code_in(interface.type, value), interface.type));
    }
    ++i;
  }
  code.fields +=
      fill("  $io last_input[$NET_INPUTS];\n  uint16_t holds_left[$NET_INPUTS];\n", blanks);
  code.functions += fill(bridge_function, blanks);
  return fill("  $io row[$NET_INPUTS];\n  in = in == NULL ? NULL : bridged(state, in, row);\n",
              blanks);
}

/// A NaN is an ordinary value of a text input, and of a number that has a flag for it.
std::string quality_of_rows(const Interface& interface, Blanks blanks) {
  if (interface.inputs.empty()) return "  (void)in;\n  return ROW_SOUND;\n";
  std::string& list = blanks["kinds"];
  for (size_t i = 0; const InputColumn& input : interface.inputs) {
    list += i++ % 6 == 0 ? "\n    " : " ";
    list += input.is_text() || input.has_flag ? "ROW_SOUND,"
            : interface.fills_missing         ? "ROW_FILLED,"
                                              : "ROW_USELESS,";
  }
  list += "\n  ";
  return fill(quality_statements, blanks);
}

std::string section(std::string_view title, const std::string& code) {
  return fmt::format("\n// ---- {:-<92}\n{}", std::string(title) + ' ', code);
}

}  // namespace

CFiles c_files(const Model& model, const Interface& interface, const std::string& stem,
               const Samples& samples, const std::vector<std::vector<double>>& predictions) {
  const std::string prefix = prefix_of(stem);
  const Blanks blanks{{"stem", stem},
                      {"net", prefix},
                      {"NET", in_capitals(prefix)},
                      {"io", c_type(interface.type)},
                      {"banner", std::string(c_banner)}};
  EnsembleCode all;
  Identifiers fields;
  Blanks calls = blanks;
  for (int64_t index = 0, first_output = 0; const Ensemble& ensemble : model.ensembles) {
    Blanks own = blanks;
    own["n"] = model.ensembles.size() > 1 ? fmt::format("_{}", ++index) : "";
    own["output"] = plus("i", first_output);
    first_output += ensemble.network.output_width();
    const EnsembleCode code = ensemble_code(ensemble, interface, own, fields);
    all.fields += code.fields;
    all.tables += code.tables;
    all.functions += code.functions;
    calls["scales"] += fmt::format("  {0} x{1}[{2}];\n  scale{1}(in, x{1});\n",
                                   c_type(ensemble.type), own["n"], ensemble.network.input_width());
    calls["takes"] += fill("  take$n(state, in, measured);\n", own);
    calls["answers"] += fill(
        interface.takes_steps ? "  answer$n(state, answers);\n" : "  answer$n(x$n, out);\n", own);
  }
  calls["bridges"] = add_bridging(interface, blanks, all);
  calls["quality"] = quality_of_rows(interface, blanks);
  const std::string functions =
      fill(interface.takes_steps ? step_functions : row_functions, calls) +
      class_function_of(interface, blanks);
  return {c_header(interface, all.fields, blanks),
          fill(source_start, blanks) +
              section("Names, weights and scaling", name_tables(interface, blanks) + all.tables) +
              section("Arithmetic", library_for(all.functions)) +
              section("The network", all.functions + functions) +
              section("Self-test", self_test_code(model, interface, samples, predictions, blanks))};
}

}  // namespace nnrun::exporting
