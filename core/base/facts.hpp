#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace nnrun {

struct Fact {
  std::string topic, text;

  bool operator==(const Fact&) const = default;
};

/// Puts it after the last fact with the topic `after`, or without any at the end.
void add_fact(std::vector<Fact>& facts, std::string_view after, Fact fact);

/// Two columns, with long texts wrapped.
std::string facts_text(const std::vector<Fact>& facts);

using Row = std::vector<std::string>;

/// Left-aligned columns. All rows are equally long.
std::string table_text(const std::vector<Row>& rows, std::string_view indent = "");

/// "1.5 GB"
std::string size_text(uint64_t bytes);
/// "35.1 us"
std::string duration_text(double seconds);
/// "1 epoch", "2 epochs"
std::string counted(std::integral auto count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

/// In quotes and with escapes, as TOML has it.
std::string toml_string(std::string_view text);

}  // namespace nnrun
