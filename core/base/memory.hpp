#pragma once

#include <cstddef>
#include <filesystem>

namespace nnrun {

/// The bytes that this process can still take: the least that the machine, its control groups and
/// its own limits leave. `root` holds the folders proc and sys.
std::size_t memory_left(const std::filesystem::path& root = "/");

/// The bytes that this process has asked for, whether or not it has touched them yet.
std::size_t memory_reserved();

/// Refuses data that needs `bytes` more than it has, before the system kills the process for it.
void require_memory(std::size_t bytes);

}  // namespace nnrun
