#pragma once

#include <cstddef>
#include <vector>

namespace nnrun {

/// The periods, of at most `longest` steps, with which some series repeat: up to two, the clearest
/// first. NaN marks a hole. Each series counts alike, whatever its scale.
std::vector<std::size_t> find_seasons(std::vector<std::vector<double>> series, std::size_t longest);

}  // namespace nnrun
