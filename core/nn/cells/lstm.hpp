#pragma once

#include "nn/cell.hpp"

namespace nnrun::cells {

inline constexpr std::string_view lstm_gates[] = {"input", "forget", "cell", "output"};

/// Long short-term memory (Hochreiter and Schmidhuber, 1997), as torch.nn.LSTM defines it.
inline Value lstm(Gates& gates) {
  const Value input = sigmoid(gates.of_both(0));
  const Value forget = sigmoid(gates.of_both(1));
  const Value candidate = tanh(gates.of_both(2));
  const Value output = sigmoid(gates.of_both(3));
  const Value memory =
      gates.remember([&](Value last) { return fma(forget, last, input * candidate); });
  return output * tanh(memory);
}

}  // namespace nnrun::cells
