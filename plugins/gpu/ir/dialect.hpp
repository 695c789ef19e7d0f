#pragma once

#include <map>
#include <string>
#include <string_view>

#include "gpu/ir/expr.hpp"

namespace nnrun::gpu {

/// How tightly a spelling holds together, the loosest first.
enum class Binding { conditional, logical, relational, additive, multiplicative, unary, primary };

/// In `pattern`, $0 to $9 are the operands, and @0 to @9 the same in the parentheses that they need
/// there. $T is the type, $P the first operand's precision, and $S the address space.
struct Spelling {
  std::string_view pattern;
  Binding binding = Binding::primary;
  Binding around_operands = binding;  ///< They need parentheses unless they hold tighter.
};

/// A kernel language. The printer knows C, and finds all else here.
struct Dialect {
  std::string_view prelude;  ///< A file in prelude/, with the functions that the spellings call
  std::string_view file_extension;
  std::string_view global, shared;  ///< What marks a pointer into that memory
  std::string_view kernel;          ///< Of its threads, and the work-groups for one compute unit
  std::string_view pool;            ///< Declares the shared memory, of so many words
  std::map<Op, Spelling> spellings;
};

const Dialect& opencl_dialect();
const Dialect& cuda_dialect();

/// The text of a file in prelude/, or of "nnrun/math...h", with the files that it includes.
std::string embedded_file(std::string_view name);

}  // namespace nnrun::gpu
