#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>

#include "runtime/device.hpp"

namespace nnrun {

/// Copies whole rows of a table on the host, one after another. Any thread may call it.
using RowSource = std::function<void(std::span<const int32_t> rows, std::byte* out)>;

/// A table of data as a program sees it, wherever its rows lie on the host.
struct HostTable {
  Type type;
  int64_t rows, width;
  RowSource source;

  uint64_t row_bytes() const { return width * nnrun_type_size(static_cast<uint32_t>(type)); }
  uint64_t bytes() const { return rows * row_bytes(); }
  void copy_to(const Memory& memory) const;
};

/// The data that a workspace leaves on the host.
struct StreamedData {
  std::map<std::string, HostTable> tables;
  /// The memory that rows pass through on the device, which routines use in turn.
  std::map<std::string, Memory> staging;

  uint64_t bytes() const;
  /// A table is one allocation, and a device may limit those to a part of its memory.
  bool has_table_too_large_for(const Device& device) const;
};

/// Tables of one type and width, one after another.
HostTable stacked(std::vector<HostTable> tables);

}  // namespace nnrun
