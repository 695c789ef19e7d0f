/* Moves bytes between processes with MPI. It uses no reduction: those pick their own order. */
#include "nnrun/messenger.h"

#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>

#include "nnrun/support.h"

/* MPI counts in int. */
static const uint64_t longest_piece = UINT64_C(1) << 30;

/* Held during each MPI call that `abort` could overlap. */
static pthread_mutex_t in_mpi = PTHREAD_MUTEX_INITIALIZER;

static nnrun_status status_of(int result, const char* doing, nnrun_error* error) {
  if (result == MPI_SUCCESS) return NNRUN_OK;
  char meaning[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  MPI_Error_string(result, meaning, &length);
  return nnrun_fail(error, NNRUN_FAILED, "%s while %s", meaning, doing);
}

static nnrun_status start(uint32_t* process, uint32_t* count, nnrun_error* error) {
  int threading = 0, rank = 0, size = 0;
  int result = MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &threading);
  if (result == MPI_SUCCESS) result = MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  if (result == MPI_SUCCESS) result = MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (result == MPI_SUCCESS) result = MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (result != MPI_SUCCESS) return status_of(result, "starting", error);
  if (threading < MPI_THREAD_SERIALIZED) {
    return nnrun_fail(error, NNRUN_UNSUPPORTED, "the library was built without threads");
  }
  *process = (uint32_t)rank;
  *count = (uint32_t)size;
  return NNRUN_OK;
}

static size_t count_pieces(const nnrun_message* messages, uint32_t count) {
  size_t pieces = 0;
  for (uint32_t index = 0; index < count; ++index) {
    pieces += (messages[index].bytes + longest_piece - 1) / longest_piece;
  }
  return pieces;
}

typedef struct requests {
  MPI_Request* all;
  int count;
} requests;

static int post(const nnrun_message* messages, uint32_t count, int sends, requests* posted) {
  int result = MPI_SUCCESS;
  pthread_mutex_lock(&in_mpi);
  for (const nnrun_message* it = messages; it != messages + count; ++it) {
    for (uint64_t done = 0; done < it->bytes && result == MPI_SUCCESS; done += longest_piece) {
      char* data = (char*)it->data + done;
      const int bytes = (int)(it->bytes - done < longest_piece ? it->bytes - done : longest_piece);
      MPI_Request* request = &posted->all[posted->count++];
      result = sends ? MPI_Isend(data, bytes, MPI_BYTE, (int)it->peer, 0, MPI_COMM_WORLD, request)
                     : MPI_Irecv(data, bytes, MPI_BYTE, (int)it->peer, 0, MPI_COMM_WORLD, request);
    }
  }
  pthread_mutex_unlock(&in_mpi);
  return result;
}

static double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* MPI's own waiting spins, and so takes a core from a process that still has work. */
static int wait_for(const requests* posted) {
  const double spinning = 50e-6, yielding = 0.5, began = seconds_now();
  const struct timespec nap = {.tv_nsec = 100000};
  for (;;) {
    int is_done = 0;
    pthread_mutex_lock(&in_mpi);
    const int result = MPI_Testall(posted->count, posted->all, &is_done, MPI_STATUSES_IGNORE);
    pthread_mutex_unlock(&in_mpi);
    if (result != MPI_SUCCESS || is_done) return result;
    const double waited = seconds_now() - began;
    if (waited > yielding) {
      nanosleep(&nap, NULL);
    } else if (waited > spinning) {
      sched_yield();
    }
  }
}

static nnrun_status exchange(const nnrun_message* sends, uint32_t send_count,
                             const nnrun_message* receives, uint32_t receive_count,
                             nnrun_error* error) {
  const size_t pieces = count_pieces(sends, send_count) + count_pieces(receives, receive_count);
  if (pieces == 0) return NNRUN_OK;
  requests posted = {.all = (MPI_Request*)calloc(pieces, sizeof(MPI_Request))};
  if (posted.all == NULL) return nnrun_fail(error, NNRUN_OUT_OF_MEMORY, "out of memory");
  int result = post(receives, receive_count, 0, &posted);
  if (result == MPI_SUCCESS) result = post(sends, send_count, 1, &posted);
  if (result == MPI_SUCCESS) result = wait_for(&posted);
  free((void*)posted.all);
  return status_of(result, "exchanging bytes", error);
}

static nnrun_status finish(nnrun_error* error) {
  return status_of(MPI_Finalize(), "ending", error);
}

static void abort_all(int32_t status) {
  pthread_mutex_lock(&in_mpi);
  MPI_Abort(MPI_COMM_WORLD, status);
}

const nnrun_messenger* nnrun_messenger_entry(void) {
  static const nnrun_messenger table = {.size = sizeof(nnrun_messenger),
                                        .start = start,
                                        .exchange = exchange,
                                        .finish = finish,
                                        .abort = abort_all};
  return &table;
}
