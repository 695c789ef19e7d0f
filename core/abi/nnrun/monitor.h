/* The extension "monitor": what a device can do at this moment. Without it the host takes every
 * listed device for usable, plans with all of `memory_bytes`, and learns of a failure only from a
 * call that returns. No result depends on it.
 *
 * The rules of abi.h hold, except as noted for `poll`. */
#ifndef NNRUN_MONITOR_H
#define NNRUN_MONITOR_H

#include "nnrun/abi.h"

#ifdef __cplusplus
extern "C" {
#endif

#define NNRUN_MONITOR_NAME "monitor"

/* UINT64_MAX stands for a figure that isn't known. This struct never grows. */
typedef struct nnrun_free_memory {
  uint64_t bytes;              /* that other programs and the driver leave to `allocate` */
  uint64_t largest_allocation; /* more in one piece gives NNRUN_OUT_OF_MEMORY */
} nnrun_free_memory;

typedef struct nnrun_monitor {
  uint32_t size;
  uint32_t reserved;

  /* Gives NNRUN_UNSUPPORTED, with the reason, for a listed device that `open` would refuse, and
   * NNRUN_INVALID for an index that isn't below the count. */
  nnrun_status (*check_device)(uint32_t index, nnrun_error* error);
  nnrun_status (*free_memory)(nnrun_device* device, nnrun_free_memory* memory, nnrun_error* error);
  /* Gives NNRUN_FAILED once work under way is known never to end, as when a connection has broken.
   * It doesn't wait, and may overlap any call on the device but `connect` and `close`. */
  nnrun_status (*poll)(nnrun_device* device, nnrun_error* error);
} nnrun_monitor;

#ifdef __cplusplus
}
#endif

#endif /* NNRUN_MONITOR_H */
