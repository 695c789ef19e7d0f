#pragma once

#include <array>
#include <cstdint>

#include "nnrun/abi.h"

// Runs of maps that are common enough to have a kernel of their own, which passes each link's
// result to the next in a register. Every link still rounds as the ABI says.
namespace nnrun::cpu {

/// One of a chain's three inputs, or the result of the link before.
enum class Source { none, a, b, c, previous };

constexpr int input_of(Source source) { return static_cast<int>(source) - 1; }

struct Link {
  uint32_t function = NNRUN_COPY;
  std::array<Source, 3> sources{};
};

/// It reads all three inputs.
struct Chain {
  std::array<Link, 3> links;

  constexpr int length() const { return links[2].function == NNRUN_COPY ? 2 : 3; }
};

/// Of reals only. A map whose function is `NNRUN_FUNCTION_COUNT + i` stands for the i-th.
inline constexpr auto chains = [] {
  using enum Source;
  const auto chain = [](Link first, Link second, Link third = {}) {
    return Chain{{first, second, third}};
  };
  return std::array{
      // A bias and ReLU. A long function would lose more by the longer wait than it saves.
      chain({NNRUN_ADD, {a, b}}, {NNRUN_MAX, {previous, c}}),
      // The slopes of tanh and the sigmoid.
      chain({NNRUN_NEGATE, {a}}, {NNRUN_FMA, {previous, a, b}}, {NNRUN_MULTIPLY, {c, previous}}),
      chain({NNRUN_SUBTRACT, {b, a}}, {NNRUN_MULTIPLY, {a, previous}},
            {NNRUN_MULTIPLY, {c, previous}}),
      // Optimizers: zeroing what is tiny, a fading sum of squares, and dividing by its root.
      chain({NNRUN_ABS, {a}}, {NNRUN_LESS, {previous, b}}, {NNRUN_SELECT, {previous, c, a}}),
      chain({NNRUN_MULTIPLY, {a, b}}, {NNRUN_FMA, {c, c, previous}}),
      chain({NNRUN_SQRT, {a}}, {NNRUN_ADD, {previous, b}}, {NNRUN_DIVIDE, {c, previous}})};
}();

constexpr bool is_chain(uint32_t function) { return function >= NNRUN_FUNCTION_COUNT; }
constexpr const Chain& chain_of(uint32_t function) {
  return chains[function - NNRUN_FUNCTION_COUNT];
}

}  // namespace nnrun::cpu
