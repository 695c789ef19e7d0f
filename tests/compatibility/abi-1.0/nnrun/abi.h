/* The contract between nnrun (the host) and a backend (a plugin), version 1.0. It is C99, stands
 * alone, and is the specification: where code and this text disagree, the code is wrong.
 *
 * The host decides what is computed, to the last bit, and hands it over as a program. A plugin may
 * fuse, tile and reorder work in any way that leaves every stored bit as this header defines it.
 *
 * A minor version only adds enumerators, extensions, and fields at the ends of structs. `size` is a
 * struct's sizeof for whoever made it, and the other side touches nothing beyond; arrays have a
 * stride. `reserved` is written as 0 and never read. Either side accepts any minor version. The
 * host refuses a table of another major version, zero included. */
#ifndef NNRUN_ABI_H
#define NNRUN_ABI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NNRUN_ABI_MAJOR 1
#define NNRUN_ABI_MINOR 0

/* ---- Arithmetic ------------------------------------------------------------------------------
 *
 * It has a version of its own, and a host runs only one. Version 1:
 * - Add, subtract, multiply, fma, divide, square root and conversions to reals are IEEE 754,
 *   rounded to nearest even, with subnormals kept. Nothing is contracted or reordered.
 * - Integers wrap.
 * - No result depends on a NaN's sign or payload. The canonical NaN is positive, quiet and bare.
 * - The remaining functions are those of nnrun/math.h, bit for bit.
 * - A sum has one order. Its k terms are cut into consecutive blocks of `block` terms, the last
 *   perhaps shorter. A block is a left-to-right chain that starts at +0. The blocks' results are
 *   added in a tree: each level adds neighbours 2i and 2i+1, and an odd last one moves up. A sum
 *   of no terms is one empty block. */
#define NNRUN_ARITHMETIC_VERSION 1

/* A set of enumerators or versions has this bit for each member. */
#define NNRUN_BIT(member) (UINT64_C(1) << (member))

enum { NNRUN_F32 = 0, NNRUN_F64 = 1, NNRUN_I32 = 2, NNRUN_TYPE_COUNT };

/* Functions of one element. Operands and result have one type unless noted. Those marked * take
 * i32 as well as reals. */
enum {
  NNRUN_COPY = 0,      /* * a */
  NNRUN_CONVERT = 1,   /* * a as the result's type; to i32 it truncates, saturates, NaN gives 0 */
  NNRUN_LOW_BITS = 2,  /*   i32 result: a's low word, NaN made canonical first */
  NNRUN_HIGH_BITS = 3, /*   i32 result: an f64's high word likewise; 0 for f32 */
  NNRUN_NEGATE = 4,    /*   -a */
  NNRUN_ABS = 5,       /*   |a| */
  NNRUN_SQRT = 6,      /*   the square root of a */
  NNRUN_EXP = 7,       /*   nnrun_exp(a) */
  NNRUN_LOG = 8,       /*   nnrun_log(a) */
  NNRUN_LOG1P = 9,     /*   nnrun_log1p(a) */
  NNRUN_TANH = 10,     /*   nnrun_tanh(a) */
  NNRUN_SIGMOID = 11,  /*   nnrun_sigmoid(a) */
  NNRUN_ERFC = 12,     /*   nnrun_erfc(a) */
  NNRUN_ADD = 13,      /* * a + b */
  NNRUN_SUBTRACT = 14, /* * a - b */
  NNRUN_MULTIPLY = 15, /* * a * b */
  NNRUN_DIVIDE = 16,   /*   a / b */
  NNRUN_MIN = 17,      /* * b < a ? b : a */
  NNRUN_MAX = 18,      /* * a < b ? b : a */
  NNRUN_LESS = 19,     /* * a < b ? 1 : 0 */
  NNRUN_EQUAL = 20,    /* * a == b ? 1 : 0 */
  NNRUN_FMA = 21,      /*   a * b + c, rounded once */
  NNRUN_SELECT = 22,   /* * a != 0 ? b : c */
  NNRUN_RANDOM = 23,   /*   i32 only: nnrun_random(key a, counters b and c) */
  NNRUN_SHUFFLE = 24,  /*   i32 only: nnrun_shuffle(key a, position b, size c) */
  NNRUN_FUNCTION_COUNT
};

/* ---- Programs --------------------------------------------------------------------------------
 *
 * A program is a list of instructions over buffers. An instruction writes m x n elements, and may
 * sum k terms for each. Loops nest, and each open loop adds an axis: its iteration, from 0. */
