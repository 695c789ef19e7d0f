#pragma once

#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string_view>
#include <tuple>

#include "base/error.hpp"

// For the readers of stored files, which trust nothing in them.
namespace nnrun {

inline nlohmann::json parse_stored_json(std::string_view text) {
  constexpr int max_depth = 16;
  // This pass keeps nothing: with a callback, keeping n objects side by side takes n^2 steps.
  std::ignore = nlohmann::json::parse(text, [](int depth, auto /*event*/, const auto& /*value*/) {
    if (depth > max_depth) throw std::runtime_error("its header nests too deep");
    return false;
  });
  return nlohmann::json::parse(text);
}

inline int64_t whole_number(const nlohmann::json& value) {
  if (!value.is_number_unsigned() || value.get<int64_t>() < 0) {
    throw std::runtime_error("a size is no whole number");
  }
  return value.get<int64_t>();
}

/// Turns whatever `read` finds wrong with a file into an InputError that names it.
template <typename Read>
auto reading_stored(std::string_view kind, std::string_view name, const Read& read) {
  try {
    return read();
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const nlohmann::json::exception&) {
    throw InputError("{}: not a usable {}: its header is damaged", name, kind);
  } catch (const std::exception& error) {
    throw InputError("{}: not a usable {}: {}", name, kind, error.what());
  }
}

}  // namespace nnrun
