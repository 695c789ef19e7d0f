/* A backend as it was written for ABI 1.0, from the headers beside it and nothing else. Every later
 * nnrun 1.x must train on it. Nothing in this folder may change.
 *
 * It runs iterations one after another, and holds every value as a double, which loses nothing. */
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nnrun/abi.h"
#include "nnrun/math.h"
#include "nnrun/transfers.h"

struct nnrun_device {
  char unused;
};

struct nnrun_memory {
  uint64_t bytes;
  char data[];
};

struct nnrun_executable {
  uint32_t buffer_count, instruction_count;
  char** buffers;
  char** locals;
  nnrun_instruction* instructions;
  double** blocks; /* for each sum, the results of its blocks; across a loop, for each element */
  int64_t at[NNRUN_AXIS_COUNT];
  uint64_t first, end;
};

/* ---- Running --------------------------------------------------------------------------------- */

static double rounded(uint32_t type, double x) {
  return type == NNRUN_F32 ? (double)(float)x : type == NNRUN_I32 ? nnrun_to_i32_f64(x) : x;
}

static double integer_function(uint32_t function, int32_t a, int32_t b, int32_t c) {
  if (function == NNRUN_RANDOM) return nnrun_random(a, b, c);
  if (function == NNRUN_SHUFFLE) return nnrun_shuffle(a, b, c);
  const int64_t wide = a;
  return (int32_t)(function == NNRUN_ADD        ? wide + b
                   : function == NNRUN_SUBTRACT ? wide - b
                                                : wide * b);
}

#define REAL(name) (type == NNRUN_F32 ? (double)name##_f32((float)a) : name##_f64(a))

/* A double has enough digits that rounding + - * / and the root once more, to f32, does no harm. */
static double evaluate(uint32_t function, uint32_t type, double a, double b, double c) {
  if (function == NNRUN_COPY || function == NNRUN_CONVERT) return a;
  if (function == NNRUN_MIN) return b < a ? b : a;
  if (function == NNRUN_MAX) return a < b ? b : a;
  if (function == NNRUN_LESS) return a < b;
  if (function == NNRUN_EQUAL) return a == b;
  if (function == NNRUN_SELECT) return a != 0 ? b : c;
  if (type == NNRUN_I32) return integer_function(function, (int32_t)a, (int32_t)b, (int32_t)c);
  switch (function) {
    case NNRUN_LOW_BITS: return REAL(nnrun_low_bits);
    case NNRUN_HIGH_BITS: return REAL(nnrun_high_bits);
    case NNRUN_EXP: return REAL(nnrun_exp);
    case NNRUN_LOG: return REAL(nnrun_log);
    case NNRUN_LOG1P: return REAL(nnrun_log1p);
    case NNRUN_TANH: return REAL(nnrun_tanh);
    case NNRUN_SIGMOID: return REAL(nnrun_sigmoid);
    case NNRUN_ERFC: return REAL(nnrun_erfc);
    case NNRUN_NEGATE: return -a;
    case NNRUN_ABS: return fabs(a);
    case NNRUN_SQRT: return rounded(type, sqrt(a));
    case NNRUN_ADD: return rounded(type, a + b);
    case NNRUN_SUBTRACT: return rounded(type, a - b);
    case NNRUN_MULTIPLY: return rounded(type, a * b);
    case NNRUN_DIVIDE: return rounded(type, a / b);
    default: return type == NNRUN_F32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
  }
}

static int64_t element(const nnrun_executable* run, const nnrun_operand* of, int64_t m, int64_t n,
                       int64_t k) {
  int64_t index = of->offset + m * of->stride[NNRUN_AXIS_M] + n * of->stride[NNRUN_AXIS_N] +
                  k * of->stride[NNRUN_AXIS_K];
  for (int axis = NNRUN_AXIS_LOOP; axis < NNRUN_AXIS_COUNT; ++axis)
    index += run->at[axis] * of->stride[axis];
  return index;
}

static double load(const nnrun_executable* run, const nnrun_operand* of, int64_t m, int64_t n,
                   int64_t k) {
  if (of->buffer < 0) return of->buffer == NNRUN_CONSTANT ? of->constant : 0;
  const void* data = run->buffers[of->buffer];
  const int64_t index = element(run, of, m, n, k);
  if (of->type == NNRUN_F32) return ((const float*)data)[index];
  return of->type == NNRUN_F64 ? ((const double*)data)[index] : ((const int32_t*)data)[index];
}

