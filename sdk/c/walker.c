#include "nnrun/walker.h"

#include <fenv.h>

typedef struct open_loop {
  size_t instruction;
  int64_t count;
  int64_t iteration;
  int lockstep;
} open_loop;

typedef struct walker {
  const nnrun_program* program;
  uint64_t first, end;
  nnrun_kernel kernel;
  void* context;
  nnrun_error* error;
  open_loop loops[NNRUN_MAX_DEPTH];
  int depth;
} walker;

static uint64_t saturated_product(uint64_t a, uint64_t b) {
  return b != 0 && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

uint64_t nnrun_walk_bytes(const nnrun_program* program, size_t buffer) {
  const nnrun_buffer* it = nnrun_buffer_at(program, buffer);
  uint64_t bytes = saturated_product((uint64_t)it->count, nnrun_type_size(it->type));
  for (int64_t index = 0; it->storage == NNRUN_LOCAL && index <= it->owner; ++index) {
    const nnrun_instruction* loop = nnrun_instruction_at(program, (size_t)index);
    if ((loop->flags & NNRUN_INDEPENDENT) && index + loop->body >= it->owner) {
      bytes = saturated_product(bytes, (uint64_t)loop->count);
    }
  }
  return bytes;
}

/* Makes a local buffer's operand step from one row's copy to the next. */
static void spread_over_copies(const walker* walk, nnrun_operand* operand) {
  if (operand->buffer < 0) return;
  const nnrun_buffer* buffer = nnrun_buffer_at(walk->program, (size_t)operand->buffer);
  if (buffer->storage != NNRUN_LOCAL) return;
  int64_t stride = buffer->count;
  for (int depth = walk->depth - 1; depth >= 0; --depth) {
    const open_loop* loop = &walk->loops[depth];
    if (!loop->lockstep || (int64_t)loop->instruction > buffer->owner) continue;
    operand->stride[NNRUN_AXIS_LOOP + depth] = stride;
    stride *= loop->count;
  }
}

/* Folds the loops from `depth` up to `end` into the offsets, and calls the kernel. Lockstep loops
 * outside the innermost one are counted through here. */
static nnrun_status fold_and_call(const walker* walk, const nnrun_instruction* instruction,
                                  int depth, int end) {
  if (depth == end || depth == NNRUN_MAX_DEPTH) {
    return walk->kernel(walk->context, instruction, walk->error);
  }
  const open_loop* loop = &walk->loops[depth];
  int keeps_rows = loop->lockstep;
  for (int inner = depth + 1; inner < end; ++inner) keeps_rows &= !walk->loops[inner].lockstep;
  const int64_t first = loop->lockstep ? 0 : loop->iteration;
  const int64_t last = loop->lockstep && !keeps_rows ? loop->count - 1 : first;

  nnrun_status status = NNRUN_OK;
  for (int64_t iteration = first; iteration <= last && status == NNRUN_OK; ++iteration) {
    nnrun_instruction task = *instruction;
    for (int index = 0; index < 4; ++index) {
      nnrun_operand* operand = index < 3 ? &task.in[index] : &task.out;
      const int64_t stride = operand->stride[NNRUN_AXIS_LOOP + depth];
      operand->stride[NNRUN_AXIS_LOOP + depth] = 0;
      operand->offset += iteration * stride;
      if (keeps_rows) operand->stride[NNRUN_AXIS_ROW] = stride;
    }
    if (keeps_rows) task.count = loop->count;
    status = fold_and_call(walk, &task, depth + 1, end);
  }
  return status;
}

static nnrun_status dispatch(const walker* walk, const nnrun_instruction* instruction) {
  nnrun_instruction task = *instruction;
  int end = walk->depth;
  task.count = 1;
  spread_over_copies(walk, &task.out);
  for (int index = 0; index < 3; ++index) spread_over_copies(walk, &task.in[index]);
  if (task.flags & NNRUN_ACROSS) {
    task.flags &= ~(uint32_t)NNRUN_ACROSS;
    --end;
    for (int index = 0; index < 2; ++index) {
      task.in[index].stride[NNRUN_AXIS_K] = task.in[index].stride[NNRUN_AXIS_LOOP + end];
      task.in[index].stride[NNRUN_AXIS_LOOP + end] = 0;
    }
  }
  int empty = task.m == 0 || task.n == 0;
  for (int depth = 0; depth < end; ++depth) empty |= walk->loops[depth].count == 0;
  return empty ? NNRUN_OK : fold_and_call(walk, &task, 0, end);
}

static nnrun_status walk_body(walker* walk, size_t index, size_t end);

static nnrun_status walk_loop(walker* walk, size_t index) {
  const nnrun_instruction* instruction = nnrun_instruction_at(walk->program, index);
  open_loop* loop = &walk->loops[walk->depth++];
  loop->instruction = index;
  loop->count = instruction->count;
  loop->lockstep = (instruction->flags & NNRUN_INDEPENDENT) != 0;
  uint64_t iteration = 0;
  uint64_t end = loop->lockstep ? 1 : (uint64_t)loop->count;
  if (instruction->flags & NNRUN_RANGED) {
    iteration = walk->first;
    if (walk->end < end) end = walk->end;
  }
  nnrun_status status = NNRUN_OK;
  for (; iteration < end && status == NNRUN_OK; ++iteration) {
    loop->iteration = (int64_t)iteration;
    status = walk_body(walk, index + 1, index + 1 + instruction->body);
  }
  --walk->depth;
  return status;
}

static nnrun_status walk_body(walker* walk, size_t index, size_t end) {
  nnrun_status status = NNRUN_OK;
  while (index < end && status == NNRUN_OK) {
    const nnrun_instruction* instruction = nnrun_instruction_at(walk->program, index);
    const int is_loop = instruction->opcode == NNRUN_LOOP;
    status = is_loop ? walk_loop(walk, index) : dispatch(walk, instruction);
    index += 1 + (is_loop ? instruction->body : 0);
  }
  return status;
}

nnrun_status nnrun_walk(const nnrun_program* program, uint64_t first, uint64_t end,
                        nnrun_kernel kernel, void* context, nnrun_error* error) {
  walker walk = {program, first, end, kernel, context, error, {{0, 0, 0, 0}}, 0};
  fenv_t callers;
  fegetenv(&callers);
  fesetenv(FE_DFL_ENV);
  const nnrun_status status = walk_body(&walk, 0, program->instruction_count);
  fesetenv(&callers);
  return status;
}
