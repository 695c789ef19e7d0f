#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "nn/network.hpp"
#include "nnrun/math.h"

namespace nnrun {

class Draws {
 public:
  explicit Draws(int seed) : seed_(seed) {}

  int below(int count) {
    return static_cast<int>(static_cast<uint32_t>(nnrun_random(seed_, next_++, 0)) % count);
  }
  double real() { return below(2001) * 1e-3 - 1; }
  std::string one_of(std::initializer_list<const char*> all) {
    return all.begin()[below(static_cast<int>(all.size()))];
  }

 private:
  int seed_;
  int next_ = 0;
};

/// Sequences of these lengths, with some empty targets; all but the last where `keys` want one
/// prediction.
inline std::string random_table(Draws& draws, std::initializer_list<int> lengths,
                                const std::string& keys = "") {
  const bool has_one_prediction = keys.find("readout") != keys.npos;
  std::string text = "run,a,b,c,w,t,u,v,label\n";
  for (int run = 0; const int length : lengths) {
    for (int step = 0; step < length; ++step) {
      const bool is_empty = step + 1 < length && (has_one_prediction || draws.below(5) == 0);
      text +=
          fmt::format("{},{},{},{},{},", run, draws.real(), draws.real(), draws.real(), run + 1);
      for (int column = 0; column < 3; ++column)
        text += is_empty ? "," : fmt::format("{},", draws.real());
      text += is_empty ? "\n" : fmt::format("k{}\n", run % 2);
    }
    ++run;
  }
  return text;
}

/// Up to three hidden layers and two outputs, linked in every way that has no cycle at delay 0.
inline std::string random_network(Draws& draws, bool for_least_squares = false) {
  const bool has_classes = !for_least_squares && draws.below(4) == 0;
  const bool has_one_prediction = draws.below(3) == 0;
  const bool has_state = draws.below(5) != 0;
  const int hidden = 1 + draws.below(3), count = hidden + (has_classes ? 1 : 1 + draws.below(2));
  const int delayable = !has_state ? 0 : has_classes || has_one_prediction ? hidden : count;
  bool has_feedback = false;
  std::string text = "inputs = { p = ['a'], q = ['b', 'c'] }\n";
  for (int layer = 0; layer < count; ++layer) {
    std::string from = layer > 0 ? fmt::format("l{} = [0]", layer - 1) : "p = [0, 2]";
    if (layer == 0 || draws.below(3) == 0) {
      from += ", q = " + draws.one_of({"[0]", "'-2:1'", "[-1, 3, 4]"});
    }
    const int source = layer == 0 && has_state ? delayable - 1 : draws.below(count);
    if (source < delayable && source != layer - 1) {
      from += fmt::format(", l{} = {}", source,
                          source < layer ? draws.one_of({"[0, 1, 2]", "[0, 2]", "[1]"})
                                         : draws.one_of({"[1]", "[1, 2]", "[3]", "[1, 3, 4]"}));
      has_feedback = has_feedback || source >= hidden;
    }
    const bool is_output = layer >= hidden, is_plain = !has_state || (is_output && has_classes);
    const std::string cell = is_plain ? "dense" : draws.one_of({"dense", "rnn", "gru", "lstm"});
    text += fmt::format("layers.l{} = {{ from = {{ {} }}, cell = '{}', bias = {}", layer, from,
                        cell, draws.below(4) != 0);
    if (!is_output && (cell == "dense" || cell == "rnn")) {
      text += ", activation = " + draws.one_of({"'tanh'", "'linear'", "'gelu'", "'softplus'"});
    }
    text += !is_output        ? fmt::format(", size = {} }}\n", 1 + draws.below(3))
            : has_classes     ? ", size = 2, targets = ['label'] }\n"
            : layer == hidden ? ", size = 2, targets = ['t', 'u'] }\n"
                              : ", size = 1, targets = ['v'] }\n";
  }
  const std::string readout = has_one_prediction ? draws.one_of({"last", "mean"}) : "step";
  if (has_one_prediction) text += fmt::format("model.readout = '{}'\n", readout);
  if (!for_least_squares) text += fmt::format("model.dropout = {}\n", draws.below(2) * 0.2);
  if (has_state && readout != "last") text += fmt::format("model.warmup = {}\n", draws.below(4));
  if (has_feedback && draws.below(3) == 0) text += "train.feedback_mode = 'open'\n";
  return draws.below(2) == 0 ? text + "data.sample_weight = 'w'\n" : text;
}

inline std::vector<double> random_weights(const Network& network, Draws& draws) {
  std::vector<double> weights(network.flat_size());
  for (const Parameter& parameter : network.parameters()) {
    std::generate_n(&weights[parameter.offset], parameter.count(),
                    [&] { return draws.real() / 2; });
  }
  return weights;
}

}  // namespace nnrun
