#pragma once

#include <array>
#include <cstdint>

#include "cpu/kernels/kernels.hpp"
#include "nnrun/abi.h"

// Runs of maps that are common enough to have a kernel of their own, which passes each link's
// result on in a register. Every link still rounds as the ABI says. They are of reals only.
namespace nnrun::cpu {

inline constexpr int most_links = 12;
/// A chain's values are numbered: its inputs from 0, and its links' results from here.
inline constexpr int first_result = most_chain_inputs;
inline constexpr int no_value = -1;

struct Link {
  uint32_t function = NNRUN_COPY;
  std::array<int, 3> sources{};
  int overwrites = no_value;  ///< The input in whose place the result is stored.
};

struct Chain {
  int inputs = 0;
  uint32_t numbers = 0;  ///< A bit for each input that must be the same at all points.
  int length = 0;
  std::array<Link, most_links> links{};

  constexpr bool is_number(int value) const { return (numbers >> value & 1) != 0; }

  constexpr int input() { return inputs++; }
  constexpr int number() {
    numbers |= 1U << inputs;
    return input();
  }
  constexpr int link(uint32_t function, int a, int b = no_value, int c = no_value) {
    links[length] = {function, {a, b, c}};
    return first_result + length++;
  }
  constexpr int store(int result, int place) {
    links[result - first_result].overwrites = place;
    return result;
  }
};

/// These have three inputs and one result, so each can stand as a map: the i-th as one whose
/// function is `NNRUN_FUNCTION_COUNT + i`.
inline constexpr auto chains = [] {
  constexpr int a = 0, b = 1, c = 2;
  Chain tanh_slope{3}, sigmoid_slope{3}, biased_relu{3};
  const int rest = tanh_slope.link(NNRUN_FMA, tanh_slope.link(NNRUN_NEGATE, a), a, b);
  tanh_slope.link(NNRUN_MULTIPLY, c, rest);
  const int slope = sigmoid_slope.link(NNRUN_MULTIPLY, a, sigmoid_slope.link(NNRUN_SUBTRACT, b, a));
  sigmoid_slope.link(NNRUN_MULTIPLY, c, slope);
  // A long function would lose more by the longer wait than it saves.
  biased_relu.link(NNRUN_MAX, biased_relu.link(NNRUN_ADD, a, b), c);
  return std::array{tanh_slope, sigmoid_slope, biased_relu};
}();

inline constexpr uint32_t tanh_slope_function = NNRUN_FUNCTION_COUNT;

constexpr bool is_chain(uint32_t function) { return function >= NNRUN_FUNCTION_COUNT; }
constexpr const Chain& chain_of(uint32_t function) {
  return chains[function - NNRUN_FUNCTION_COUNT];
}

/// These work in place on several arrays, as optimizers do. Where one begins another, the longer
/// comes first.
inline constexpr auto updates = [] {
  constexpr int gradient = 0, moment = 1;
  // A fading sum, in which what is tiny becomes zero.
  Chain fading{2};
  const int sum = fading.link(NNRUN_FMA, moment, fading.number(), gradient);
  const int is_tiny = fading.link(NNRUN_LESS, fading.link(NNRUN_ABS, sum), fading.number());
  const int mean = fading.store(fading.link(NNRUN_SELECT, is_tiny, fading.number(), sum), moment);

  const auto adam = [=](bool shrinks) {
    Chain it = fading;
    const int second = it.input(), weights = it.input();
    const int faded = it.link(NNRUN_MULTIPLY, second, it.number());
    const int squares = it.link(NNRUN_FMA, gradient, gradient, faded);
    const int bounded = it.store(it.link(NNRUN_MAX, squares, it.number()), second);
    const int spread = it.link(NNRUN_ADD, it.link(NNRUN_SQRT, bounded), it.number());
    const int direction = it.link(NNRUN_DIVIDE, mean, spread);
    const int kept = shrinks ? it.link(NNRUN_MULTIPLY, weights, it.number()) : weights;
    it.store(it.link(NNRUN_FMA, direction, it.number(), kept), weights);
    return it;
  };
  return std::array{adam(false), adam(true), fading};
}();

}  // namespace nnrun::cpu
