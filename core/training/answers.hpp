#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/sequence.hpp"
#include "network/network.hpp"

namespace nnrun {

/// Which of `rows` the network answers: those of its sequences after the warm-up and from step
/// `from_step` on, or the last of each. Without sequences, all.
std::vector<bool> answered_rows(const Network& network, size_t rows,
                                std::span<const Sequence> sequences, int64_t from_step = 1);

bool are_finite(std::span<const double> values);

/// "step 12 of sequence 3" for a network that takes sequences: the first answer that isn't finite.
std::optional<std::string> find_blow_up(const Network& network, std::span<const Sequence> sequences,
                                        std::span<const double> outputs);

}  // namespace nnrun
