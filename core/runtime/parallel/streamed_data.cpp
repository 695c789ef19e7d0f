#include "runtime/parallel/streamed_data.hpp"

#include <algorithm>
#include <numeric>

namespace nnrun {

void HostTable::copy_to(const Memory& memory) const {
  constexpr uint64_t piece_bytes = 8 << 20;
  if (bytes() == 0) return;
  const auto piece = static_cast<int64_t>(piece_bytes / row_bytes() + 1);
  std::vector<int32_t> indices;
  std::vector<std::byte> values;
  for (int64_t first = 0; first < rows; first += piece) {
    indices.resize(std::min(piece, rows - first));
    std::iota(indices.begin(), indices.end(), static_cast<int32_t>(first));
    values.resize(indices.size() * row_bytes());
    source(indices, values.data());
    memory.write_bytes(values, first * row_bytes());
  }
}

uint64_t StreamedData::bytes() const {
  uint64_t all = 0;
  for (const auto& [name, table] : tables) all += table.bytes();
  return all;
}

bool StreamedData::has_table_too_large_for(const Device& device) const {
  const uint64_t largest = device.free_memory().largest_allocation;
  return std::ranges::any_of(tables, [&](const auto& it) { return it.second.bytes() > largest; });
}

HostTable stacked(std::vector<HostTable> tables) {
  HostTable all = tables.front();
  std::vector<int64_t> starts{0};
  for (const HostTable& table : tables) starts.push_back(starts.back() + table.rows);
  all.rows = starts.back();
  all.source = [tables = std::move(tables), starts](std::span<const int32_t> rows, std::byte* out) {
    std::vector<int32_t> own;
    while (!rows.empty()) {
      const size_t table = std::ranges::upper_bound(starts, rows.front()) - starts.begin() - 1;
      own.clear();
      for (const int32_t row : rows) {
        if (row < starts[table] || row >= starts[table + 1]) break;
        own.push_back(static_cast<int32_t>(row - starts[table]));
      }
      tables[table].source(own, out);
      out += own.size() * tables[table].row_bytes();
      rows = rows.subspan(own.size());
    }
  };
  return all;
}

}  // namespace nnrun
