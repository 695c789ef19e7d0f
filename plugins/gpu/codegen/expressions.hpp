#pragma once

#include <array>
#include <string>
#include <vector>

#include "sdk/tree.hpp"

// Kernel text for values. In it, buffer 7 is the pointer b7, and the axes are the variables m, n, k
// and i0, i1... for the loops.
namespace nnrun::gpu {

using sdk::Node;
using sdk::Operand;

/// What stands for m, n and k.
struct Point {
  std::string m = "m";
  std::string n = "n";
  std::string k = "k";
};

std::string type_name(uint32_t type);
std::string axis_name(int axis);
/// Bit-exact, whatever the value.
std::string literal(uint32_t type, double value);

std::string element_number(const Operand& operand, const Point& point = {});
/// The operand's element in its buffer, as an lvalue.
std::string element(const Operand& operand, const Point& point = {});

/// What the folds of a sum add to the number of its a or b at a term.
std::string jumps_before(const Node& sum, int input, const std::string& k = "k");
/// The element of a sum's a or b.
std::string term_element(const Node& sum, int input, const Point& point = {});

/// Declares a buffer that lies `offset` bytes into shared memory.
std::string shared_pointer(int buffer, uint32_t type, int64_t offset);

/// The result of a node that is no sum, given the values of those inputs that are no terms.
std::string result_of(const Node& node, const std::array<std::string, 3>& inputs,
                      const Point& point = {});

/// Declares the variables of `axes`, fastest first, from the variable `point`, which it uses up.
std::string locate(const std::vector<int>& axes, const sdk::Extents& extents);
/// The axes whose extent isn't 1, in the order n, m, and the loops from the inside out.
std::vector<int> moving_axes(const sdk::Extents& extents);

/// `code` with the loop's variable `ahead` iterations on, or at the last one.
std::string further_on(const Node& loop, int ahead, const std::string& code);

/// A line of a matrix in shared memory: whole quads, and an odd number of them, so that
/// neighbouring lines start in different banks.
inline int64_t padded_line(int64_t count) {
  return count == 1 ? 1 : (sdk::divide_up(count, 4) | 1) * 4;
}

/// How many elements along `axis`, from any multiple of that, are one aligned load: 4, 2 or 1.
int aligned_run(const Operand& operand, int axis);
/// Likewise of a sum's a or b, within its blocks and folds.
int aligned_run(const Node& sum, int input, int axis);
inline bool loads_in_quads(const Operand& it, int axis) { return aligned_run(it, axis) == 4; }

}  // namespace nnrun::gpu
