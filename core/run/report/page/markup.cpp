#include "run/report/page/markup.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <cmath>

namespace nnrun::page {
namespace {

bool is_invisible(int32_t code) {
  // Persian and emoji are spelled with the two joiners. XML has no U+FFFE or U+FFFF.
  if (code == 0x200C || code == 0x200D) return false;
  const utf8proc_category_t kind = utf8proc_category(code);
  return kind == UTF8PROC_CATEGORY_CC || kind == UTF8PROC_CATEGORY_CF ||
         kind == UTF8PROC_CATEGORY_ZL || kind == UTF8PROC_CATEGORY_ZP || (code | 1) == 0xFFFF;
}

}  // namespace

std::string escaped(std::string_view text, size_t most) {
  std::string markup;
  for (; !text.empty() && most > 0; --most) {
    int32_t code = 0;
    const auto length =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
    if (length < 0) {
      markup += fmt::format("\\x{:02X}", static_cast<uint8_t>(text.front()));
    } else if (is_invisible(code)) {
      markup += fmt::format("\\u{:04X}", code);
    } else if (std::string_view("<>&\"'").find(text.front()) != text.npos) {
      markup += fmt::format("&#{};", code);
    } else {
      markup += text.substr(0, length);
    }
    text.remove_prefix(length < 0 ? 1 : length);
  }
  return text.empty() ? markup : markup + "…";
}

std::string quoted_name(std::string_view name, size_t most) {
  return element("bdi", escaped(name, most));
}

std::string element(std::string_view tag, std::string_view content, std::string_view classes) {
  return classes.empty() ? fmt::format("<{0}>{1}</{0}>", tag, content)
                         : fmt::format(R"(<{0} class="{2}">{1}</{0}>)", tag, content, classes);
}

std::string note(std::string_view content) { return element("p", content, "note") + "\n"; }

std::string table(std::string_view head, std::string_view body, std::string_view classes) {
  return element("div", element("table", element("thead", head) += body, classes), "scrolls") +
         "\n";
}

std::string grouped(int64_t count) {
  std::string digits = std::to_string(std::abs(count));
  for (auto place = std::ssize(digits) - 3; place > 0; place -= 3)
    digits.insert(digits.begin() + place, ',');
  return fmt::format("{}{}", count < 0 ? "−" : "", digits);
}

std::string figure(double value, int digits) {
  if (std::isnan(value)) return "–";
  if (value < 0) return "−" + figure(-value, digits);
  if (std::isinf(value)) return "∞";
  if (value >= std::pow(10.0, digits) - 0.5 && value < 1e9) {
    return grouped(static_cast<int64_t>(std::llround(value)));
  }
  std::string text = fmt::format("{:.{}g}", std::abs(value), digits);
  const size_t mark = text.find('e');
  if (mark == text.npos) return text;
  return text.substr(0, mark + 1) + grouped(int64_t{std::stoi(text.substr(mark + 1))});
}

std::string percent(double share) {
  if (!std::isfinite(share)) return "–";
  if (share > 0 && share < 0.0005) return "&#60;0.1%";
  if (share < 1 && share >= 0.9995) return "&#62;99.9%";
  if (share == 0 || share >= 1) return figure(100 * share, 3) + "%";
  return fmt::format("{:.1f}%", 100 * share);
}

std::string split_word(std::string_view split) {
  return std::string(split == "train" ? "training" : split);
}

}  // namespace nnrun::page
