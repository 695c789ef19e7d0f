#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// The spelling of HTML. A user's text enters the page only through `escaped` or `quoted_name`.
namespace nnrun::page {

/// For an element or an attribute. Characters that control or hide are spelled out, as in \u202E,
/// and an ellipsis stands for all after the first `most`.
std::string escaped(std::string_view text, size_t most = 2000);
/// A column's name or a label, whose direction of writing stays its own.
std::string quoted_name(std::string_view name, size_t most = 80);

std::string element(std::string_view tag, std::string_view content, std::string_view classes = "");
/// Small print.
std::string note(std::string_view content);
/// It scrolls sideways where the screen is too narrow.
std::string table(std::string_view head, std::string_view body, std::string_view classes);

/// "12,345"
std::string grouped(int64_t count);
inline std::string grouped(size_t count) { return grouped(static_cast<int64_t>(count)); }
/// With at least `digits` significant ones, less trailing zeros. A dash for NaN.
std::string figure(double value, int digits = 4);
/// "12.3%", and "100%" or "0%" only if it is.
std::string percent(double share);
/// "training" for "train"
std::string split_word(std::string_view split);

}  // namespace nnrun::page
