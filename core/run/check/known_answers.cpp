#include "run/check/known_answers.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <map>

#include "nnrun/math.h"
#include "run/check/trial.hpp"

namespace nnrun::conformance {
namespace {

using Values = std::vector<double>;

/// Questions whose answers follow from nnrun/abi.h with pencil and paper, or from nnrun/math.h.
template <typename Real>
class Quiz {
 public:
  Quiz() {
    rounding();
    comparisons();
    functions();
    sums();
    indices();
  }

  std::vector<std::string> mark(const Device& device) const {
    const Outcome actual = execute(device, trial_);
    Outcome expected{trial_.contents};
    for (const auto& [buffer, answer] : answers_) expected.contents[buffer] = answer.values;
    std::vector<std::string> complaints;
    for (size_t buffer = 0; buffer < trial_.contents.size(); ++buffer) {
      const auto difference = first_difference(trial_, expected, actual, buffer, buffer + 1);
      if (!difference) continue;
      // An input belongs to the answer that was made after it.
      const std::string& topic = answers_.lower_bound(difference->buffer)->second.topic;
      if (actual.breaches[buffer]) {
        complaints.push_back(topic + ": it wrote outside a buffer");
        continue;
      }
      const Element right = expected.contents[buffer][difference->index];
      const Element given = actual.contents[buffer][difference->index];
      complaints.push_back(fmt::format("{}: expected {}, got {}, {}", topic, right.text(),
                                       given.text(), distance_text(right, given)));
    }
    return complaints;
  }

 private:
  using Limits = std::numeric_limits<Real>;
  static constexpr Type type = std::is_same_v<Real, float> ? Type::f32 : Type::f64;
  /// Half the gap above 1: 1 + e is a tie, which rounds to 1.
  static constexpr double e = Limits::epsilon() / 2;
  static constexpr double tiny = Limits::denorm_min();
  static constexpr double nan = Limits::quiet_NaN();

  struct Answer {
    std::string topic;
    Elements values;
  };

  Operand given(const Values& values, Type of = type) {
    return trial_.input({of, values}).along(Axis::n);
  }

  Operand answer(const std::string& topic, const Values& values, Type of = type) {
    const Operand out = trial_.output(of, std::ssize(values)).along(Axis::n);
    answers_[out.buffer] = {topic, {of, values}};
    return out;
  }

  void ask(const std::string& topic, uint32_t function, std::initializer_list<Operand> inputs,
           const Values& values, Type of = type) {
    trial_.program.map(function, {1, std::ssize(values)}, answer(topic, values, of), inputs);
  }

  void rounding() {
    ask("rounding to nearest even", NNRUN_ADD, {given({1, 1 + 2 * e}), given({e, e})},
        {1, 1 + 4 * e});
    // (1 + 2e)^2 is 1 + 4e + 4e^2, and rounding the product loses the last term.
    const Operand a = given({1 + 2 * e});
    const Operand c = given({-1 - 4 * e});
    ask("a fused multiply-add", NNRUN_FMA, {a, a, c}, {4 * e * e});
    const Operand product = trial_.local(type, 1);
    trial_.program.map(NNRUN_MULTIPLY, {}, product, {a, a});
    ask("a product and a sum kept apart", NNRUN_ADD, {product, c}, {0});
    ask("subnormals", NNRUN_MULTIPLY, {given({Limits::min(), tiny}), given({0.5, 3})},
        {Limits::min() / 2, 3 * tiny});
  }

  void comparisons() {
    ask("max of NaN and of zeros", NNRUN_MAX, {given({nan, 1, -0.0}), given({1, nan, 0})},
        {nan, 1, -0.0});
    ask("conversion to i32", NNRUN_CONVERT, {given({-2.75, 1e10, -1e10, nan})},
        {-2, INT32_MAX, INT32_MIN, 0}, Type::i32);
  }

