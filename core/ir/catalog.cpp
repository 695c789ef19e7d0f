#include "ir/catalog.hpp"

#include <array>

#include "nnrun/abi.h"

namespace nnrun {

const FunctionInfo& function_info(uint32_t function) {
  static constexpr auto table = std::to_array<FunctionInfo>({
      {"copy", 1, true, true},       {"convert", 1, true, true}, {"low_bits", 1, true, false},
      {"high_bits", 1, true, false}, {"negate", 1, true, false}, {"abs", 1, true, false},
      {"sqrt", 1, true, false},      {"exp", 1, true, false},    {"log", 1, true, false},
      {"log1p", 1, true, false},     {"tanh", 1, true, false},   {"sigmoid", 1, true, false},
      {"erfc", 1, true, false},      {"add", 2, true, true},     {"subtract", 2, true, true},
      {"multiply", 2, true, true},   {"divide", 2, true, false}, {"min", 2, true, true},
      {"max", 2, true, true},        {"less", 2, true, true},    {"equal", 2, true, true},
      {"fma", 3, true, false},       {"select", 3, true, true},  {"random", 3, false, true},
      {"shuffle", 3, false, true},
  });
  static_assert(table.size() == NNRUN_FUNCTION_COUNT);
  return table.at(function);
}

std::string_view opcode_name(uint32_t opcode) {
  static constexpr auto table = std::to_array<std::string_view>(
      {"map", "iota", "gather", "reduce", "matmul", "loop", "cholesky", "solve"});
  static_assert(table.size() == NNRUN_OPCODE_COUNT);
  return table.at(opcode);
}

std::string_view type_name(uint32_t type) {
  static constexpr std::array<std::string_view, NNRUN_TYPE_COUNT> table{"f32", "f64", "i32"};
  return table.at(type);
}

}  // namespace nnrun
