#include "nn/cell.hpp"

#include "nn/cells/gru.hpp"
#include "nn/cells/lstm.hpp"

namespace nnrun {

std::span<const Cell> all_cells() {
  static constexpr std::string_view one_gate[] = {""};
  static constexpr Cell table[] = {
      {"dense", one_gate, [](Gates& it) { return it.activate(it.of_sources(0)); }, false, true},
      {"rnn", one_gate, [](Gates& it) { return it.activate(it.of_both(0)); }, true, true},
      {"gru", cells::gru_gates, cells::gru},
      {"lstm", cells::lstm_gates, cells::lstm},
  };
  return table;
}

}  // namespace nnrun
