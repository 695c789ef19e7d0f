#include "io/matlab/mat_value.hpp"

#include "base/encoding.hpp"
#include "base/memory.hpp"
#include "data/unicode.hpp"
#include "io/readers/elements.hpp"

namespace nnrun {
namespace {

const MatValue& no_value() {
  static const MatValue none;
  return none;
}

std::vector<double> elements_of(const MatValue& value) {
  const Widen widen = widen_for(value.header);
  if (!widen) return {};
  require_memory(value.bytes.size() / value.header.element_size * sizeof(double));
  std::vector<double> elements(value.bytes.size() / value.header.element_size);
  widen(value.bytes.data(), elements);
  return elements;
}

}  // namespace

std::vector<double> MatValue::numbers() const {
  return kind == Kind::numbers ? elements_of(*this) : std::vector<double>();
}

std::vector<std::string> MatValue::texts() const {
  std::vector<std::string> rows;
  if (kind == Kind::cells) {
    for (const MatValue& item : items) rows.push_back(item.kind == Kind::chars ? item.text() : "");
  }
  if (kind != Kind::chars || count() == 0 || bytes.empty()) return rows;
  const std::vector<double> elements = elements_of(*this);
  rows.resize(std::min(shape()[0], elements.size()));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::vector<double> units;
    for (std::size_t i = row; i < elements.size(); i += rows.size()) units.push_back(elements[i]);
    if (header.element_size > 1) {
      rows[row] = from_utf16(units);
    } else {
      for (const double unit : units) rows[row] += static_cast<char>(static_cast<int>(unit));
      make_utf8(rows[row]);
    }
    if (!is_ascii(rows[row])) rows[row] = composed(rows[row]);
  }
  return rows;
}

std::string MatValue::text() const {
  std::vector<std::string> all = texts();
  return all.empty() ? "" : std::move(all[0]);
}

const MatValue& MatValue::cell(std::size_t index) const {
  return kind == Kind::cells && index < items.size() ? items[index] : no_value();
}

const MatValue& MatObject::operator[](std::string_view name) const {
  for (const auto& [own, value] : fields) {
    if (own == name) return *value;
  }
  return no_value();
}

std::string from_utf16(std::span<const double> units) {
  const bool is_plain = std::ranges::all_of(units, [](double it) { return it >= 0 && it < 128; });
  std::string bytes, text;
  for (const double unit : units) {
    const int code = unit >= 0 && unit <= UINT16_MAX ? static_cast<int>(unit) : '?';
    bytes += static_cast<char>(code);
    if (!is_plain) bytes += static_cast<char>(code >> 8);
  }
  if (is_plain) return bytes;
  Decoder(Encoding::utf16le).decode(bytes, text);
  return text;
}

}  // namespace nnrun
