/* For LD_PRELOAD. It counts the calls that change a file or folder whose path has DISK_PATH in it,
 * and lists them on standard error. At call number DISK_FAILS_AT a write gets halfway. Then, as
 * DISK_FAULT says, the process is killed ("kill") or the disk is full from there on ("full"). */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

static long calls = 0;

/* Whether this call fails. */
static int fails(const char* call, const char* path) {
  const char* watched = getenv("DISK_PATH");
  const char* first = getenv("DISK_FAILS_AT");
  if (watched == NULL || first == NULL || strstr(path, watched) == NULL) return 0;
  fprintf(stderr, "disk: %s %s\n", call, path);
  return ++calls >= strtol(first, NULL, 10);
}

static int fails_on_descriptor(const char* call, int descriptor) {
  char link[32];
  char path[PATH_MAX] = "";
  if (descriptor <= STDERR_FILENO) return 0;
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  return readlink(link, path, sizeof path - 1) > 0 && fails(call, path);
}

static int kills(void) {
  const char* fault = getenv("DISK_FAULT");
  return fault != NULL && strcmp(fault, "kill") == 0;
}

static int fail(void) {
  if (kills()) raise(SIGKILL);
  errno = ENOSPC;
  return -1;
}

/* The C library's declarations name the parameters with reserved words. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

EXPORTED ssize_t write(int descriptor, const void* bytes, size_t count) {
  if (!fails_on_descriptor("write", descriptor))
    return syscall(SYS_write, descriptor, bytes, count);
  syscall(SYS_write, descriptor, bytes, count / 2);
  return fail();
}

/* Nothing reaches the real disk, which keeps the tests quick. A kill here would be no new case. */
EXPORTED int fsync(int descriptor) {
  return !kills() && fails_on_descriptor("fsync", descriptor) ? fail() : 0;
}

EXPORTED int rename(const char* from, const char* to) {
  return fails("rename", from) ? fail() : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

/* Deleting needs no room. */
EXPORTED int unlink(const char* path) {
  if (kills() && access(path, F_OK) == 0 && fails("unlink", path)) return fail();
  return unlinkat(AT_FDCWD, path, 0);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
