#include "conformance/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ir/catalog.hpp"
#include "ir/nesting.hpp"
#include "run/check/points.hpp"

namespace nnrun::conformance {
namespace {

/// The instruction that writes an element last, and where along its axes.
struct Writer {
  const nnrun_instruction* instruction = nullptr;
  Point point{};
  int term_axis = NNRUN_AXIS_K;
};

bool find_point(const nnrun_operand& out, int64_t element, const Point& extents, Point& point) {
  if (std::ranges::count(extents, 0) > 0) return false;
  for (point = {}; element_at(out, point) != element;) {
    int axis = 0;
    while (axis < NNRUN_AXIS_COUNT && ++point[axis] == extents[axis]) point[axis++] = 0;
    if (axis == NNRUN_AXIS_COUNT) return false;
  }
  return true;
}

Writer writer_of(const Program& program, const Difference& difference) {
  Writer found;
  for_each_instruction(program.instructions(), [&](size_t index, const OpenLoops& loops) {
    Writer writer{&program.instructions()[index]};
    const nnrun_instruction& it = *writer.instruction;
    if (it.out.buffer != difference.buffer) return;
    Point extents{it.m, it.n, 1, 1, 1, 1, 1, 1, 1};
    int axis = NNRUN_AXIS_LOOP;
    for (const size_t loop : loops) extents[axis++] = program.instructions()[loop].count;
    if (has_flag(it, NNRUN_ACROSS)) writer.term_axis = axis - 1;
    extents[writer.term_axis] = 1;
    if (find_point(it.out, difference.index, extents, writer.point)) found = writer;
  });
  return found;
}

/// For each input, its value or its terms. Known only where one instruction runs once.
using Arguments = std::array<std::vector<Element>, 3>;

Arguments arguments_of(const Trial& trial, const Writer& writer) {
  const nnrun_instruction& it = *writer.instruction;
  Arguments arguments;
  for (int input = 0; input < 3; ++input) {
    const nnrun_operand& view = it.in[input];
    const int64_t count = is_sum(it) && input < 2 ? it.k : 1;
    Point point = writer.point;
    for (int64_t term = 0; term < count && view.buffer != NNRUN_UNUSED; ++term) {
      if (is_sum(it)) point[writer.term_axis] = term;
      arguments[input].push_back(view.buffer == NNRUN_CONSTANT
                                     ? Element::of(static_cast<Type>(view.type), view.constant)
                                     : trial.contents[view.buffer][element_at(view, point)]);
    }
  }
  return arguments;
}

/// Tries the usual mistakes on the host, to see which gives the plugin's value.
template <typename Real>
class Suspects {
 public:
  Suspects(const nnrun_instruction& it, const Arguments& arguments, Element given)
      : it_(it), arguments_(arguments), given_(given) {}

  std::string of_map() const {
    const Real a = argument(0);
    if (it_.function == NNRUN_FMA && gives(a * argument(1) + argument(2))) return unfused;
    if (it_.function == NNRUN_DIVIDE && gives(a * (1 / argument(1)))) {
      return "a division was done as a product with the reciprocal";
    }
    if ((it_.function == NNRUN_MAX && gives(std::fmax(a, argument(1)))) ||
        (it_.function == NNRUN_MIN && gives(std::fmin(a, argument(1))))) {
      return "it matches fmin or fmax, which treat NaN and zeros otherwise than a comparison does";
    }
    const std::string_view name = function_info(it_.function).name;
    for (const auto& [function, vendor] : {std::pair{NNRUN_EXP, std::exp(a)},
                                           {NNRUN_LOG, std::log(a)},
                                           {NNRUN_LOG1P, std::log1p(a)},
                                           {NNRUN_TANH, std::tanh(a)},
                                           {NNRUN_SIGMOID, 1 / (1 + std::exp(-a))},
                                           {NNRUN_ERFC, std::erfc(a)}}) {
      if (static_cast<uint32_t>(function) != it_.function) continue;
      if (!gives(vendor))
        return fmt::format(
            "its {0} is not nnrun_{0}: a vendor's, or ours compiled with contraction", name);
      return fmt::format("it matches the C library's {0}: a vendor's {0} stands in for nnrun_{0}",
                         name);
    }
    return {};
  }

