#pragma once

#include <string>

namespace nnrun {

/// A report's JSON. A path or a driver's name in it need not be UTF-8.
template <typename Json>
std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace nnrun
