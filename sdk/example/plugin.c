/* A whole backend in plain C, to copy and make your own. It computes on the host, an element at a
 * time. To port it to a device, change where `allocate` takes memory from, how `write` and `read`
 * reach it, and how `run_task` starts its work. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nnrun/math.h"
#include "nnrun/support.h"
#include "nnrun/walker.h"

/* ---- Elements -------------------------------------------------------------------------------- */

typedef union value {
  float f32;
  double f64;
  int32_t i32;
} value;

/* f64 holds a value of any type exactly, so going through it rounds only once. */
static double widen(uint32_t type, value x) {
  return type == NNRUN_F32 ? (double)x.f32 : type == NNRUN_F64 ? x.f64 : (double)x.i32;
}

static value narrow(uint32_t type, double x) {
  value result = {0};
  if (type == NNRUN_F32) result.f32 = (float)x;
  if (type == NNRUN_F64) result.f64 = x;
  if (type == NNRUN_I32) result.i32 = nnrun_to_i32_f64(x);
  return result;
}

/* Never the C library's exp, log or tanh: theirs differ from machine to machine. */
#define DEFINE_REAL_FUNCTIONS(T, square_root, fused)                         \
  static value apply_##T(uint32_t function, value a, value b, value c) {     \
    switch (function) {                                                      \
      case NNRUN_LOW_BITS: return (value){.i32 = nnrun_low_bits_##T(a.T)};   \
      case NNRUN_HIGH_BITS: return (value){.i32 = nnrun_high_bits_##T(a.T)}; \
      case NNRUN_NEGATE: return (value){.T = -a.T};                          \
      case NNRUN_ABS: return (value){.T = nnrun_abs_##T(a.T)};               \
      case NNRUN_SQRT: return (value){.T = square_root(a.T)};                \
      case NNRUN_EXP: return (value){.T = nnrun_exp_##T(a.T)};               \
      case NNRUN_LOG: return (value){.T = nnrun_log_##T(a.T)};               \
      case NNRUN_LOG1P: return (value){.T = nnrun_log1p_##T(a.T)};           \
      case NNRUN_TANH: return (value){.T = nnrun_tanh_##T(a.T)};             \
      case NNRUN_SIGMOID: return (value){.T = nnrun_sigmoid_##T(a.T)};       \
      case NNRUN_ERFC: return (value){.T = nnrun_erfc_##T(a.T)};             \
      case NNRUN_ADD: return (value){.T = a.T + b.T};                        \
      case NNRUN_SUBTRACT: return (value){.T = a.T - b.T};                   \
      case NNRUN_MULTIPLY: return (value){.T = a.T * b.T};                   \
      case NNRUN_DIVIDE: return (value){.T = a.T / b.T};                     \
      default: return (value){.T = fused(a.T, b.T, c.T)};                    \
    }                                                                        \
  }
DEFINE_REAL_FUNCTIONS(f32, sqrtf, fmaf)
DEFINE_REAL_FUNCTIONS(f64, sqrt, fma)

static int32_t apply_i32(uint32_t function, int32_t a, int32_t b, int32_t c) {
  switch (function) {
    case NNRUN_ADD: return (int32_t)((uint32_t)a + (uint32_t)b);
    case NNRUN_SUBTRACT: return (int32_t)((uint32_t)a - (uint32_t)b);
    case NNRUN_MULTIPLY: return (int32_t)((uint32_t)a * (uint32_t)b);
    case NNRUN_RANDOM: return nnrun_random(a, b, c);
    default: return nnrun_shuffle(a, b, c);
  }
}

static value apply(uint32_t function, uint32_t type, value a, value b, value c) {
  switch (function) {
    case NNRUN_COPY: return a;
    case NNRUN_MIN: return widen(type, b) < widen(type, a) ? b : a;
    case NNRUN_MAX: return widen(type, a) < widen(type, b) ? b : a;
    case NNRUN_LESS: return narrow(type, widen(type, a) < widen(type, b));
    case NNRUN_EQUAL: return narrow(type, widen(type, a) == widen(type, b));
    case NNRUN_SELECT: return widen(type, a) != 0 ? b : c;
    default: break;
  }
  if (type == NNRUN_I32) return (value){.i32 = apply_i32(function, a.i32, b.i32, c.i32)};
  return type == NNRUN_F32 ? apply_f32(function, a, b, c) : apply_f64(function, a, b, c);
}

/* ---- Kernels --------------------------------------------------------------------------------- */

/* One element of a task's result. */
typedef struct point {
  const nnrun_instruction* task;
  char* const* buffers;
  int64_t row, m, n;
} point;

static char* address_of(const point* at, const nnrun_operand* operand, int64_t k) {
  const int64_t element = nnrun_element(operand, at->row, at->m, at->n, k);
  return at->buffers[operand->buffer] + element * (int64_t)nnrun_type_size(operand->type);
}

static value input(const point* at, int index, int64_t k) {
  const nnrun_operand* operand = &at->task->in[index];
  if (operand->buffer < 0) return narrow(operand->type, operand->constant);
  const char* address = address_of(at, operand, k);
  if (operand->type == NNRUN_F64) return (value){.f64 = *(const double*)address};
  if (operand->type == NNRUN_F32) return (value){.f32 = *(const float*)address};
  return (value){.i32 = *(const int32_t*)address};
}

static value combine(const nnrun_instruction* task, value left, value right) {
  const uint32_t function = task->opcode == NNRUN_REDUCE ? task->function : NNRUN_ADD;
  return apply(function, task->out.type, left, right, right);
}

static value chain(const point* at, int64_t first, int64_t count) {
  const nnrun_instruction* task = at->task;
  const int is_max = task->opcode == NNRUN_REDUCE && task->function == NNRUN_MAX;
  value sum = narrow(task->out.type, is_max ? -HUGE_VAL : 0);
  if (task->flags & NNRUN_CONTINUE) sum = input(at, 2, 0);
  for (int64_t k = first; k < first + count; ++k) {
    sum = task->opcode == NNRUN_MATMUL
              ? apply(NNRUN_FMA, task->out.type, input(at, 0, k), input(at, 1, k), sum)
              : combine(task, sum, input(at, 0, k));
  }
  return sum;
}

/* The ABI's tree, from the top: its left half is the largest power of two of blocks that leaves
 * something for the right. */
static value tree(const point* at, int64_t first, int64_t count) {
  int64_t left = at->task->block;
  if (count <= left) return chain(at, first, count);
  while (2 * left < count) left *= 2;
  return combine(at->task, tree(at, first, left), tree(at, first + left, count - left));
}

/* A result that is already stored. */
static value earlier(const point* at, int64_t m, int64_t n) {
  const point there = {at->task, at->buffers, at->row, m, n};
  value result = {0};
  memcpy(&result, address_of(&there, &at->task->out, 0), nnrun_type_size(at->task->out.type));
  return result;
}

static value minus_product(uint32_t type, value rest, value a, value b) {
  return apply(NNRUN_FMA, type, apply(NNRUN_NEGATE, type, a, a, a), b, rest);
}

static value factored(const point* at) {
  const uint32_t type = at->task->out.type;
  value rest = input(at, 0, 0);
  if (at->n > at->m) return rest; /* Anything will do. */
  for (int64_t j = 0; j < at->n; ++j) {
    rest = minus_product(type, rest, earlier(at, at->m, j), earlier(at, at->n, j));
  }
  if (at->n < at->m) return apply(NNRUN_DIVIDE, type, rest, earlier(at, at->n, at->n), rest);
  return widen(type, rest) > 0 ? apply(NNRUN_SQRT, type, rest, rest, rest) : narrow(type, NAN);
}

static value solved(const point* at) {
  const uint32_t type = at->task->out.type;
  value rest = input(at, 1, 0);
  for (int64_t k = 0; k < at->m; ++k) {
    rest = minus_product(type, rest, input(at, 0, k), earlier(at, k, at->n));
  }
  return apply(NNRUN_DIVIDE, type, rest, input(at, 0, at->m), rest);
}

static value result_at(const point* at) {
  const nnrun_instruction* task = at->task;
  const uint32_t from = task->in[0].type;
  switch (task->opcode) {
    case NNRUN_MAP:
      if (task->function == NNRUN_CONVERT) {
        return narrow(task->out.type, widen(from, input(at, 0, 0)));
      }
      return apply(task->function, from, input(at, 0, 0), input(at, 1, 0), input(at, 2, 0));
    case NNRUN_IOTA:
      return (value){.i32 = (int32_t)nnrun_element(&task->in[0], at->row, at->m, at->n, 0)};
    case NNRUN_GATHER: {
      const int64_t k = input(at, 1, 0).i32;
      return input(at, 0, k < 0 ? 0 : k < task->k ? k : task->k - 1);
    }
    case NNRUN_CHOLESKY: return factored(at);
    case NNRUN_SOLVE: return solved(at);
    default: return tree(at, 0, task->k);
  }
}

/* The walker calls this for each instruction. Any of its points may run at the same time, except
 * that those of NNRUN_CHOLESKY and NNRUN_SOLVE need the earlier ones. NNRUN_LOWER is ignored. */
static nnrun_status run_task(void* buffers, const nnrun_instruction* task, nnrun_error* error) {
  (void)error;
  point at = {task, (char* const*)buffers, 0, 0, 0};
  for (at.row = 0; at.row < task->count; ++at.row) {
    for (at.m = 0; at.m < task->m; ++at.m) {
      for (at.n = 0; at.n < task->n; ++at.n) {
        const value result = result_at(&at);
        memcpy(address_of(&at, &task->out, 0), &result, nnrun_type_size(task->out.type));
      }
    }
  }
  return NNRUN_OK;
}

/* ---- Devices and memory ---------------------------------------------------------------------- */

/* A real backend keeps its context and queue here. */
struct nnrun_device {
  uint32_t index;
};

struct nnrun_memory {
  uint64_t bytes;
  char data[];
};

static nnrun_status out_of_memory(nnrun_error* error) {
  return nnrun_fail(error, NNRUN_OUT_OF_MEMORY, "the host is out of memory");
}

static char* take_bytes(uint64_t bytes) {
  return bytes > PTRDIFF_MAX / 2 ? NULL : malloc(sizeof(nnrun_memory) + (size_t)bytes);
}

static nnrun_status count_devices(uint32_t* count, nnrun_error* error) {
  (void)error;
  *count = 1;
  return NNRUN_OK;
}

static nnrun_status describe(uint32_t index, nnrun_device_info* info, nnrun_error* error) {
  if (index != 0) return nnrun_fail(error, NNRUN_INVALID, "there is only device 0");
  info->kind = NNRUN_DEVICE_CPU;
  info->types = NNRUN_BIT(NNRUN_F32) | NNRUN_BIT(NNRUN_F64) | NNRUN_BIT(NNRUN_I32);
  snprintf(info->name, sizeof info->name, "one host thread");
  snprintf(info->driver, sizeof info->driver, "plain C");
  return NNRUN_OK;
}

static nnrun_status open_device(uint32_t index, const nnrun_device_options* options,
                                nnrun_device** device, nnrun_error* error) {
  (void)options;
  if (index != 0) return nnrun_fail(error, NNRUN_INVALID, "there is only device 0");
  nnrun_device* opened = malloc(sizeof *opened);
  if (opened == NULL) return out_of_memory(error);
  opened->index = index;
  *device = opened;
  return NNRUN_OK;
}

static void close_device(nnrun_device* device) { free(device); }

static nnrun_status allocate(nnrun_device* device, uint64_t bytes, nnrun_memory** memory,
                             nnrun_error* error) {
  (void)device;
  nnrun_memory* taken = (nnrun_memory*)take_bytes(bytes);
  if (taken == NULL) return out_of_memory(error);
  taken->bytes = bytes;
  *memory = taken;
  return NNRUN_OK;
}

static void release(nnrun_device* device, nnrun_memory* memory) {
  (void)device;
  free(memory);
}

static nnrun_status write_memory(nnrun_device* device, nnrun_memory* memory, uint64_t offset,
                                 const void* source, uint64_t bytes, nnrun_error* error) {
  (void)device;
  const nnrun_status status = nnrun_check_range(offset, bytes, memory->bytes, error);
  if (status == NNRUN_OK && bytes > 0) memcpy(memory->data + offset, source, bytes);
  return status;
}

static nnrun_status read_memory(nnrun_device* device, nnrun_memory* memory, uint64_t offset,
                                void* destination, uint64_t bytes, nnrun_error* error) {
  (void)device;
  const nnrun_status status = nnrun_check_range(offset, bytes, memory->bytes, error);
  if (status == NNRUN_OK && bytes > 0) memcpy(destination, memory->data + offset, bytes);
  return status;
}

/* All work here is done before its call returns, so there is nothing to wait for. */
static nnrun_status finish(nnrun_device* device, nnrun_error* error) {
  (void)device, (void)error;
  return NNRUN_OK;
}

/* ---- Programs -------------------------------------------------------------------------------- */

struct nnrun_executable {
  nnrun_program* program;
  char* buffers[];
};

static void discard(nnrun_device* device, nnrun_executable* executable) {
  (void)device;
  const nnrun_program* program = executable->program;
  for (size_t index = 0; program != NULL && index < program->buffer_count; ++index) {
    if (nnrun_buffer_at(program, index)->storage == NNRUN_LOCAL) free(executable->buffers[index]);
  }
  free(executable->program);
  free(executable);
}

static nnrun_status prepare(nnrun_device* device, const nnrun_program* program,
                            nnrun_memory* const* bindings, nnrun_executable** executable,
                            nnrun_error* error) {
  const nnrun_status status = nnrun_check_program(program, nnrun_plugin_entry(), error);
  if (status != NNRUN_OK) return status;
  nnrun_executable* made = calloc(1, sizeof *made + program->buffer_count * sizeof(char*));
  if (made == NULL) return out_of_memory(error);

  made->program = nnrun_copy_program(program);
  int complete = made->program != NULL;
  for (size_t index = 0; complete && index < program->buffer_count; ++index) {
    made->buffers[index] = nnrun_buffer_at(program, index)->storage == NNRUN_BOUND
                               ? bindings[index]->data
                               : take_bytes(nnrun_walk_bytes(program, index));
    complete = made->buffers[index] != NULL;
  }
  if (!complete) {
    discard(device, made);
    return out_of_memory(error);
  }
  *executable = made;
  return NNRUN_OK;
}

static nnrun_status run(nnrun_device* device, nnrun_executable* executable, uint64_t first,
                        uint64_t end, nnrun_error* error) {
  (void)device;
  return nnrun_walk(executable->program, first, end, run_task, (void*)executable->buffers, error);
}

static const void* extension(const char* name) {
  (void)name;
  return NULL;
}

const nnrun_plugin* nnrun_plugin_entry(void) {
  /* The sets name their last members, so that a later SDK's additions aren't claimed unseen. */
  static const nnrun_plugin plugin = {.size = sizeof(nnrun_plugin),
                                      .abi_major = NNRUN_ABI_MAJOR,
                                      .abi_minor = NNRUN_ABI_MINOR,
                                      .name = "example",
                                      .version = "1.0",
                                      .arithmetic_versions = NNRUN_BIT(1),
                                      .opcodes = NNRUN_BIT(NNRUN_SOLVE + 1) - 1,
                                      .functions = NNRUN_BIT(NNRUN_SHUFFLE + 1) - 1,
                                      .count_devices = count_devices,
                                      .describe = describe,
                                      .open = open_device,
                                      .close = close_device,
                                      .allocate = allocate,
                                      .release = release,
                                      .write = write_memory,
                                      .read = read_memory,
                                      .prepare = prepare,
                                      .discard = discard,
                                      .run = run,
                                      .finish = finish,
                                      .extension = extension};
  return &plugin;
}
