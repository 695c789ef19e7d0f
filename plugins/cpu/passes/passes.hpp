#pragma once

#include "cpu/passes/lowering.hpp"

// In the order in which lowering.cpp runs them.
namespace nnrun::cpu {

/// Parses a program with its member loops as sequential ones. A last few members that would leave
/// most threads idle get a loop of their own, which is none. Small loops within a row become
/// sequential too.
void parse_with_members(const nnrun_program& program, Lowering& lowering);

/// Decides, for each innermost independent loop, what runs in row groups, and how threads share the
/// sums across its rows.
void choose_row_groups(Lowering& lowering);

/// Gives the blocks of a long sum with few results to an independent loop.
void split_long_sums(Lowering& lowering);

/// Halves each Cholesky factorization and solve until its triangles fit the L1 cache. What joins
/// the halves is a continued product, so nearly all the work takes that path and its threads.
void block_triangles(Lowering& lowering);

/// Cuts the tree into waves of groups.
void fuse(Lowering& lowering);

/// Finds the row groups that are better off row-major.
void choose_layouts(Lowering& lowering);

/// Where a row group has a sequential loop, and right after it sums with a term for each iteration,
/// this cuts the loop into short strips and lets the sums catch up after each. They then find their
/// terms in cache, and a history that only they read shrinks to one strip.
void strip_mine_loops(Lowering& lowering);

/// Moves each sum across rows up to the last node that writes its terms. Their scratch is then free
/// sooner, and a tile stays in the L1 cache.
void hoist_sums(Lowering& lowering);

}  // namespace nnrun::cpu
