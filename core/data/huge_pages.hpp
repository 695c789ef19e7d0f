#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "base/pages.hpp"

namespace nnrun {

template <typename Element>
void reserve_huge_pages(std::vector<Element>& list, std::size_t capacity) {
  std::vector<Element> larger;
  larger.reserve(capacity);
  prefer_huge_pages(std::as_bytes(std::span(larger.data(), capacity)));
  larger.assign(list.begin(), list.end());
  list = std::move(larger);
}

template <typename Element>
void append_on_huge_pages(std::vector<Element>& list, Element value) {
  // Each move clears new pages, while room that is never written costs nothing.
  constexpr std::size_t long_list = 1 << 16, room_for_it = 1 << 23;
  if (const std::size_t size = list.size(); size == list.capacity())
    reserve_huge_pages(list, std::max(2 * size + 1, size < long_list ? 0 : room_for_it));
  list.push_back(value);
}

template <typename Element>
std::vector<Element> zeros_on_huge_pages(std::size_t size) {
  std::vector<Element> list;
  reserve_huge_pages(list, size);
  list.resize(size);
  return list;
}

}  // namespace nnrun
