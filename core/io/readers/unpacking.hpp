#pragma once

#include <cstddef>
#include <functional>
#include <string>

namespace nnrun {

/// Writes the next `size` bytes to `out`, or fewer at the end, and returns how many.
using ByteSource = std::function<std::size_t(char* out, std::size_t size)>;

inline constexpr std::size_t greatest_deflate_ratio = 1032;

ByteSource bytes_of(std::string bytes);

/// Refuses data that unpacks to far more than real data does.
void check_expansion(const std::string& name, std::size_t packed, std::size_t unpacked);

/// The content of gzip or zlib streams that follow each other, with their checksums checked.
ByteSource inflated(ByteSource packed, std::string name);

}  // namespace nnrun
