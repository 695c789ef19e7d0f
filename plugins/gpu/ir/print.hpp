#pragma once

#include "gpu/ir/code.hpp"
#include "gpu/ir/dialect.hpp"

namespace nnrun::gpu {

/// A work-group's shared memory, in words. Every kernel declares it.
inline const Expr pool = Expr::variable("pool", {Scalar::i32, true});

struct KernelCode {
  std::string name;
  int threads = 1;
  int resident = 1;  ///< The work-groups that a compute unit must have registers for
  int64_t shared_bytes = 0;
  std::vector<Expr> parameters;  ///< Variables. Pointers among them are to global memory.
  Code body;
};

/// Throws std::logic_error for a variable out of scope, or an operation that the dialect lacks.
std::string print(const KernelCode& kernel, const Dialect& dialect);

/// Of a part of a kernel. Two parts have the same text if they differ only in which variables they
/// declare.
std::string print(const Code& code, const Dialect& dialect);

}  // namespace nnrun::gpu
