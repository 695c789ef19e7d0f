#pragma once

#include "nn/cell.hpp"

namespace nnrun::cells {

inline constexpr std::string_view gru_gates[] = {"reset", "update", "new"};

/// The gated recurrent unit (Cho et al., 2014), as torch.nn.GRU defines it.
inline Value gru(Gates& gates) {
  const Value reset = sigmoid(gates.of_both(0));
  const Value update = sigmoid(gates.of_both(1));
  const Value sources = gates.of_sources(2);
  const Value candidate = tanh(fma(reset, gates.of_state(2), sources));
  return fma(update, gates.last_output() - candidate, candidate);
}

}  // namespace nnrun::cells
