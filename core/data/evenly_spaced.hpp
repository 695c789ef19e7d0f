#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace nnrun {

/// At most `most` of `all`, each from the middle of its share.
template <typename T>
std::vector<T> evenly_spaced(std::vector<T> all, std::size_t most) {
  if (all.size() <= most) return all;
  std::vector<T> some;
  some.reserve(most);
  for (std::size_t index = 0; index < most; ++index)
    some.push_back(std::move(all[(2 * index + 1) * all.size() / (2 * most)]));
  return some;
}

}  // namespace nnrun
