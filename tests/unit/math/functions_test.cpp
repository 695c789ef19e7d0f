#include <gtest/gtest.h>
#include <mpfr.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

#include "nnrun/math.h"

namespace nnrun {
namespace {

using Oracle = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

int true_sigmoid(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t rounding) {
  mpfr_neg(y, x, rounding);
  mpfr_exp(y, y, rounding);
  mpfr_add_ui(y, y, 1, rounding);
  return mpfr_ui_div(y, 1, y, rounding);
}

struct Function {
  const char* name;
  float (*f32)(float);
  double (*f64)(double);
  Oracle oracle;
  double bound_ulp;
  int samples;  // Of each kind.
};

constexpr std::array functions{
    Function{"exp", nnrun_exp_f32, nnrun_exp_f64, mpfr_exp, 2, 10000},
    Function{"log", nnrun_log_f32, nnrun_log_f64, mpfr_log, 2, 10000},
    Function{"log1p", nnrun_log1p_f32, nnrun_log1p_f64, mpfr_log1p, 2, 10000},
    Function{"tanh", nnrun_tanh_f32, nnrun_tanh_f64, mpfr_tanh, 2, 10000},
    Function{"sigmoid", nnrun_sigmoid_f32, nnrun_sigmoid_f64, true_sigmoid, 2, 10000},
    Function{"erfc", nnrun_erfc_f32, nnrun_erfc_f64, mpfr_erfc, 5, 2000},
};

/// Random bit patterns, and uniform draws out to where each precision saturates.
template <typename Real>
std::vector<Real> sample_inputs(int count) {
  std::vector<Real> inputs;
  for (int i = 0; i < count; ++i) {
    const auto word = [i](int k) { return static_cast<std::uint32_t>(nnrun_random(1, i, k)); };
    const std::uint64_t bits = std::uint64_t{word(0)} << 32 | word(1);
    using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
    inputs.push_back(std::bit_cast<Real>(static_cast<Bits>(bits)));
    const double unit = static_cast<double>(static_cast<std::int64_t>(bits)) * 0x1p-63;
    for (const double reach : {0.1, 1.0, 3.0, 30.0, sizeof(Real) == 4 ? 110.0 : 760.0}) {
      inputs.push_back(static_cast<Real>(unit * reach));
    }
  }
  return inputs;
}

/// Infinite where the kind of number or the sign is wrong.
template <typename Real>
double error_ulp(Real value, Oracle oracle, Real x) {
  using Limits = std::numeric_limits<Real>;
  MPFR_DECL_INIT(argument, 53);
  MPFR_DECL_INIT(truth, 96);
  mpfr_set_d(argument, x, MPFR_RNDN);
  oracle(truth, argument, MPFR_RNDN);
  const auto nearest = static_cast<Real>(mpfr_get_d(truth, MPFR_RNDN));
  if (std::isnan(nearest)) return std::isnan(value) ? 0 : infinity;
  if (std::isinf(nearest)) return value == nearest ? 0 : infinity;
  if (std::isnan(value) || std::signbit(value) != std::signbit(nearest)) return infinity;
  const long exponent = nearest == 0 ? Limits::min_exponent
                                     : std::max<long>(mpfr_get_exp(truth), Limits::min_exponent);
  mpfr_sub_d(truth, truth, value, MPFR_RNDN);
  mpfr_mul_2si(truth, truth, Limits::digits - exponent, MPFR_RNDN);
  return std::abs(mpfr_get_d(truth, MPFR_RNDN));
}

template <typename Real>
void expect_accurate(const Function& function, Real (*evaluate)(Real)) {
  double worst = 0;
  for (const Real x : sample_inputs<Real>(function.samples)) {
    const double error = error_ulp(evaluate(x), function.oracle, x);
    ASSERT_LE(error, function.bound_ulp) << function.name << " at " << std::hexfloat << x;
    worst = std::max(worst, error);
  }
  std::printf("%-8s %.2f ULP\n", function.name, worst);
}

/// Where the rounded truth is 0, 1/2, 1, 2 or not finite, nothing else will do.
template <typename Real>
void expect_right_at_the_edges(const Function& function, Real (*evaluate)(Real)) {
  using Limits = std::numeric_limits<Real>;
  for (const Real magnitude :
       {Real{0}, Limits::denorm_min(), Limits::min(), Real{1}, Real{1e4}, Real{1e30F},
        Limits::max(), Limits::infinity(), Limits::quiet_NaN()}) {
    for (const Real x : {magnitude, -magnitude}) {
      const Real value = evaluate(x);
      const Real size = std::abs(value);
      const bool round = size < Limits::min() || std::abs(size * 2 - std::round(size * 2)) < 1e-4;
      EXPECT_LE(error_ulp(value, function.oracle, x), round ? 0.5 : function.bound_ulp)
          << function.name << "(" << x << ") = " << value;
    }
  }
}

TEST(Accuracy, SinglePrecision) {
  for (const Function& function : functions) expect_accurate(function, function.f32);
}

TEST(Accuracy, DoublePrecision) {
  for (const Function& function : functions) expect_accurate(function, function.f64);
  expect_accurate({"cospi", nullptr, nullptr, mpfr_cospi, 2, 10000}, nnrun_cospi_f64);
}

TEST(Accuracy, ZerosInfinitiesNansAndSaturation) {
  for (const Function& function : functions) {
    expect_right_at_the_edges(function, function.f32);
    expect_right_at_the_edges(function, function.f64);
  }
}

TEST(Accuracy, TanhIsCorrectlyRoundedAtAKnownHardInput) {
  EXPECT_EQ(nnrun_low_bits_f32(nnrun_tanh_f32(0.0595172755420207977F)), 0x3d737ecd);
}

TEST(Accuracy, CospiIsExactAtHalfIntegers) {
  for (const double x : {0.0, 2.0, -4.0, 0x1p53, 1e300}) EXPECT_EQ(nnrun_cospi_f64(x), 1) << x;
  for (const double x : {1.0, -3.0, 0x1p52 + 1}) EXPECT_EQ(nnrun_cospi_f64(x), -1) << x;
  for (const double x : {0.5, -0.5, 1.5, 0x1p51 + 0.5}) EXPECT_EQ(nnrun_cospi_f64(x), 0) << x;
  EXPECT_TRUE(std::isnan(nnrun_cospi_f64(infinity)));
}

// Stored runs depend on every bit: a change here needs a new arithmetic version.
TEST(Results, AreThoseOfThisArithmeticVersion) {
  std::int32_t digest = 0;
  const auto absorb = [&digest](double x) {
    digest = nnrun_random(digest, nnrun_low_bits_f64(x), nnrun_high_bits_f64(x));
  };
  for (const Function& function : functions) {
    for (const float x : sample_inputs<float>(1000)) absorb(function.f32(x));
    for (const double x : sample_inputs<double>(1000)) absorb(function.f64(x));
  }
  for (const double x : sample_inputs<double>(1000)) absorb(nnrun_cospi_f64(x));
  for (int bits = 0; bits < 31; ++bits) absorb(nnrun_shuffle(bits, bits, (1 << bits) + bits));
  EXPECT_EQ(digest, 244003382);
}

TEST(MinAndMax, KeepTheFirstArgumentUnlessTheSecondIsBeyondIt) {
  EXPECT_EQ(nnrun_min_f32(2, 1), 1);
  EXPECT_EQ(nnrun_max_f32(1, 2), 2);
  for (const auto pick : {nnrun_min_f64, nnrun_max_f64}) {
    EXPECT_TRUE(std::isnan(pick(not_a_number, 1)));
    EXPECT_EQ(pick(1, not_a_number), 1);
    EXPECT_TRUE(std::signbit(pick(-0.0, 0.0)));
    EXPECT_FALSE(std::signbit(pick(0.0, -0.0)));
  }
}

TEST(Conversions, TruncateAndSaturate) {
  const std::array<std::pair<double, std::int32_t>, 8> cases{{{2.9, 2},
                                                              {-2.9, -2},
                                                              {2147483520, 2147483520},
                                                              {0x1p31, INT32_MAX},
                                                              {-0x1p31, INT32_MIN},
                                                              {infinity, INT32_MAX},
                                                              {-1e30, INT32_MIN},
                                                              {not_a_number, 0}}};
  for (const auto& [x, expected] : cases) {
    EXPECT_EQ(nnrun_to_i32_f32(static_cast<float>(x)), expected) << x;
    EXPECT_EQ(nnrun_to_i32_f64(x), expected) << x;
  }
  EXPECT_EQ(nnrun_to_i32_f64(-2147483647.5), -2147483647);
}

TEST(Conversions, GiveTheWordsOfTheCanonicalValue) {
  const auto odd_nan_f32 = std::bit_cast<float>(0xffc01234U);
  const auto odd_nan_f64 = std::bit_cast<double>(0xfff0000000001234ULL);
  EXPECT_EQ(nnrun_low_bits_f32(odd_nan_f32), 0x7fc00000);
  EXPECT_EQ(nnrun_high_bits_f32(odd_nan_f32), 0);
  EXPECT_EQ(nnrun_low_bits_f32(-0.0F), INT32_MIN);
  EXPECT_EQ(nnrun_low_bits_f64(odd_nan_f64), 0);
  EXPECT_EQ(nnrun_high_bits_f64(odd_nan_f64), 0x7ff80000);
  EXPECT_EQ(nnrun_low_bits_f64(1 + 0x1p-52), 1);
  EXPECT_EQ(nnrun_high_bits_f64(1 + 0x1p-52), 0x3ff00000);
}

}  // namespace
}  // namespace nnrun