  std::string of_sum() const {
    if (it_.opcode == NNRUN_REDUCE && it_.function == NNRUN_MAX) return {};
    if (gives(sum(it_.block, false, true))) return unfused;
    const std::string order = "the sum has another order: ";
    if (gives(sum(it_.k, true, true))) return order + "one chain, with the blocks ignored";
    if (gives(sum(it_.block, true, false)))
      return order + "its blocks are added in a row, not a tree";
    double magnitude = std::abs(argument(2));
    for (int64_t term = 0; term < it_.k; ++term)
      magnitude += std::abs(argument(0, term) * factor(term));
    const double rounding =
        magnitude * static_cast<double>(it_.k) * std::numeric_limits<Real>::epsilon();
    if (std::abs(given_.value() - sum(it_.block, true, true)) > rounding) return {};
    return order + "the difference is within rounding, so its terms are grouped otherwise";
  }

 private:
  static constexpr const char* unfused =
      "an unfused multiply-add: the product was rounded before the addition";

  bool gives(Real value) const { return given_.same_as(Element::of(given_.type, value)); }
  Real argument(int input, int64_t term = 0) const {
    return arguments_[input].empty() ? 0 : static_cast<Real>(arguments_[input][term].value());
  }
  Real factor(int64_t term) const { return it_.opcode == NNRUN_MATMUL ? argument(1, term) : 1; }

  Real sum(int64_t block, bool fused, bool tree) const {
    std::vector<Real> sums{argument(2)};
    for (int64_t term = 0; term < it_.k; ++term) {
      if (term > 0 && term % block == 0) sums.push_back(0);
      const Real a = argument(0, term);
      sums.back() = fused ? std::fma(a, factor(term), sums.back()) : a * factor(term) + sums.back();
    }
    for (size_t gap = 1; gap < sums.size(); gap = tree ? 2 * gap : gap + 1) {
      for (size_t left = 0; left + gap < sums.size(); left += tree ? 2 * gap : sums.size()) {
        sums[left] += sums[left + gap];
      }
    }
    return sums.front();
  }