static void store(const nnrun_executable* run, const nnrun_operand* to, int64_t m, int64_t n,
                  double x) {
  void* data = run->buffers[to->buffer];
  const int64_t index = element(run, to, m, n, 0);
  if (to->type == NNRUN_F32) ((float*)data)[index] = (float)x;
  if (to->type == NNRUN_F64) ((double*)data)[index] = x;
  if (to->type == NNRUN_I32) ((int32_t*)data)[index] = nnrun_to_i32_f64(x);
}

static int64_t block_count(const nnrun_instruction* sum) {
  return sum->k == 0 ? 1 : (sum->k - 1) / sum->block + 1;
}

static uint32_t joiner(const nnrun_instruction* sum) {
  return sum->opcode == NNRUN_REDUCE ? sum->function : NNRUN_ADD;
}

/* Adds the terms from `first` up to `end` to their blocks. After the last, it joins the blocks. */
static void add_terms(const nnrun_executable* run, const nnrun_instruction* sum, double* blocks,
                      int64_t m, int64_t n, int64_t first, int64_t end) {
  const uint32_t type = sum->out.type;
  int64_t count = block_count(sum);
  for (int64_t block = 0; first == 0 && block < count; ++block) {
    blocks[block] = joiner(sum) == NNRUN_MAX ? -HUGE_VAL : 0;
    if (sum->flags & NNRUN_CONTINUE) blocks[block] = load(run, &sum->in[2], m, n, 0);
  }
  for (int64_t k = first; k < end; ++k) {
    double* chain = &blocks[k / sum->block];
    const double a = load(run, &sum->in[0], m, n, k);
    *chain = sum->opcode == NNRUN_MATMUL
                 ? evaluate(NNRUN_FMA, type, a, load(run, &sum->in[1], m, n, k), *chain)
                 : evaluate(sum->function, type, *chain, a, 0);
  }
  if (end < sum->k) return;
  for (; count > 1; count = (count + 1) / 2) {
    for (int64_t left = 0; left < count; left += 2) {
      blocks[left / 2] = left + 1 == count
                             ? blocks[left]
                             : evaluate(joiner(sum), type, blocks[left], blocks[left + 1], 0);
    }
  }
  store(run, &sum->out, m, n, blocks[0]);
}

static double eliminate(const nnrun_executable* run, const nnrun_instruction* it, int64_t m,
                        int64_t n) {
  const uint32_t type = it->out.type;
  const nnrun_operand *a = &it->in[0], *out = &it->out;
  if (it->opcode == NNRUN_SOLVE) {
    double s = load(run, &it->in[1], m, n, 0);
    for (int64_t k = 0; k < m; ++k)
      s = evaluate(NNRUN_FMA, type, -load(run, a, m, n, k), load(run, out, k, n, 0), s);
    return s / load(run, a, m, n, m);
  }
  if (n > m) return 0;
  double s = load(run, a, m, n, 0);
  for (int64_t j = 0; j < n; ++j)
    s = evaluate(NNRUN_FMA, type, -load(run, out, m, j, 0), load(run, out, n, j, 0), s);
  return n < m ? s / load(run, out, n, n, 0) : s > 0 ? sqrt(s) : NAN;
}

static double result(const nnrun_executable* run, const nnrun_instruction* it, int64_t m,
                     int64_t n) {
  const nnrun_operand* in = it->in;
  if (it->opcode == NNRUN_IOTA) return (int32_t)element(run, &in[0], m, n, 0);
  if (it->opcode == NNRUN_GATHER) {
    const double k = fmin(fmax(load(run, &in[1], m, n, 0), 0), (double)it->k - 1);
    return load(run, &in[0], m, n, (int64_t)k);
  }
  if (it->opcode != NNRUN_MAP) return eliminate(run, it, m, n);
  return evaluate(it->function, in[0].type, load(run, &in[0], m, n, 0), load(run, &in[1], m, n, 0),
                  load(run, &in[2], m, n, 0));
}

/* A sum across a loop takes the terms from `first` up to `end`. */
static void carry_out(const nnrun_executable* run, uint32_t index, int64_t first, int64_t end) {
  const nnrun_instruction* it = &run->instructions[index];
  double* blocks = run->blocks[index];
  for (int64_t m = 0; m < it->m; ++m) {
    for (int64_t n = 0; n < it->n; ++n) {
      if (it->flags & NNRUN_ACROSS) {
        add_terms(run, it, blocks + (m * it->n + n) * block_count(it), m, n, first, end);
      } else if (blocks != NULL) {
        add_terms(run, it, blocks, m, n, 0, it->k);
      } else {
        store(run, &it->out, m, n, result(run, it, m, n));
      }
    }
  }
}