#define NNRUN_MAX_DEPTH 6 /* in every version 1.x */
enum {
  NNRUN_AXIS_M = 0,
  NNRUN_AXIS_N = 1,
  NNRUN_AXIS_K = 2,
  NNRUN_AXIS_LOOP = 3, /* the outermost open loop; the one inside it is NNRUN_AXIS_LOOP + 1 */
  NNRUN_AXIS_COUNT = NNRUN_AXIS_LOOP + NNRUN_MAX_DEPTH
};

enum {
  /* The memory that `prepare` binds to it, in the host's byte order. It lasts from run to run. */
  NNRUN_BOUND = 0,
  /* Like a local variable in C: each iteration of the loop that owns it has a new one, with
   * undefined contents. The plugin keeps it wherever and however it likes, or not at all. */
  NNRUN_LOCAL = 1
};

typedef struct nnrun_buffer {
  int64_t count;    /* elements; may be 0 */
  uint32_t type;    /* NNRUN_F32... */
  uint32_t storage; /* NNRUN_BOUND or NNRUN_LOCAL */
  /* Of a local buffer: the index of the innermost NNRUN_LOOP instruction around all of its uses,
   * or -1 for none. Its operands have no stride along that loop or those outside it. */
  int32_t owner;
  uint32_t reserved;
} nnrun_buffer;

/* Values of nnrun_operand.buffer that name no buffer. */
enum { NNRUN_UNUSED = -1, NNRUN_CONSTANT = -2 };

/* At a point of the axes, an operand is element `offset + sum of stride[axis] * index[axis]` of its
 * buffer. Strides count elements and may be negative, or 0 to repeat. This struct never grows. */
typedef struct nnrun_operand {
  int32_t buffer; /* an index into the program's buffers, NNRUN_UNUSED or NNRUN_CONSTANT */
  uint32_t type;
  double constant; /* of NNRUN_CONSTANT: the value everywhere, exact in `type` */
  int64_t offset;
  int64_t stride[NNRUN_AXIS_COUNT];
} nnrun_operand;

/* Below, a, b and c are in[0], in[1] and in[2], taken at the point (m, n, k). */
enum {
  /* out = function(a, b, c), with as many inputs as it takes; the others are NNRUN_UNUSED. */
  NNRUN_MAP = 0,
  /* out = the element that a's offset and strides give, wrapped to i32. a is NNRUN_UNUSED. */
  NNRUN_IOTA = 1,
  /* out = a at the k that b names. b is i32, and is clamped to 0..k-1 first. */
  NNRUN_GATHER = 2,
  /* out = the sum over k of a; reals or i32. Its chains are `sum = function(sum, a)`, and its tree
   * applies the same function: NNRUN_ADD, or NNRUN_MAX on reals, whose chains start at -inf. */
  NNRUN_REDUCE = 3,
  /* out = the sum over k of a * b; reals. Its chains are `sum = fma(a, b, sum)`. a has no stride
   * along n, and b none along m. */
  NNRUN_MATMUL = 4,
  /* Runs the next `body` instructions `count` times. */
  NNRUN_LOOP = 5,
  /* out = the lower triangle L for which L L' = a; reals, with m = n. With s the chain that starts
   * at a(m, n) and goes `s = fma(-L(m, j), L(n, j), s)` for j from 0 up to n - 1:
   *   L(m, n) = s / L(n, n) below the diagonal, and L(n, n) = s > 0 ? sqrt(s) : NaN on it.
   * So after a pivot fails, all later ones are NaN. Above the diagonal a's values don't matter, and
   * out's become undefined. */
  NNRUN_CHOLESKY = 6,
  /* out = the X for which a X = b; reals, with k = m. a is a lower triangle over (m, k): its values
   * at k > m don't matter. X(m, n) = s / a(m, m), with s the chain that starts at b(m, n) and goes
   * `s = fma(-a(m, k), X(k, n), s)` for k from 0 up to m - 1. Negative strides make it a back
   * substitution. a has no stride along n. */
  NNRUN_SOLVE = 7,
  NNRUN_OPCODE_COUNT
};

/* Flags of a sum, that is of NNRUN_REDUCE or NNRUN_MATMUL. */
enum {
  /* The terms are the iterations of the innermost open loop: k is that loop's count, and a and b
   * step along the loop's axis, not along NNRUN_AXIS_K. The loop is independent, such sums stand
   * last in its body, and nothing else in it touches their results or writes their c. Those two
   * count as used outside the loop, and have no stride along it. */
  NNRUN_ACROSS = 1u << 0,
  /* The sum has one block, whose chain starts at c: a paused chain goes on. */
  NNRUN_CONTINUE = 1u << 1
};

