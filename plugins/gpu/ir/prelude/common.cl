// What all kernels share, in either dialect.
#include "nnrun/math.h"

#define LEAST(a, b) ((b) < (a) ? (b) : (a))
#define GREATEST(a, b) ((a) < (b) ? (b) : (a))

// These move 1, 2 or 4 aligned elements between memory and registers in one instruction.
#define LOAD1(space, type, registers, address) (registers)[0] = *(address)
#define LOAD2(space, type, registers, address)             \
  do {                                                     \
    const type##2 pair = *(const space type##2*)(address); \
    (registers)[0] = pair.x;                               \
    (registers)[1] = pair.y;                               \
  } while (0)
#define LOAD4(space, type, registers, address)                     \
  do {                                                             \
    const type##_quad quad = *(const space type##_quad*)(address); \
    (registers)[0] = quad.x;                                       \
    (registers)[1] = quad.y;                                       \
    (registers)[2] = quad.z;                                       \
    (registers)[3] = quad.w;                                       \
  } while (0)
#define STORE1(space, type, address, registers) *(address) = (registers)[0]
#define STORE2(space, type, address, registers) \
  do {                                          \
    type##2 pair;                               \
    pair.x = (registers)[0];                    \
    pair.y = (registers)[1];                    \
    *(space type##2*)(address) = pair;          \
  } while (0)
#define STORE4(space, type, address, registers) \
  do {                                          \
    type##_quad quad;                           \
    quad.x = (registers)[0];                    \
    quad.y = (registers)[1];                    \
    quad.z = (registers)[2];                    \
    quad.w = (registers)[3];                    \
    *(space type##_quad*)(address) = quad;      \
  } while (0)
