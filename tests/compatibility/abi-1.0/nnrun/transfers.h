/* The extension "transfers": moving bytes to and between devices beside their computing. Without
 * it the host uses `read` and `write`, with the same results. It has no reductions, because the
 * host writes the additions as programs, in their one order.
 *
 * The rules of abi.h hold. A call counts as a call on every device that it names. */
#ifndef NNRUN_TRANSFERS_H
#define NNRUN_TRANSFERS_H

#include "nnrun/abi.h"

#ifdef __cplusplus
extern "C" {
#endif

#define NNRUN_TRANSFERS_NAME "transfers"

/* One end of a move. This struct never grows. */
typedef struct nnrun_place {
  nnrun_device* device; /* null for a device of another process */
  nnrun_memory* memory;
  uint64_t offset; /* in bytes */
  uint64_t rank;   /* of a device of another process: what it gave to `connect` */
} nnrun_place;

/* At least one end is in this process. This struct never grows. */
typedef struct nnrun_move {
  nnrun_place from, to;
  uint64_t bytes; /* may be 0 */
} nnrun_move;

/* What devices need to find each other. The host carries it between processes. */
typedef struct nnrun_invitation {
  unsigned char bytes[256];
} nnrun_invitation;

typedef struct nnrun_transfers {
  uint32_t size;
  uint32_t reserved;

  /* A `write` that needn't queue behind earlier calls: the host has seen the end of all that touch
   * the range. Later calls see the bytes. */
  nnrun_status (*upload)(nnrun_device* device, nnrun_memory* memory, uint64_t offset,
                         const void* source, uint64_t bytes, nnrun_error* error);

  /* Begins these moves, each after all earlier calls on its devices. They may run in any order,
   * beside later calls and later moves. Until a device has been joined, the host leaves alone the
   * ranges on it that are written, and writes none that are read. A range that leaves its memory
   * gives NNRUN_INVALID, and then nothing moves.
   *
   * A move between processes stands in a call in each, with the same size. Those from one device to
   * another have the same order in both, and the same grouping into calls. */
  nnrun_status (*move)(const nnrun_move* moves, uint32_t count, nnrun_error* error);
  /* Later calls on the device take effect after all moves from and to it that have begun. It
   * needn't wait for them. */
  nnrun_status (*join)(nnrun_device* device, nnrun_error* error);

  /* Gives NNRUN_UNSUPPORTED, with the reason, where this process can't reach others. */
  nnrun_status (*invite)(nnrun_invitation* invitation, nnrun_error* error);
  /* Called at most once for a device, and for all `count` devices at the same time, with the same
   * invitation and with ranks from 0. After NNRUN_UNSUPPORTED the device stays usable. */
  nnrun_status (*connect)(nnrun_device* device, const nnrun_invitation* invitation, uint32_t rank,
                          uint32_t count, nnrun_error* error);
} nnrun_transfers;

#ifdef __cplusplus
}
#endif

#endif /* NNRUN_TRANSFERS_H */