  const nnrun_instruction& it_;
  const Arguments& arguments_;
  Element given_;
};

std::string arithmetic_cause(const nnrun_instruction& it, const Arguments& arguments, Element right,
                             Element given) {
  if (right.type == Type::i32) return {};
  const bool tiny_argument = std::ranges::any_of(arguments, [](const auto& terms) {
    return std::ranges::any_of(terms, &Element::is_subnormal);
  });
  if (right.value() == 0 && given.value() == 0) return "a zero has the wrong sign";
  if ((right.is_subnormal() || tiny_argument) &&
      (given.value() == 0 || std::isinf(given.value()))) {
    return "a subnormal was flushed to zero";
  }
  if (it.opcode == NNRUN_CHOLESKY && right.is_nan()) return "a failed pivot didn't give NaN";
  if ((it.opcode == NNRUN_CHOLESKY || it.opcode == NNRUN_SOLVE) &&
      ulp_distance(right, given).value_or(UINT64_MAX) < 1000) {
    return "an elimination rounds otherwise: each product is subtracted by fma, in order, and a "
           "true division follows";
  }
  const auto ask = [&](const auto& suspects) {
    return is_sum(it) ? suspects.of_sum() : (it.opcode == NNRUN_MAP ? suspects.of_map() : "");
  };
  return right.type == Type::f32 ? ask(Suspects<float>(it, arguments, given))
                                 : ask(Suspects<double>(it, arguments, given));
}

/// A shrunk trial keeps a long sequential loop, or many runs, only if the fault needs them.
std::string lateness(const Trial& trial) {
  constexpr int64_t many = 50;
  if (std::ssize(trial.runs) > many) {
    return fmt::format("an error that appears late: the smallest case takes {} runs",
                       trial.runs.size());
  }
  for (const nnrun_instruction& it : trial.program.instructions()) {
    if (it.count > many && !has_flag(it, NNRUN_INDEPENDENT)) {
      return fmt::format("an error that appears late: the smallest case takes {} steps", it.count);
    }
  }
  return {};
}

std::string argument_text(const Arguments& arguments) {
  constexpr size_t most_shown = 8;
  std::string text;
  for (char name = 'a'; const std::vector<Element>& terms : arguments) {
    if (!terms.empty() && terms.size() <= most_shown) {
      text += fmt::format("  {:9}", name);
      for (const Element& term : terms) text += " " + term.text();
      text += "\n";
    }
    ++name;
  }
  return text;
}

Symptom symptom_of(const Trial& trial, const Outcome& actual, const Difference& difference) {
  const Elements& after = actual.contents[difference.buffer];
  if (difference.index < 0 || difference.index >= after.count()) return Symptom::breach;
  if (!trial.writes(difference.buffer)) return Symptom::changed_input;
  if (writer_of(trial.program, difference).instruction == nullptr) return Symptom::stray_write;
  if (after[difference.index].bits != Elements(after.type(), 1, poison)[0].bits)
    return Symptom::wrong_value;
  return after.bytes() == trial.contents[difference.buffer].bytes() ? Symptom::nothing_written
                                                                    : Symptom::unwritten_part;
}

std::string cause_of(Symptom symptom) {
  switch (symptom) {
    case Symptom::breach: return "a guard was overwritten: a write out of bounds";
    case Symptom::changed_input: return "an input was changed";
    case Symptom::stray_write: return "a stray write, to an element that no instruction names";
    case Symptom::nothing_written:
      return "the poison is still there in all of a result: a launch was skipped";
    case Symptom::unwritten_part:
      return "the poison is still there in part of a result: a tail was left unwritten";
    default: return "a wrong value";
  }
}

/// Narrows the cause of a wrong value where it can.
void explain_value(const Trial& trial, const Difference& difference, Element right, Element given,
                   Result& result) {
  const auto computes = [](const nnrun_instruction& it) { return it.opcode != NNRUN_LOOP; };
  std::string cause = lateness(trial);
  if (cause.empty() && std::ranges::count_if(trial.program.instructions(), computes) > 1) {
    cause =
        "a wrong value, found only with several instructions: look at how they are fused and "
        "ordered";
  } else if (cause.empty()) {
    const Writer writer = writer_of(trial.program, difference);
    const Arguments arguments = arguments_of(trial, writer);
    result.detail += argument_text(arguments);
    cause = arithmetic_cause(*writer.instruction, arguments, right, given);
  }
  if (!cause.empty()) result.cause = cause;
}

}  // namespace

Result diagnose(const Trial& trial, const Outcome& expected, const Outcome& actual,
                const Difference& difference) {
  const Symptom symptom = symptom_of(trial, actual, difference);
  Result result{.verdict = Verdict::failed, .cause = cause_of(symptom), .symptom = symptom};
  const auto [buffer, index, wrong_count] = difference;
  if (symptom == Symptom::breach) {
    result.detail = fmt::format("b{0}[{1}] was written, and b{0} has {2} elements\n", buffer, index,
                                trial.contents[buffer].count());
  } else {
    const Element right = expected.contents[buffer][index];
    const Element given = actual.contents[buffer][index];
    result.detail =
        fmt::format("b{}[{}], the first of {} wrong: {}\n  expected  {}\n  got       {}\n", buffer,
                    index, wrong_count, distance_text(right, given), right.text(), given.text());
    if (symptom == Symptom::wrong_value) explain_value(trial, difference, right, given, result);
  }
  result.detail += "in this program:\n" + trial.text();
  return result;
}

}  // namespace nnrun::conformance
