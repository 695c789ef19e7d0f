// Holds the reference plugin too, so that two plugins can't agree on a mistake.
#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "conformance/diagnosis.hpp"
#include "conformance/suite.hpp"
#include "run/check/known_answers.hpp"
#include "run/check/points.hpp"

namespace nnrun::conformance {
namespace {

Result on_both(const Bench& bench, const std::function<Result(const Device&)>& check) {
  Result result = check(bench.reference);
  if (result.verdict == Verdict::passed) return check(bench.device);
  result.cause = "the reference plugin itself is wrong: " + result.cause;
  return result;
}

Result quiz(const Device& device, Type type) {
  const std::vector<std::string> complaints = check_known_answers(device, type);
  if (complaints.empty()) return {Verdict::passed};
  Result result{Verdict::failed, complaints.front()};
  for (const std::string& more : std::span(complaints).subspan(1)) result.detail += more + "\n";
  return result;
}

/// The ABI builds its tree level by level. This cuts it from the top, where the left part always
/// has a power of two of blocks.
template <typename Real>
Real tree(std::span<const Real> a, std::span<const Real> b, size_t block) {
  if (a.size() > block) {
    const size_t left = std::bit_floor((a.size() - 1) / block) * block;
    return tree(a.first(left), b.first(left), block) +
           tree(a.subspan(left), b.subspan(left), block);
  }
  Real sum = 0;
  for (size_t term = 0; term < a.size(); ++term) sum = std::fma(a[term], b[term], sum);
  return sum;
}

template <typename Real>
Element expected_sum(const Trial& trial, const nnrun_instruction& it, int64_t n) {
  std::array<std::vector<Real>, 2> terms;
  for (int input = 0; input < 2; ++input) {
    const nnrun_operand& view = it.in[input];
    for (int64_t k = 0; k < it.k; ++k) {
      const double value =
          view.buffer < 0 ? 1 : trial.contents[view.buffer][element_at(view, {0, n, k})].value();
      terms[input].push_back(static_cast<Real>(value));
    }
  }
  return Element::of(static_cast<Type>(it.out.type), tree<Real>(terms[0], terms[1], it.block));
}

Result sum_orders(const Device& device, Type type) {
  Draft draft("sum orders", type);
  const Shape shape{1, 16};
  const Extent n{Axis::n, shape.n};
  for (const auto& [k, block] : {std::pair{6, 1}, {7, 1}, {21, 2}, {50, 4}, {100, 100}, {999, 7}}) {
    const Operand terms = draft.input({{Axis::k, k}, n});
    draft.program().reduce(NNRUN_ADD, shape, {k, block}, draft.output({n}), terms);
    const Operand factors = draft.input({{Axis::k, k}});
    draft.program().matmul(shape, {k, block}, draft.output({n}), factors, terms);
  }
  const Trial& trial = draft.trial;
  Outcome expected{trial.contents};
  for (const nnrun_instruction& it : trial.program.instructions()) {
    for (int64_t index = 0; index < it.n; ++index) {
      expected.contents[it.out.buffer].set(index, type == Type::f32
                                                      ? expected_sum<float>(trial, it, index)
                                                      : expected_sum<double>(trial, it, index));
    }
  }
  const Outcome actual = execute(device, trial);
  const std::optional<Difference> difference = first_difference(trial, expected, actual);
  return difference ? diagnose(trial, expected, actual, *difference) : Result{Verdict::passed};
}

}  // namespace

void add_known_answer_cases(Suite& suite) {
  for (const Type type : {Type::f32, Type::f64}) {
    const auto add = [&](const std::string& name, Result (*check)(const Device&, Type)) {
      suite.add_check(
          fmt::format("known/{}/{}", name_of(type), name), type, [=](const Bench& bench) {
            return on_both(bench, [=](const Device& device) { return check(device, type); });
          });
    };
    if (type == Type::f32 || suite.reaches(Level::standard)) add("answers", quiz);
    if (suite.reaches(Level::standard)) add("sum-orders", sum_orders);
  }
}

}  // namespace nnrun::conformance