/* One iteration of the loop whose axis is `axis`; or, of an empty loop, the sums across it. */
static void iterate(nnrun_executable* run, uint32_t index, uint32_t end, int axis, int is_empty) {
  for (; index < end; ++index) {
    const nnrun_instruction* it = &run->instructions[index];
    if (it->opcode != NNRUN_LOOP) {
      if (!is_empty || (it->flags & NNRUN_ACROSS))
        carry_out(run, index, run->at[axis], run->at[axis] + !is_empty);
      continue;
    }
    const int is_ranged = (it->flags & NNRUN_RANGED) != 0;
    const uint64_t count = is_empty ? 0 : (uint64_t)it->count;
    for (uint64_t step = is_ranged ? run->first : 0;
         step < count && (!is_ranged || step < run->end); ++step) {
      run->at[axis + 1] = (int64_t)step;
      iterate(run, index + 1, index + 1 + it->body, axis + 1, 0);
    }
    run->at[axis + 1] = 0;
    if (!is_empty && count == 0) iterate(run, index + 1, index + 1 + it->body, axis + 1, 1);
    index += it->body;
  }
}

/* ---- The table ------------------------------------------------------------------------------- */

static nnrun_status refuse(nnrun_error* error, nnrun_status status, const char* reason) {
  snprintf(error->message, sizeof error->message, "%s", reason);
  return status;
}

static nnrun_status count_devices(uint32_t* count, nnrun_error* error) {
  *count = 1;
  return NNRUN_OK;
}

static nnrun_status describe(uint32_t index, nnrun_device_info* info, nnrun_error* error) {
  if (index > 0) return refuse(error, NNRUN_INVALID, "no such device");
  info->kind = NNRUN_DEVICE_OTHER;
  info->types = NNRUN_BIT(NNRUN_TYPE_COUNT) - 1;
  snprintf(info->name, sizeof info->name, "an interpreter");
  snprintf(info->driver, sizeof info->driver, "ABI 1.0");
  return NNRUN_OK;
}

static nnrun_status open_device(uint32_t index, const nnrun_device_options* options,
                                nnrun_device** device, nnrun_error* error) {
  static nnrun_device only;
  if (index > 0) return refuse(error, NNRUN_INVALID, "no such device");
  *device = &only;
  return NNRUN_OK;
}

static void close_device(nnrun_device* device) {}

static nnrun_status allocate(nnrun_device* device, uint64_t bytes, nnrun_memory** memory,
                             nnrun_error* error) {
  nnrun_memory* made = bytes >> 48 ? NULL : malloc(sizeof *made + bytes);
  if (made == NULL) return refuse(error, NNRUN_OUT_OF_MEMORY, "out of memory");
  made->bytes = bytes;
  *memory = made;
  return NNRUN_OK;
}

static void release(nnrun_device* device, nnrun_memory* memory) { free(memory); }

static int leaves(const nnrun_memory* memory, uint64_t offset, uint64_t bytes) {
  return offset > memory->bytes || bytes > memory->bytes - offset;
}

static nnrun_status write_bytes(nnrun_device* device, nnrun_memory* memory, uint64_t offset,
                                const void* source, uint64_t bytes, nnrun_error* error) {
  if (leaves(memory, offset, bytes)) return refuse(error, NNRUN_INVALID, "a bad range");
  if (bytes > 0) memcpy(memory->data + offset, source, bytes);
  return NNRUN_OK;
}

static nnrun_status read_bytes(nnrun_device* device, nnrun_memory* memory, uint64_t offset,
                               void* destination, uint64_t bytes, nnrun_error* error) {
  if (leaves(memory, offset, bytes)) return refuse(error, NNRUN_INVALID, "a bad range");
  if (bytes > 0) memcpy(destination, memory->data + offset, bytes);
  return NNRUN_OK;
}

static void discard(nnrun_device* device, nnrun_executable* executable) {
  for (uint32_t index = 0; index < executable->buffer_count; ++index)
    free(executable->locals[index]);
  for (uint32_t index = 0; index < executable->instruction_count; ++index)
    free(executable->blocks[index]);
  free(executable);
}

static int is_known(const nnrun_program* program) {
  int known = program->arithmetic_version == 1 && program->flags <= NNRUN_FAST_MATH;
  for (uint32_t index = 0; index < program->instruction_count; ++index) {
    const nnrun_instruction* it = nnrun_instruction_at(program, index);
    known &= it->opcode < NNRUN_OPCODE_COUNT && it->function < NNRUN_FUNCTION_COUNT &&
             it->flags < 2 * NNRUN_LOWER;
  }
  return known;
}

