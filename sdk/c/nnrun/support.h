/* Chores that every plugin has. */
#ifndef NNRUN_SUPPORT_H
#define NNRUN_SUPPORT_H

#include "nnrun/abi.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Writes a message as printf would, and returns `status`. */
#ifdef __GNUC__
__attribute__((format(printf, 3, 4)))
#endif
nnrun_status
nnrun_fail(nnrun_error* error, nnrun_status status, const char* format, ...);

/* Checks the range of a `read` or `write` against the size of its memory. */
nnrun_status nnrun_check_range(uint64_t offset, uint64_t bytes, uint64_t size, nnrun_error* error);

/* Gives NNRUN_UNSUPPORTED for a program that needs more than `plugin` declares, or has a flag or
 * type that this SDK doesn't know. */
nnrun_status nnrun_check_program(const nnrun_program* program, const nnrun_plugin* plugin,
                                 nnrun_error* error);

/* A copy, labels included, in one block for `free`. Null if there is no memory for it. */
nnrun_program* nnrun_copy_program(const nnrun_program* program);

#ifdef __cplusplus
}
#endif

#endif /* NNRUN_SUPPORT_H */