  void functions() {
    Values points;
    for (int step = 1; step <= 96; ++step) points.push_back(static_cast<Real>(step * 0.0317));
    const Operand x = given(points);
    const auto table = [&](const char* name, uint32_t function, float (*f32)(float),
                           double (*f64)(double)) {
      Values values;
      for (const double point : points) {
        values.push_back(type == Type::f32 ? f32(static_cast<float>(point)) : f64(point));
      }
      const bool divides = function == NNRUN_DIVIDE;
      ask(name, function, {divides ? constant(type, 3) : x, divides ? x : Operand()}, values);
    };
    const auto quotient = [](auto a) { return 3 / a; };
    const auto root = [](auto a) { return std::sqrt(a); };
    table("division", NNRUN_DIVIDE, quotient, quotient);
    table("sqrt", NNRUN_SQRT, root, root);
    table("exp", NNRUN_EXP, nnrun_exp_f32, nnrun_exp_f64);
    table("log", NNRUN_LOG, nnrun_log_f32, nnrun_log_f64);
    table("log1p", NNRUN_LOG1P, nnrun_log1p_f32, nnrun_log1p_f64);
    table("tanh", NNRUN_TANH, nnrun_tanh_f32, nnrun_tanh_f64);
    table("sigmoid", NNRUN_SIGMOID, nnrun_sigmoid_f32, nnrun_sigmoid_f64);
    table("erfc", NNRUN_ERFC, nnrun_erfc_f32, nnrun_erfc_f64);
  }

  void sums() {
    Program& program = trial_.program;
    const auto terms = [&](const Values& values) {
      return given(values).along(Axis::n, 0).along(Axis::k);
    };
    // In one chain each e is lost; e + e survives, and one more e then rounds up to even.
    const Operand x = terms({1, e, e, e, e});
    const Operand ones = terms({1, 1, 1, 1, 1});
    program.reduce(NNRUN_ADD, {}, {5, 5}, answer("a chain's order", {1}), x);
    program.reduce(NNRUN_ADD, {}, {5, 1}, answer("a tree of five", {1 + 4 * e}), x);
    program.matmul({}, {3, 1}, answer("a tree of three", {1}), x, ones);
    program.matmul({}, {5, 3}, answer("a ragged last block", {1 + 2 * e}), x, ones);
    program.matmul({}, {4, 4, false, constant(type, 1)}, answer("a continued chain", {1}), x.at(1),
                   ones);
    const Operand a = terms({-1, 1 + 2 * e, -tiny});
    const Operand b = terms({1 + 4 * e, 1 + 2 * e, tiny});
    program.matmul({}, {2, 2}, answer("a matmul's fused products", {4 * e * e}), a, b);
    program.matmul({}, {1, 1}, answer("a sum that underflows to -0", {-0.0}), a.at(2), b.at(2));
    program.loop(5, NNRUN_INDEPENDENT, [&](Axis row) {
      const Operand term = trial_.local(type, 1);
      program.map(NNRUN_NEGATE, {}, term, {x.along(Axis::k, 0).along(row)});
      program.reduce(NNRUN_ADD, {}, {5, 2, true}, answer("a sum across rows", {-1 - 4 * e}), term);
    });
  }

  void indices() {
    const Operand key = constant(Type::i32, 7);
    const Operand places = given({-1, 1, 5}, Type::i32);
    const auto each = [](int32_t (*function)(int32_t, int32_t, int32_t)) {
      return Values{1.0 * function(7, -1, 7), 1.0 * function(7, 1, 7), 1.0 * function(7, 5, 7)};
    };
    ask("random numbers", NNRUN_RANDOM, {key, places, key}, each(nnrun_random), Type::i32);
    ask("a shuffle", NNRUN_SHUFFLE, {key, places, key}, each(nnrun_shuffle), Type::i32);
    const Operand table = given({10, 20, 30}).along(Axis::n, 0).along(Axis::k);
    trial_.program.gather({1, 3}, answer("a gather", {10, 20, 30}), table, 3, places);
    const Operand count = trial_.local(type, 1);
    trial_.program.map(NNRUN_COPY, {}, count, {constant(type, 1)});
    trial_.program.loop(9, NNRUN_RANGED,
                        [&](Axis) { trial_.program.map(NNRUN_ADD, {}, count, {count, count}); });
    trial_.runs = {{2, 7}};
    ask("a range of five steps", NNRUN_COPY, {count}, {32});
  }

  Trial trial_;
  std::map<int32_t, Answer> answers_;
};

}  // namespace

std::vector<std::string> check_known_answers(const Device& device, Type type) {
  return type == Type::f64 ? Quiz<double>().mark(device) : Quiz<float>().mark(device);
}

}  // namespace nnrun::conformance