static nnrun_status prepare(nnrun_device* device, const nnrun_program* program,
                            nnrun_memory* const* bindings, nnrun_executable** executable,
                            nnrun_error* error) {
  if (!is_known(program)) return refuse(error, NNRUN_UNSUPPORTED, "this is beyond ABI 1.0");
  const size_t buffers = program->buffer_count, instructions = program->instruction_count;
  nnrun_executable* made = calloc(1, sizeof *made + instructions * sizeof(nnrun_instruction) +
                                         (instructions + 2 * buffers) * sizeof(void*));
  if (made == NULL) return refuse(error, NNRUN_OUT_OF_MEMORY, "out of memory");
  made->instructions = (nnrun_instruction*)(made + 1);
  made->blocks = (double**)(made->instructions + instructions);
  made->buffers = (char**)(made->blocks + instructions);
  made->locals = made->buffers + buffers;
  made->buffer_count = program->buffer_count;
  made->instruction_count = program->instruction_count;

  int fits = 1;
  for (size_t index = 0; index < buffers; ++index) {
    const nnrun_buffer* buffer = nnrun_buffer_at(program, index);
    if (buffer->storage == NNRUN_LOCAL) made->locals[index] = calloc((size_t)buffer->count + 1, 8);
    made->buffers[index] =
        buffer->storage == NNRUN_LOCAL ? made->locals[index] : bindings[index]->data;
    fits &= made->buffers[index] != NULL;
  }
  for (size_t index = 0; index < instructions; ++index) {
    const nnrun_instruction* it = nnrun_instruction_at(program, index);
    made->instructions[index] = *it;
    if (it->opcode != NNRUN_REDUCE && it->opcode != NNRUN_MATMUL) continue;
    const int64_t elements = it->flags & NNRUN_ACROSS ? it->m * it->n + 1 : 1;
    made->blocks[index] = calloc((size_t)elements, (size_t)block_count(it) * sizeof(double));
    fits &= made->blocks[index] != NULL;
  }
  if (!fits) {
    discard(device, made);
    return refuse(error, NNRUN_OUT_OF_MEMORY, "out of memory");
  }
  *executable = made;
  return NNRUN_OK;
}

static nnrun_status run_program(nnrun_device* device, nnrun_executable* executable, uint64_t first,
                                uint64_t end, nnrun_error* error) {
  fenv_t before;
  fegetenv(&before);
  fesetenv(FE_DFL_ENV);
  executable->first = first;
  executable->end = end;
  iterate(executable, 0, executable->instruction_count, NNRUN_AXIS_LOOP - 1, 0);
  fesetenv(&before);
  return NNRUN_OK;
}

static nnrun_status finish(nnrun_device* device, nnrun_error* error) { return NNRUN_OK; }

static nnrun_status move(const nnrun_move* moves, uint32_t count, nnrun_error* error) {
  for (const nnrun_move* it = moves; it != moves + count; ++it) {
    if (leaves(it->from.memory, it->from.offset, it->bytes) ||
        leaves(it->to.memory, it->to.offset, it->bytes)) {
      return refuse(error, NNRUN_INVALID, "a bad range");
    }
  }
  for (const nnrun_move* it = moves; it != moves + count; ++it) {
    memmove(it->to.memory->data + it->to.offset, it->from.memory->data + it->from.offset,
            it->bytes);
  }
  return NNRUN_OK;
}

static nnrun_status invite(nnrun_invitation* invitation, nnrun_error* error) {
  return refuse(error, NNRUN_UNSUPPORTED, "it can't reach other processes");
}

static nnrun_status connect(nnrun_device* device, const nnrun_invitation* invitation, uint32_t rank,
                            uint32_t count, nnrun_error* error) {
  return invite(NULL, error);
}

static const void* extension(const char* name) {
  static const nnrun_transfers transfers = {sizeof transfers, 0,      write_bytes, move,
                                            finish,           invite, connect};
  return strcmp(name, NNRUN_TRANSFERS_NAME) == 0 ? &transfers : NULL;
}

const nnrun_plugin* nnrun_plugin_entry(void) {
  static const nnrun_plugin table = {sizeof table,
                                     NNRUN_ABI_MAJOR,
                                     NNRUN_ABI_MINOR,
                                     "frozen",
                                     "1.0",
                                     NNRUN_BIT(1),
                                     NNRUN_BIT(NNRUN_OPCODE_COUNT) - 1,
                                     NNRUN_BIT(NNRUN_FUNCTION_COUNT) - 1,
                                     count_devices,
                                     describe,
                                     open_device,
                                     close_device,
                                     allocate,
                                     release,
                                     write_bytes,
                                     read_bytes,
                                     prepare,
                                     discard,
                                     run_program,
                                     finish,
                                     extension};
  return &table;
}
