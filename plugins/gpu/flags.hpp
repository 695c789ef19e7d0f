#pragma once

#include <cstdint>

// The flags that passes give to nodes, beside the ABI's.
namespace nnrun::gpu {

/// Of a sum that only adds the results of another's blocks. Its chains start at -0, since +0 would
/// change a result of -0.
inline constexpr uint32_t joins_split_k = 1U << 31;
/// Of a sum that was lifted out of its loop, so that k counts rows.
inline constexpr uint32_t is_over_rows = 1U << 30;
/// Of a loop that runs as a scan kernel.
inline constexpr uint32_t is_scan = 1U << 29;
/// Of the nodes of a row tile kernel.
inline constexpr uint32_t is_in_row_tile = 1U << 27;
/// Within such a kernel: of a GEMM whose weights stream, and of a copy whose m is no row.
inline constexpr uint32_t is_streamed = 1U << 26;
inline constexpr uint32_t is_for_all_rows = 1U << 25;
/// Of a node that is a group of its own, such as a recurrence's sum that is launched at each step.
/// An epilogue would make that wait for the others.
inline constexpr uint32_t is_launched = 1U << 28;

}  // namespace nnrun::gpu