/* Flags of a loop. */
enum {
  /* No iteration touches an element that another writes, so they may run in any order or all at
   * once. These are the rows of a batch, or the members of an ensemble. */
  NNRUN_INDEPENDENT = 1u << 2,
  /* Only the iterations in the range given to `run` take place, under their own numbers. A program
   * has at most one such loop; it is not independent, and all loops around it are. */
  NNRUN_RANGED = 1u << 3
};

/* A flag of NNRUN_MAP or of a sum. */
enum {
  /* Only the results with n <= m matter, and the others become undefined: a plugin may compute
   * them, or leave them out. */
  NNRUN_LOWER = 1u << 4
};

/* The host guarantees that:
 * - every element reached lies in its buffer, and no value that the host uses depends on an
 *   undefined one;
 * - `out` names a buffer, and no element twice;
 * - `out` overlaps no input, except that it may be the very same operand as an input of NNRUN_MAP
 *   or as the c of a continued sum;
 * - only the a of NNRUN_GATHER or NNRUN_SOLVE and the a and b of a sum have a stride along k, and
 *   never with NNRUN_ACROSS; these, and all inputs of NNRUN_CHOLESKY and NNRUN_SOLVE, name buffers;
 * - m, n, k and count are below 2^31. Any may be 0, except the k of NNRUN_GATHER. */
typedef struct nnrun_instruction {
  uint32_t opcode;
  uint32_t function; /* of NNRUN_MAP and NNRUN_REDUCE */
  uint32_t flags;
  uint32_t body;   /* of a loop: how many of the following instructions lie in it, at any depth */
  int64_t count;   /* of a loop */
  int64_t m, n, k; /* k: of a sum, NNRUN_GATHER and NNRUN_SOLVE */
  int64_t block;   /* of a sum: at least 1 */
  nnrun_operand out;
  nnrun_operand in[3]; /* a, b and c */
  const char* label;   /* for messages and profiles; never null */
} nnrun_instruction;

/* Flags of a program. */
enum {
  /* The plugin may reorder sums, contract, use its own math functions, and cut the f32 factors of
   * NNRUN_MATMUL to 10 bits of fraction. */
  NNRUN_FAST_MATH = 1u << 0
};

typedef struct nnrun_program {
  uint32_t size;
  uint32_t arithmetic_version;
  uint32_t flags;
  uint32_t buffer_count;
  uint32_t buffer_stride; /* bytes from one to the next */
  uint32_t instruction_count;
  uint32_t instruction_stride;
  uint32_t reserved;
  const nnrun_buffer* buffers;
  const nnrun_instruction* instructions;
} nnrun_program;

static inline const nnrun_buffer* nnrun_buffer_at(const nnrun_program* program, size_t index) {
  const char* first = (const char*)program->buffers;
  return (const nnrun_buffer*)(first + index * program->buffer_stride);
}

static inline const nnrun_instruction* nnrun_instruction_at(const nnrun_program* program,
                                                            size_t index) {
  const char* first = (const char*)program->instructions;
  return (const nnrun_instruction*)(first + index * program->instruction_stride);
}

static inline size_t nnrun_type_size(uint32_t type) { return type == NNRUN_F64 ? 8 : 4; }

/* ---- Errors ---------------------------------------------------------------------------------- */

typedef int32_t nnrun_status;
enum {
  NNRUN_OK = 0,
  NNRUN_INVALID = 1,       /* an argument breaks this header's rules */
  NNRUN_UNSUPPORTED = 2,   /* valid, but beyond this plugin or device */
  NNRUN_OUT_OF_MEMORY = 3, /* the device stays usable */
  NNRUN_FAILED = 4         /* the device or its driver failed; only releasing remains */
};

/* The host owns it, and always passes one. A call that fails writes a sentence for the user here
 * and leaves its other outputs alone. Text is UTF-8 and ends in a zero. This never grows. */
typedef struct nnrun_error {
  char message[2048];
} nnrun_error;

/* ---- Devices --------------------------------------------------------------------------------- */

enum { NNRUN_DEVICE_CPU = 0, NNRUN_DEVICE_GPU = 1, NNRUN_DEVICE_OTHER = 2 };

/* The host zeroes it and sets `size`; the plugin fills the other fields that it knows. */
typedef struct nnrun_device_info {
  uint32_t size;
  uint32_t kind;         /* NNRUN_DEVICE_CPU... */
  uint64_t types;        /* the set of types that it computes in; f32 and i32 at least */
  uint64_t memory_bytes; /* 0 if unknown */
  char name[256];
  /* All that could change a result from one day to the next: drivers, compilers, SIMD targets. */
  char driver[256];
  /* For each type, why the device can't keep the arithmetic rules in it; empty if it can. */
  char inexact[NNRUN_TYPE_COUNT][256]; /* stays three long: a later type gets its own field */
} nnrun_device_info;

