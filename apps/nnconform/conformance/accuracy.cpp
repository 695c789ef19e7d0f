// The math functions against MPFR.
#include "conformance/accuracy.hpp"

#include <mpfr.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/nearest_name.hpp"
#include "ir/catalog.hpp"

namespace nnrun::conformance {
namespace {

int true_sigmoid(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t rounding) {
  // As e^x / (1 + e^x) it would overflow first.
  mpfr_neg(y, x, rounding);
  mpfr_exp(y, y, rounding);
  mpfr_add_si(y, y, 1, rounding);
  return mpfr_pow_si(y, y, -1, rounding);
}

struct MathFunction {
  uint32_t code;
  int (*exact)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
  double promised_ulp;

  std::string name() const { return std::string(function_info(code).name); }
};

constexpr std::array math_functions{
    MathFunction{NNRUN_SQRT, mpfr_sqrt, 0.5}, MathFunction{NNRUN_EXP, mpfr_exp, 2},
    MathFunction{NNRUN_LOG, mpfr_log, 2},     MathFunction{NNRUN_LOG1P, mpfr_log1p, 2},
    MathFunction{NNRUN_TANH, mpfr_tanh, 2},   MathFunction{NNRUN_SIGMOID, true_sigmoid, 2},
    MathFunction{NNRUN_ERFC, mpfr_erfc, 5}};

class TrueValue {
 public:
  TrueValue(const MathFunction& function, Element argument) : type_(argument.type) {
    mpfr_inits2(128, value_, error_, nullptr);
    mpfr_set_d(value_, argument.value(), MPFR_RNDN);
    function.exact(value_, value_, MPFR_RNDN);
  }
  TrueValue(const TrueValue&) = delete;
  ~TrueValue() { mpfr_clears(value_, error_, nullptr); }

  Element rounded() const {
    return Element::of(type_, type_ == Type::f32 ? mpfr_get_flt(value_, MPFR_RNDN)
                                                 : mpfr_get_d(value_, MPFR_RNDN));
  }

  /// In units of the last place at the true value; infinite for the wrong kind of number.
  double error_of(Element given) {
    const Element best = rounded();
    if (!std::isfinite(best.value()) || !std::isfinite(given.value())) {
      return best.same_as(given) ? 0 : INFINITY;
    }
    const auto [digits, lowest] = type_ == Type::f32 ? std::pair{24, -149} : std::pair{53, -1074};
    const mpfr_exp_t place =
        mpfr_zero_p(value_) ? lowest : std::max<mpfr_exp_t>(mpfr_get_exp(value_) - digits, lowest);
    mpfr_sub_d(error_, value_, given.value(), MPFR_RNDN);
    mpfr_mul_2si(error_, error_, -place, MPFR_RNDN);
    return std::abs(mpfr_get_d(error_, MPFR_RNDN));
  }

  std::string text() const {
    std::array<char, 64> digits{};
    mpfr_snprintf(digits.data(), digits.size(), "%.25Rg", value_);
    return digits.data();
  }

 private:
  Type type_;
  mpfr_t value_;
  mpfr_t error_;
};

/// For each function, its values at the arguments.
std::vector<Elements> evaluate(const Device& device, std::span<const MathFunction> functions,
                               const Elements& arguments) {
  Trial trial;
  const Operand x = trial.input(arguments).along(Axis::n);
  for (const MathFunction& function : functions) {
    trial.program.map(function.code, {1, arguments.count()},
                      trial.output(arguments.type(), arguments.count()).along(Axis::n), {x});
  }
  const Outcome outcome = execute(device, trial);
  return {outcome.contents.begin() + 1, outcome.contents.end()};
}

Result measure(const Device& device, Type type, int64_t samples) {
  Rng rng("accuracy");
  const Elements arguments = varied_elements(rng, Elements(type, special_values(type)), samples);
  const std::vector<Elements> values = evaluate(device, math_functions, arguments);
  Result result{Verdict::passed};
  for (size_t place = 0; const MathFunction& function : math_functions) {
    Accuracy worst{function.code, arguments[0], 0, arguments.count()};
    for (int64_t index = 0; index < arguments.count(); ++index) {
      const double error = TrueValue(function, arguments[index]).error_of(values[place][index]);
      if (error > worst.ulp) worst = {function.code, arguments[index], error, worst.samples};
    }
    result.accuracy.push_back(worst);
    ++place;
    if (worst.ulp <= function.promised_ulp) continue;
    result.verdict = Verdict::failed;
    result.cause += fmt::format("{}{} is {:.3g} ULP off at {}, and {} are allowed",
                                result.cause.empty() ? "" : "; ", function.name(), worst.ulp,
                                worst.argument.text(), function.promised_ulp);
  }
  return result;
}

Result show(const Bench& bench, const MathFunction& function, Element argument) {
  Elements arguments(argument.type, 1);
  arguments.set(0, argument);
  TrueValue truth(function, argument);
  Result result{Verdict::passed};
  result.detail = fmt::format("{} in {} at {}\n  {:18} {}\n", function.name(),
                              name_of(argument.type), argument.text(), "true value", truth.text());
  const auto line = [&](const std::string& source, Element value) {
    result.detail +=
        fmt::format("  {:18} {:42} {:.3f} ULP off\n", source, value.text(), truth.error_of(value));
    return value;
  };
  const auto of = [&](const Device& device) {
    return line(device.plugin().name(), evaluate(device, {&function, 1}, arguments).front()[0]);
  };
  line("correctly rounded", truth.rounded());
  const Element right = of(bench.reference);
  if (bench.device.plugin().file() == bench.reference.plugin().file() ||
      of(bench.device).same_as(right)) {
    return result;
  }
  return {Verdict::failed, "it differs from reference", result.detail};
}

}  // namespace

void add_accuracy_cases(Suite& suite) {
  for (const Type type : {Type::f32, Type::f64}) {
    if (type == Type::f64 && !suite.reaches(Level::standard)) continue;
    suite.add_check("accuracy/" + name_of(type), type,
                    [type, samples = suite.by_level(30, 700, 30'000)](const Bench& bench) {
                      return measure(bench.device, type, samples);
                    });
  }
}

std::vector<Case> evaluation_cases(const std::string& function, const std::string& argument) {
  const auto* found = std::ranges::find(math_functions, function, &MathFunction::name);
  if (found == math_functions.end()) {
    std::vector<std::string> names;
    std::ranges::transform(math_functions, std::back_inserter(names), &MathFunction::name);
    throw InputError("no math function \"{}\"; {}", function, suggest_name(function, names));
  }
  char* end = nullptr;
  const double wide = std::strtod(argument.c_str(), &end);
  if (argument.empty() || *end != '\0') throw InputError("\"{}\" is not a number", argument);
  Suite suite(Level::standard, 0);
  for (const Element x : {Element::of(Type::f32, std::strtof(argument.c_str(), nullptr)),
                          Element::of(Type::f64, wide)}) {
    suite.add_check("eval/" + name_of(x.type), x.type,
                    [=](const Bench& bench) { return show(bench, *found, x); });
  }
  return suite.cases;
}

}  // namespace nnrun::conformance
