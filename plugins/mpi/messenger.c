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

/* Held during each MPI call that `abort` or `swap_notes` could overlap. */
static pthread_mutex_t in_mpi = PTHREAD_MUTEX_INITIALIZER;

enum { message_tag, note_tag };

/* The latest note to each process, and whether that has taken it. */
static nnrun_note* notes_sent;
static MPI_Request* notes_under_way;
static int own_process, process_count;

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
  notes_sent = (nnrun_note*)calloc((size_t)size, sizeof(nnrun_note));
  notes_under_way = (MPI_Request*)calloc((size_t)size, sizeof(MPI_Request));
  if (notes_sent == NULL || notes_under_way == NULL) {
    return nnrun_fail(error, NNRUN_OUT_OF_MEMORY, "out of memory");
  }
  for (int peer = 0; peer < size; ++peer) notes_under_way[peer] = MPI_REQUEST_NULL;
  own_process = rank;
  process_count = size;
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
      const int peer = (int)it->peer;
      result = sends ? MPI_Isend(data, bytes, MPI_BYTE, peer, message_tag, MPI_COMM_WORLD, request)
                     : MPI_Irecv(data, bytes, MPI_BYTE, peer, message_tag, MPI_COMM_WORLD, request);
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

/* Drops them if `notes` is null. */
static int take_notes(nnrun_note* notes) {
  for (;;) {
    int has_come = 0;
    MPI_Status status;
    int result = MPI_Iprobe(MPI_ANY_SOURCE, note_tag, MPI_COMM_WORLD, &has_come, &status);
    if (result != MPI_SUCCESS || !has_come) return result;
    nnrun_note note;
    result = MPI_Recv(&note, sizeof note, MPI_BYTE, status.MPI_SOURCE, note_tag, MPI_COMM_WORLD,
                      MPI_STATUS_IGNORE);
    if (result != MPI_SUCCESS) return result;
    note.is_new = 1;
    if (notes != NULL) notes[status.MPI_SOURCE] = note;
  }
}

static nnrun_status swap_notes(const nnrun_note* own, nnrun_note* notes, nnrun_error* error) {
  int result = MPI_SUCCESS;
  pthread_mutex_lock(&in_mpi);
  for (int peer = 0; peer < process_count && result == MPI_SUCCESS; ++peer) {
    notes[peer].is_new = 0;
    int is_taken = 0;
    result = MPI_Test(&notes_under_way[peer], &is_taken, MPI_STATUS_IGNORE);
    if (result != MPI_SUCCESS || !is_taken || peer == own_process) continue;
    notes_sent[peer] = *own;
    /* Synchronous, so that notes don't pile up at a process that is stopped. */
    result = MPI_Issend(&notes_sent[peer], sizeof *own, MPI_BYTE, peer, note_tag, MPI_COMM_WORLD,
                        &notes_under_way[peer]);
  }
  if (result == MPI_SUCCESS) result = take_notes(notes);
  pthread_mutex_unlock(&in_mpi);
  return status_of(result, "sending a sign of life", error);
}

/* Takes notes until these requests are done. */
static int take_notes_during(int count, MPI_Request* all) {
  for (;;) {
    int is_done = 0, result = take_notes(NULL);
    if (result == MPI_SUCCESS) result = MPI_Testall(count, all, &is_done, MPI_STATUSES_IGNORE);
    if (result != MPI_SUCCESS || is_done) return result;
    sched_yield();
  }
}

/* MPI ends only with nothing under way: all notes are taken once all processes' own are. */
static nnrun_status finish(nnrun_error* error) {
  MPI_Request barrier = MPI_REQUEST_NULL;
  int result = take_notes_during(process_count, notes_under_way);
  if (result == MPI_SUCCESS) result = MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
  if (result == MPI_SUCCESS) result = take_notes_during(1, &barrier);
  if (result == MPI_SUCCESS) result = MPI_Finalize();
  return status_of(result, "ending", error);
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
                                        .abort = abort_all,
                                        .swap_notes = swap_notes};
  return &table;
}