typedef struct nnrun_device_options {
  uint32_t size;
  uint32_t threads; /* the most host threads to compute on; 0 for all */
  /* A folder for the plugin's own files, such as compiled kernels, or null to keep none. It may not
   * exist yet, and other processes share it. */
  const char* cache_folder;
} nnrun_device_options;

/* Each plugin defines these three for itself. */
typedef struct nnrun_device nnrun_device;
typedef struct nnrun_memory nnrun_memory;
typedef struct nnrun_executable nnrun_executable;

/* ---- The plugin ------------------------------------------------------------------------------
 *
 * Threads: calls that take no device may come from any thread at any time. Calls on one device
 * never overlap, but may come from different threads. Several devices, or one opened twice, may
 * be in use at once. A call leaves the thread's floating-point settings as it found them, and its
 * results don't depend on them. No exception or longjmp crosses a call.
 *
 * Order: writes, runs and reads on a device take effect in the order of their calls. `write` and
 * `run` may return earlier; if they fail later, the next `read` or `finish` says so at the latest.
 *
 * Lifetimes: whoever allocates frees. The host discards an executable before it releases memory
 * bound to it, and both before it closes their device; work may still be under way at any of the
 * three. A plugin keeps no pointer of the host's after a call returns. It is never unloaded. */
typedef struct nnrun_plugin {
  uint32_t size;
  uint16_t abi_major;
  uint16_t abi_minor;
  const char* name; /* what --backend takes: lower-case letters, digits and '_' */
  const char* version;
  /* What `prepare` accepts, as sets. The host refuses a program that needs more, by name. */
  uint64_t arithmetic_versions;
  uint64_t opcodes;
  uint64_t functions;

  /* Fails, with the reason, where there is no driver or no device. */
  nnrun_status (*count_devices)(uint32_t* count, nnrun_error* error);
  /* This and `open` give NNRUN_INVALID for an index that isn't below the count. */
  nnrun_status (*describe)(uint32_t index, nnrun_device_info* info, nnrun_error* error);
  nnrun_status (*open)(uint32_t index, const nnrun_device_options* options, nnrun_device** device,
                       nnrun_error* error);
  void (*close)(nnrun_device* device);

  /* The contents are undefined. `bytes` may be 0; too many give NNRUN_OUT_OF_MEMORY. */
  nnrun_status (*allocate)(nnrun_device* device, uint64_t bytes, nnrun_memory** memory,
                           nnrun_error* error);
  void (*release)(nnrun_device* device, nnrun_memory* memory);
  /* Offsets are in bytes. A range may be empty; one that leaves the memory gives NNRUN_INVALID. */
  nnrun_status (*write)(nnrun_device* device, nnrun_memory* memory, uint64_t offset,
                        const void* source, uint64_t bytes, nnrun_error* error);
  nnrun_status (*read)(nnrun_device* device, nnrun_memory* memory, uint64_t offset,
                       void* destination, uint64_t bytes, nnrun_error* error);

  /* Does all the slow work, once. `bindings` has an entry for each buffer: null for a local one,
   * and for a bound one a memory of its own that starts with the buffer and is at least as large.
   * An arithmetic version, opcode, function or flag that the plugin lacks gives
   * NNRUN_UNSUPPORTED. */
  nnrun_status (*prepare)(nnrun_device* device, const nnrun_program* program,
                          nnrun_memory* const* bindings, nnrun_executable** executable,
                          nnrun_error* error);
  void (*discard)(nnrun_device* device, nnrun_executable* executable);
  /* Runs the whole program, its ranged loop over those of its iterations in [first, end),
   * which may be none. A program without such a loop ignores the range. */
  nnrun_status (*run)(nnrun_device* device, nnrun_executable* executable, uint64_t first,
                      uint64_t end, nnrun_error* error);
  /* Waits for all earlier calls. */
  nnrun_status (*finish)(nnrun_device* device, nnrun_error* error);

  /* An optional part's table, valid for ever, or null for a name that the plugin doesn't know. */
  const void* (*extension)(const char* name);
} nnrun_plugin;

/* A plugin is a shared library named nnrun-<name>.so that exports this one function. It is quick,
 * and succeeds without a driver or device. The table is valid for ever, and has no null field. */
#define NNRUN_ENTRY_NAME "nnrun_plugin_entry"
#if defined(_WIN32)
__declspec(dllexport)
#elif defined(__GNUC__)
__attribute__((visibility("default")))
#endif
const nnrun_plugin*
nnrun_plugin_entry(void);

#ifdef __cplusplus
}
#endif

#endif /* NNRUN_ABI_H */
