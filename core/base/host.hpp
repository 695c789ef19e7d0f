#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// What this process knows of where it runs.
namespace nnrun {

std::string host_name();
int64_t process_id();

/// The cores that this process may run on.
int64_t allowed_cores();

/// Each as "NAME=value".
std::vector<std::string_view> environment_variables();

}  // namespace nnrun
