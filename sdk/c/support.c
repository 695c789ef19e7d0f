#include "nnrun/support.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

nnrun_status nnrun_fail(nnrun_error* error, nnrun_status status, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  return status;
}

nnrun_status nnrun_check_range(uint64_t offset, uint64_t bytes, uint64_t size, nnrun_error* error) {
  if (offset <= size && bytes <= size - offset) return NNRUN_OK;
  return nnrun_fail(error, NNRUN_INVALID,
                    "%" PRIu64 " bytes at offset %" PRIu64 " leave a memory of %" PRIu64 " bytes",
                    bytes, offset, size);
}

static int contains(uint64_t set, uint32_t member) {
  return member < 64 && (set & NNRUN_BIT(member)) != 0;
}

static nnrun_status lacks(nnrun_error* error, const char* what, uint32_t number) {
  return nnrun_fail(error, NNRUN_UNSUPPORTED, "this plugin lacks %s %" PRIu32, what, number);
}

static nnrun_status check_instruction(const nnrun_instruction* instruction,
                                      const nnrun_plugin* plugin, nnrun_error* error) {
  const uint32_t known_flags =
      NNRUN_ACROSS | NNRUN_CONTINUE | NNRUN_INDEPENDENT | NNRUN_RANGED | NNRUN_LOWER;
  const uint32_t opcode = instruction->opcode;
  if (!contains(plugin->opcodes, opcode)) return lacks(error, "opcode", opcode);
  if ((opcode == NNRUN_MAP || opcode == NNRUN_REDUCE) &&
      !contains(plugin->functions, instruction->function)) {
    return lacks(error, "function", instruction->function);
  }
  if (instruction->flags & ~known_flags) {
    return lacks(error, "the instruction flags", instruction->flags & ~known_flags);
  }
  return NNRUN_OK;
}

nnrun_status nnrun_check_program(const nnrun_program* program, const nnrun_plugin* plugin,
                                 nnrun_error* error) {
  if (program->size < sizeof(nnrun_program) || program->buffer_stride < sizeof(nnrun_buffer) ||
      program->instruction_stride < sizeof(nnrun_instruction)) {
    return nnrun_fail(error, NNRUN_INVALID, "the program's structs are too small for this ABI");
  }
  if (!contains(plugin->arithmetic_versions, program->arithmetic_version)) {
    return lacks(error, "arithmetic version", program->arithmetic_version);
  }
  if (program->flags & ~(uint32_t)NNRUN_FAST_MATH) {
    return lacks(error, "the program flags", program->flags);
  }
  for (size_t index = 0; index < program->buffer_count; ++index) {
    const nnrun_buffer* buffer = nnrun_buffer_at(program, index);
    if (buffer->type >= NNRUN_TYPE_COUNT) return lacks(error, "type", buffer->type);
    if (buffer->storage > NNRUN_LOCAL) return lacks(error, "storage", buffer->storage);
  }
  nnrun_status status = NNRUN_OK;
  for (size_t index = 0; index < program->instruction_count && status == NNRUN_OK; ++index) {
    status = check_instruction(nnrun_instruction_at(program, index), plugin, error);
  }
  return status;
}

nnrun_program* nnrun_copy_program(const nnrun_program* program) {
  size_t bytes = sizeof(nnrun_program) + program->buffer_count * sizeof(nnrun_buffer);
  for (size_t index = 0; index < program->instruction_count; ++index) {
    bytes += sizeof(nnrun_instruction) + strlen(nnrun_instruction_at(program, index)->label) + 1;
  }
  nnrun_program* copy = malloc(bytes);
  if (copy == NULL) return NULL;
  nnrun_buffer* buffers = (nnrun_buffer*)(copy + 1);
  nnrun_instruction* instructions = (nnrun_instruction*)(buffers + program->buffer_count);
  char* labels = (char*)(instructions + program->instruction_count);

  *copy = *program;
  copy->size = sizeof(nnrun_program);
  copy->buffer_stride = sizeof(nnrun_buffer);
  copy->instruction_stride = sizeof(nnrun_instruction);
  copy->buffers = buffers;
  copy->instructions = instructions;
  for (size_t index = 0; index < program->buffer_count; ++index) {
    buffers[index] = *nnrun_buffer_at(program, index);
  }
  for (size_t index = 0; index < program->instruction_count; ++index) {
    instructions[index] = *nnrun_instruction_at(program, index);
    const size_t length = strlen(instructions[index].label) + 1;
    instructions[index].label = memcpy(labels, instructions[index].label, length);
    labels += length;
  }
  return copy;
}
