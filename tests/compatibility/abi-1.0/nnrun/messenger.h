/* The contract between nnrun and the library that moves bytes between its processes. The library
 * is named mpi.so, lies in a plugin folder, and is loaded only under a launcher such as mpirun. */
#ifndef NNRUN_MESSENGER_H
#define NNRUN_MESSENGER_H

#include "nnrun/abi.h"

#ifdef __cplusplus
extern "C" {
#endif

/* This struct never grows. */
typedef struct nnrun_message {
  uint64_t peer; /* another process */
  void* data;
  uint64_t bytes; /* may be 0 */
} nnrun_message;

/* Calls may come from any thread. Only `abort` overlaps with another. */
typedef struct nnrun_messenger {
  uint32_t size;
  uint32_t reserved;

  /* The first call. It gives this process's number, from 0, and how many there are. */
  nnrun_status (*start)(uint32_t* process, uint32_t* count, nnrun_error* error);
  /* Returns once all these are done. Messages from one process to another keep their order, and
   * both sides give the same size. */
  nnrun_status (*exchange)(const nnrun_message* sends, uint32_t send_count,
                           const nnrun_message* receives, uint32_t receive_count,
                           nnrun_error* error);
  /* The last call, in every process. */
  nnrun_status (*finish)(nnrun_error* error);
  /* Ends every process, with this exit status. */
  void (*abort)(int32_t status);
} nnrun_messenger;

#define NNRUN_MESSENGER_ENTRY_NAME "nnrun_messenger_entry"
#if defined(__GNUC__)
__attribute__((visibility("default")))
#endif
const nnrun_messenger*
nnrun_messenger_entry(void);

#ifdef __cplusplus
}
#endif

#endif /* NNRUN_MESSENGER_H */
