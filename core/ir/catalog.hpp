#pragma once

#include <cstdint>
#include <string_view>

namespace nnrun {

/// What nnrun/abi.h says of an elementwise function, as data.
struct FunctionInfo {
  std::string_view name;
  int arity;
  bool takes_reals;
  bool takes_i32;
};

const FunctionInfo& function_info(uint32_t function);
std::string_view opcode_name(uint32_t opcode);
std::string_view type_name(uint32_t type);

}  // namespace nnrun
