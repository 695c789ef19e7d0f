/* The reference backend, posing as a GPU. It adds a line to the file mock.log when it is loaded and
 * when it is opened, and the variable MOCK_GPU gives it a shortcoming. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nnrun/monitor.h"

static const nnrun_plugin* real;

static int is(const char* shortcoming) {
  const char* given = getenv("MOCK_GPU");
  return given != NULL && strcmp(given, shortcoming) == 0;
}

static void log_line(const char* line) {
  FILE* file = fopen("mock.log", "a");
  if (file == NULL) abort();
  fputs(line, file);
  fclose(file);
}

static nnrun_status count_two(uint32_t* count, nnrun_error* error) {
  (void)error;
  if (is("crashing")) abort();
  *count = is("absent") ? 0 : 2;
  return NNRUN_OK;
}

static nnrun_status describe(uint32_t index, nnrun_device_info* info, nnrun_error* error) {
  const nnrun_status status = real->describe(index / 2, info, error);
  snprintf(info->name, sizeof info->name, "a mock GPU");
  info->kind = is("a_cpu") ? NNRUN_DEVICE_CPU : NNRUN_DEVICE_GPU;
  if (is("small")) info->memory_bytes = 100;
  if (is("no_f32")) info->types &= ~NNRUN_BIT(NNRUN_F32);
  if (is("inexact")) snprintf(info->inexact[NNRUN_F32], sizeof info->inexact[0], "no subnormals");
  return status;
}

static nnrun_status open_device(uint32_t index, const nnrun_device_options* options,
                                nnrun_device** device, nnrun_error* error) {
  log_line("opened\n");
  if (!is("busy")) return real->open(index / 2, options, device, error);
  snprintf(error->message, sizeof error->message, "the device is busy");
  return NNRUN_FAILED;
}

static nnrun_status check_device(uint32_t index, nnrun_error* error) {
  if (index == 0) return NNRUN_OK;
  snprintf(error->message, sizeof error->message, "it is too old");
  return NNRUN_UNSUPPORTED;
}

static nnrun_status free_memory(nnrun_device* device, nnrun_free_memory* memory,
                                nnrun_error* error) {
  (void)device, (void)error;
  memory->bytes = 400000;
  memory->largest_allocation = UINT64_MAX;
  return NNRUN_OK;
}

static nnrun_status poll_device(nnrun_device* device, nnrun_error* error) {
  (void)device, (void)error;
  return NNRUN_OK;
}

/* Other programs hold nearly all of the first device's memory, and the second can't be used. */
static const void* crowded_extension(const char* name) {
  static const nnrun_monitor monitor = {sizeof monitor, 0, check_device, free_memory, poll_device};
  return strcmp(name, NNRUN_MONITOR_NAME) == 0 ? &monitor : NULL;
}

const nnrun_plugin* nnrun_plugin_entry(void) {
  static nnrun_plugin table;
  const nnrun_plugin* (*entry)(void) = NULL;
  void* symbol = dlsym(dlopen(REFERENCE_PLUGIN, RTLD_NOW), NNRUN_ENTRY_NAME);
  memcpy((void*)&entry, (void*)&symbol, sizeof entry);
  log_line("loaded\n");
  real = entry();
  table = *real;
  table.name = "mock";
  table.count_devices = count_two;
  table.describe = describe;
  table.open = open_device;
  if (is("crowded")) table.extension = crowded_extension;
  return &table;
}
