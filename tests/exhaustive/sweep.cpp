#include "sweep.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <future>
#include <limits>
#include <vector>

#include "nnrun/math.h"

namespace nnrun {
namespace {

using Function = float (*)(float);
using Oracle = double (*)(double);

constexpr std::uint32_t block_size = 1024;
constexpr std::uint32_t block_count = (std::uint64_t{1} << 32) / block_size;
using Block = std::array<double, block_size>;

float input(std::uint32_t block, std::uint32_t index) {
  return std::bit_cast<float>(block * block_size + index);
}

/// In units of the last place of `truth` as a float. Overflow counts as 2^128.
inline double error_ulp(double value, double truth) {
  constexpr std::uint64_t exponent_field = 0x7ffULL << 52;
  const auto finite = [](double x) { return std::min(std::max(x, -0x1p128), 0x1p128); };
  const double magnitude = std::min(std::max(std::abs(truth), 0x1p-126), 0x1p127);
  const std::uint64_t binade = std::bit_cast<std::uint64_t>(magnitude) & exponent_field;
  const auto per_ulp = std::bit_cast<double>(((2 * 1023ULL + 23) << 52) - binade);
  const double error = std::abs(finite(value) - finite(truth)) * per_ulp;
  const double nan_error =
      std::isnan(value) == std::isnan(truth) ? 0 : std::numeric_limits<double>::infinity();
  return std::isnan(error) ? nan_error : error;
}

/// Every oracle is monotonic, so a block with equal ends is constant. That spares half the calls.
Block truths_of(Oracle oracle, std::uint32_t block) {
  Block truths;
  const double first = oracle(input(block, 0));
  const double last = oracle(input(block, block_size - 1));
  if (first == last || (std::isnan(first) && std::isnan(last))) {
    truths.fill(first);
  } else {
    for (std::uint32_t i = 0; i < block_size; ++i) truths[i] = oracle(input(block, i));
  }
  return truths;
}

template <Function function>
[[gnu::flatten]] void check_block(std::uint32_t block, const Block& truths, WorstCase& worst) {
  std::array<float, block_size> values;
  for (std::uint32_t i = 0; i < block_size; ++i) values[i] = function(input(block, i));
  Block errors;
  std::int64_t worse = 0;
  for (std::uint32_t i = 0; i < block_size; ++i) {
    errors[i] = error_ulp(values[i], truths[i]);
    worse += errors[i] > worst.ulp ? 1 : 0;
  }
  if (worse == 0) return;
  const auto index = static_cast<std::uint32_t>(std::ranges::max_element(errors) - errors.begin());
  worst = {errors[index], input(block, index)};
}

template <Function function, Oracle oracle>
WorstCase sweep(unsigned threads) {
  const auto sweep_share = [threads](unsigned first) {
    WorstCase worst;
    for (std::uint32_t block = first; block < block_count; block += threads) {
      check_block<function>(block, truths_of(oracle, block), worst);
    }
    return worst;
  };
  std::vector<std::future<WorstCase>> shares(threads);
  for (unsigned i = 0; i < threads; ++i) shares[i] = std::async(std::launch::async, sweep_share, i);
  WorstCase worst;
  for (auto& share : shares) worst = std::ranges::max(worst, share.get(), {}, &WorstCase::ulp);
  return worst;
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

constexpr std::array functions{
    SweptFunction{"tanh", 2, sweep<nnrun_tanh_f32, std::tanh>},
    SweptFunction{"sigmoid", 2, sweep<nnrun_sigmoid_f32, sigmoid>},
    SweptFunction{"exp", 2, sweep<nnrun_exp_f32, std::exp>},
    SweptFunction{"log", 2, sweep<nnrun_log_f32, std::log>},
    SweptFunction{"log1p", 2, sweep<nnrun_log1p_f32, std::log1p>},
    SweptFunction{"erfc", 5, sweep<nnrun_erfc_f32, std::erfc>},
};

}  // namespace

std::span<const SweptFunction> swept_functions() { return functions; }

}  // namespace nnrun
