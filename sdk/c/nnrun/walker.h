/* Runs a program's loops for you, and hands each instruction to a kernel of yours.
 *
 * Independent loops run in lockstep: a kernel gets all the rows of a batch in one call. */
#ifndef NNRUN_WALKER_H
#define NNRUN_WALKER_H

#include "nnrun/abi.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The one loop axis that a kernel sees. */
enum { NNRUN_AXIS_ROW = NNRUN_AXIS_LOOP };

/* Carries out `task`, which is never a loop, `task->count` times along NNRUN_AXIS_ROW. These rows
 * are independent, and count, m and n are at least 1. All other loops are folded into the offsets,
 * and a sum across a loop has become a plain sum along k. */
typedef nnrun_status (*nnrun_kernel)(void* context, const nnrun_instruction* task,
                                     nnrun_error* error);

/* The bytes that the walker needs behind a buffer. Lockstep takes a copy of a local one for each
 * row. UINT64_MAX stands for any size that overflows. */
uint64_t nnrun_walk_bytes(const nnrun_program* program, size_t buffer);

/* Does the work of the ABI's `run`, and stops at the first kernel that fails. Kernels run with the
 * thread's floating-point settings at their defaults. It allocates nothing. */
nnrun_status nnrun_walk(const nnrun_program* program, uint64_t first, uint64_t end,
                        nnrun_kernel kernel, void* context, nnrun_error* error);

/* The element that an operand of a task has at a point. */
static inline int64_t nnrun_element(const nnrun_operand* operand, int64_t row, int64_t m, int64_t n,
                                    int64_t k) {
  return operand->offset + row * operand->stride[NNRUN_AXIS_ROW] +
         m * operand->stride[NNRUN_AXIS_M] + n * operand->stride[NNRUN_AXIS_N] +
         k * operand->stride[NNRUN_AXIS_K];
}

#ifdef __cplusplus
}
#endif

#endif /* NNRUN_WALKER_H */
