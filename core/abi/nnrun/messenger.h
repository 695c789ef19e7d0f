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

/* This struct never grows. */
typedef struct nnrun_note {
  uint64_t is_new; /* 0 or 1 */
  unsigned char bytes[56];
} nnrun_note;

/* Calls may come from any thread. Only `abort` and `swap_notes` overlap with another. */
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

  /* Optional. Signs of life, apart from the messages; it waits for nothing. It sends `own` to each
   * process that has taken the one before. `notes` has one for each process, and gets the latest
   * that have come since the last call; `is_new` is 0 in the others. */
  nnrun_status (*swap_notes)(const nnrun_note* own, nnrun_note* notes, nnrun_error* error);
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
