#include "cpu/runtime/prefetch.hpp"

#include <algorithm>

namespace nnrun::cpu {
namespace {

constexpr int64_t line_bytes = 64;

#ifdef __x86_64__
// Processors without the instruction pass over it.
[[gnu::target("prfchw")]]
#endif
void claim(const std::byte* first, int64_t bytes) {
  for (int64_t at = 0; at < bytes; at += line_bytes) {
    __builtin_prefetch(first + at, 1);
    asm("");  // GCC would take the function for one without effects.
  }
}

}  // namespace

WritePrefetch::WritePrefetch(const View& view, int64_t lanes)
    : first_(view),
      stride_(view.tile.row * view.element_bytes),
      bytes_(lanes * view.element_bytes) {}

void WritePrefetch::operator()(const Frame& frame, int64_t rows) const {
  const std::byte* const first = first_(frame);
  for (int64_t row = 0; row < rows; ++row) claim(first + row * stride_, bytes_);
}

void Prefetch::add(const View& view, int64_t count, bool for_writing) {
  constexpr int64_t most_bytes = 16 << 10;
  const Run run{Address(view), count * view.element_bytes, for_writing};
  if (view.in_arena || run.bytes > most_bytes || std::ranges::count(runs_, run) > 0) return;
  runs_.push_back(run);
}

void Prefetch::operator()(const Frame& frame) const {
  for (const Run& run : runs_) {
    const std::byte* const first = run.first(frame);
    if (run.for_writing) {
      claim(first, run.bytes);
    } else {
      for (int64_t at = 0; at < run.bytes; at += line_bytes) __builtin_prefetch(first + at);
    }
  }
}

}  // namespace nnrun::cpu
