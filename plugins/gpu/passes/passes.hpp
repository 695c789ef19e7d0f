#pragma once

#include <map>
#include <optional>

#include "gpu/codegen/fragment.hpp"
#include "gpu/flags.hpp"
#include "gpu/schedule/row_tiling.hpp"

// The passes, in the order in which lower.cpp runs them. None can change a result.
namespace nnrun::gpu {

/// Fragments that share a kernel, each with its own run of work-groups.
struct Launch {
  std::vector<Fragment> fragments;
  std::set<int> buffers;
  std::vector<int> loops;
  bool is_closed = false;
};

/// Where a buffer starts.
struct Address {
  int memory = 0;
  uint64_t offset = 0;

  bool operator==(const Address&) const = default;
};

/// A program on its way to kernels. Each part is made from those above it.
struct Lowering {
  const nnrun_program* program;
  Target target;
  sdk::Tree tree;
  /// Of members that left the tree, and whose one loop is a launch for each step.
  std::optional<sdk::Plan> members;
  std::optional<sdk::Plan> plan;
  std::map<int, RowTiling> row_tilings;  ///< By the place of their first nodes in the program
  std::vector<Launch> launches;
  std::vector<Address> addresses;  ///< Of each buffer
  Module module;
};

/// Cuts time loops down to their recurrences, and chooses how each of those runs.
void distribute_loops(Lowering& lowering);
/// Plans those members of an ensemble that should each take a whole step in one work-group.
void fuse_members(Lowering& lowering);
/// Aligns the lines of products' factors: a row's values in place, and weights in a copy.
void pad_lines(Lowering& lowering);
/// Finds the loops over rows that are fastest as one kernel over tiles of rows.
void tile_rows(Lowering& lowering);
/// Whether a row tile can take a loop's nodes, up to its sums across rows.
bool suits_row_tile(const sdk::Node& loop, const std::vector<sdk::Buffer>& buffers);
/// Makes one product of those that continue each other's chains.
void join_products(Lowering& lowering);
/// Leaves out the part of a fill that is overwritten at once.
void trim_fills(Lowering& lowering);
/// Gives maps the shape of the product whose results they take.
void match_shapes(Lowering& lowering);
/// Makes the plan of what is left: groups of nodes, in waves.
void fuse(Lowering& lowering);
/// Gives groups the buffers that their kernels work in.
void add_scratch(Lowering& lowering);
/// Moves each GEMM that a library will take into a wave in front of its epilogue.
void separate_library_gemms(Lowering& lowering);
/// Splits the sums that gain more by it than another launch costs.
void split_long_sums(Lowering& lowering);
/// Puts the fused members in front of the plan.
void join_members(Lowering& lowering);

/// Writes each group as a fragment, and bundles a wave's fragments into launches.
void schedule_launches(Lowering& lowering);
/// Joins the fragments of a launch that differ only in their operands.
void merge_twins(Lowering& lowering);
std::string list_launches(const Lowering& lowering);

/// Finds room for the local buffers.
void place_buffers(Lowering& lowering);
std::string list_memory(const Lowering& lowering);

/// Writes each launch as a kernel, and divides the kernels among source files.
void emit_kernels(Lowering& lowering);
std::string list_kernels(const Lowering& lowering);

}  // namespace nnrun::gpu
