#include "io/export/c/self_test.hpp"

#include <fmt/format.h>

namespace nnrun::exporting {
namespace {

constexpr std::string_view arithmetic_probes = R"(
// The operands are volatile, so that the compiler can't know the results.
static int faults_in_$type(void) {
  volatile $real near_one = 1.0$f + $tiny, its_square = 1.0$f + 2.0$f * $tiny;
  volatile $real quarter = 0.25$f, three_quarters = 0.75$f, three = 3.0$f, five = 5.0$f;
  volatile $real least = $limits_MIN, subnormal = least * 0.5$f, no_number = ($real)NAN;
  const $real whole = 1.0$f / $limits_EPSILON;  // From here on there are only whole numbers.
  int faults = 0;
  if (near_one * near_one - its_square != 0.0$f) {
    faults |= $NET_FAULT_CONTRACTED;
  }
  if ((quarter + whole) - whole != 0.0$f || (three_quarters + whole) - whole != 1.0$f ||
      five / 3.0$f != five / three) {
    faults |= $NET_FAULT_REORDERED;
  }
  if (subnormal * 2.0$f != least) {
    faults |= $NET_FAULT_FLUSHED;
  }
  if (!isnan(no_number)) {
    faults |= $NET_FAULT_NO_NAN;
  }
  if (fma$f(near_one, near_one, -its_square) != $tiny * $tiny) {
    faults |= $NET_FAULT_FMA;
  }
  return faults;
}
)";

constexpr std::string_view sequence_trial = R"(    $net_state state;
    $net_init(&state);
    for (uint32_t row = 0; row < $length; ++row) {
      const $io *const in = $row;
      if (row + 1 <= $NET_WARMUP) {
        (void)$net_warm(&state, in, $measured);
      } else {
        (void)$net_step(&state, in, out);
      }
    }
    while ($net_flush(&state, out)) {
    }
)";

constexpr std::string_view self_test_frame = R"(
int $net_self_test(void) {
  int faults = $probes;
  for (size_t trial = 0; trial < $trials; ++trial) {
    $io out[$NET_OUTPUTS] = {0};
$trial    for (size_t i = 0; i < $NET_OUTPUTS; ++i) {
      if (out[i] != known_answers[trial][i]) {
        faults |= $NET_FAULT_ANSWERS;
      }
    }
  }
  return faults;
}
)";

std::string table_of_rows(std::string_view name, const std::vector<std::vector<double>>& rows,
                          Type type) {
  std::string text = fmt::format("\nstatic const {} {}[{}][{}] = {{\n", c_type(type), name,
                                 rows.size(), rows.front().size());
  for (const std::vector<double>& row : rows) text += "  " + real_list(row, type, 3) + ",\n";
  return text + "};\n";
}

}  // namespace

std::string self_test_code(const Model& model, const Interface& interface, const Samples& samples,
                           const std::vector<std::vector<double>>& predictions, Blanks blanks) {
  std::string code;
  for (const Type type : {Type::f32, Type::f64}) {
    if (!model.has_type(type)) continue;
    Blanks own = blanks_of(type);
    own.insert(blanks.begin(), blanks.end());
    own["limits"] = type == Type::f32 ? "FLT" : "DBL";
    own["tiny"] = type == Type::f32 ? "0x1p-13f" : "0x1p-27";  // Its square is lost beside 1.
    code += fill(arithmetic_probes, own);
    blanks["probes"] +=
        fill(blanks["probes"].empty() ? "faults_in_$type()" : " | faults_in_$type()", own);
  }
  const bool has_inputs = !interface.inputs.empty();
  if (has_inputs) code += table_of_rows("known_rows", samples.rows, interface.type);
  if (interface.has_feedback)
    code += "\n" + real_table("known_measured", samples.measured, interface.type);
  code += table_of_rows("known_answers", predictions, interface.type);
  blanks["trials"] = std::to_string(samples.sequences);
  blanks["length"] = std::to_string(samples.length);
  blanks["measured"] = interface.has_feedback ? "known_measured" : "NULL";
  blanks["row"] = has_inputs ? fmt::format("known_rows[(trial * {} + row) % {}]", samples.length,
                                           samples.rows.size())
                             : "NULL";
  blanks["trial"] =
      fill(interface.takes_steps ? sequence_trial : "    $net_predict(known_rows[trial], out);\n",
           blanks);
  return code + fill(self_test_frame, blanks);
}

}  // namespace nnrun::exporting
