#pragma once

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
/// One object. A topic that comes several times has its texts on lines of their own.
std::string facts_json(const std::vector<Fact>& facts);

/// "1.5 GB"
std::string size_text(uint64_t bytes);
/// "35.1 us"
std::string duration_text(double seconds);
/// "1 epoch", "2 epochs"
std::string counted(int64_t count, std::string_view noun);

}  // namespace nnrun
