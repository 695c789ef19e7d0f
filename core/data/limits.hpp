#pragma once

#include <cstddef>
#include <cstdint>

namespace nnrun {

/// Devices number rows with i32.
inline constexpr std::size_t most_rows = INT32_MAX;
inline constexpr std::size_t most_columns = 1 << 22;
inline constexpr std::size_t most_variables = 10'000;

}  // namespace nnrun
