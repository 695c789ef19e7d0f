#include "gpu/codegen/rows/memory.hpp"

#include <algorithm>

namespace nnrun::gpu {
namespace {

/// With three in turn, one barrier for each use keeps readers and writers apart.
constexpr int staging_areas = 3;
constexpr int64_t alignment = 32;

int64_t padded_bytes(uint32_t type, int64_t count) {
  return sdk::divide_up(count * static_cast<int64_t>(nnrun_type_size(type)), alignment) * alignment;
}

}  // namespace

RowMemory::RowMemory(const sdk::Plan& plan, const Target& target, int threads,
                     const std::set<int>& read_back, int64_t cache_bytes)
    : plan_(plan),
      shared_bytes_(target.shared_bytes),
      threads_(threads),
      read_back_(read_back),
      cache_bytes_(cache_bytes) {
  std::multimap<int64_t, int> by_size;
  for (const int buffer : read_back) {
    if (static_cast<size_t>(buffer) >= plan.buffers.size() || !plan.is_private[buffer]) continue;
    by_size.emplace(padded_bytes(plan.buffers[buffer].type, plan.buffers[buffer].own_count),
                    buffer);
  }
  // Little enough that many rows fit on a compute unit at once.
  int64_t room = shared_bytes_ / 4;
  for (const auto& [bytes, buffer] : by_size) {
    if (bytes > room) break;
    room -= bytes;
    shared_[buffer] = {plan.buffers[buffer].type, plan.buffers[buffer].own_count};
  }
}

RowMemory::Home RowMemory::home(int buffer) const {
  if (shared_.contains(buffer)) return Home::shared;
  return plan_.is_private[buffer] && !read_back_.contains(buffer) ? Home::registers : Home::global;
}

Operand RowMemory::placed(const Operand& operand) const {
  return home(operand.buffer) == Home::shared ? plan_.buffers[operand.buffer].within_copy(operand)
                                              : operand;
}

int64_t RowMemory::staging_capacity(uint32_t type) const {
  return shared_bytes_ / 16 / alignment * alignment / static_cast<int64_t>(nnrun_type_size(type));
}

int RowMemory::next_staging_area(uint32_t type, int64_t count, int in_use) {
  const int first = static_cast<int>(plan_.buffers.size() + size_t{type} * staging_areas);
  int area = first + turn_++ % staging_areas;
  if (area == in_use) area = first + turn_++ % staging_areas;
  SharedBuffer& buffer = shared_.try_emplace(area, SharedBuffer{type, 0}).first->second;
  buffer.count = std::max(buffer.count, count);
  return area;
}

std::optional<int> RowMemory::take_cache(uint32_t type, int64_t count) {
  if (padded_bytes(type, count) > cache_bytes_) return std::nullopt;
  cache_bytes_ -= padded_bytes(type, count);
  const int cache =
      static_cast<int>(plan_.buffers.size()) + NNRUN_TYPE_COUNT * staging_areas + caches_++;
  shared_[cache] = {type, count};
  return cache;
}

Code RowMemory::before_read(int buffer) {
  note_use(buffer);
  Code barrier = unsettled_writes_.contains(buffer) ? settle() : Code();
  unsettled_reads_.insert(buffer);
  return barrier;
}

Code RowMemory::before_write(int buffer) {
  const bool hazard = unsettled_writes_.contains(buffer) || unsettled_reads_.contains(buffer);
  Code barrier = hazard ? settle() : Code();
  unsettled_writes_.insert(buffer);
  return barrier;
}

Code RowMemory::settle() {
  Code code;
  if (!unsettled_reads_.empty() || !unsettled_writes_.empty())
    code.run(Op::full_barrier, {threads_});
  unsettled_reads_.clear();
  unsettled_writes_.clear();
  return code;
}

Code RowMemory::bind_shared(int64_t& shared_bytes) const {
  Code code;
  shared_bytes = 0;
  for (const auto& [index, buffer] : shared_) {
    code.bind(pointer_to(index, buffer.type), shared_memory(scalar_of(buffer.type), shared_bytes));
    shared_bytes += padded_bytes(buffer.type, buffer.count);
  }
  return code;
}

}  // namespace nnrun::gpu
