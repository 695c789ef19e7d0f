#pragma once

#include <map>
#include <string>
#include <string_view>

namespace nnrun::gpu {

/// The text of a file in templates/, or of "nnrun/math...h", as embedded at build time.
std::string_view embedded_file(std::string_view name);

/// That text, with the embedded files that it includes put in their places.
std::string with_includes(std::string_view name);

/// Text for a `$NAME` in a template.
struct Filling {
  Filling(std::string value) : text(std::move(value)) {}
  Filling(const char* value) : text(value) {}
  Filling(std::integral auto value) : text(std::to_string(static_cast<int64_t>(value))) {}
  std::string text;
};
using Fillings = std::map<std::string, Filling, std::less<>>;

/// A template without its comments, and with each `$NAME` replaced.
std::string fill(std::string_view name, const Fillings& fillings);

}  // namespace nnrun::gpu
