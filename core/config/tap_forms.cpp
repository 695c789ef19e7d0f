#include "config/tap_forms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include "config/forms.hpp"
#include "config/network_keys.hpp"

namespace nnrun::form {
namespace {

std::optional<std::int64_t> parse_whole(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

std::pair<std::int64_t, std::int64_t> read_range(const JobValue& value, const Whole& delay) {
  if (value.kind != JobValue::Kind::text) return {delay.read(value), delay.read(value)};
  const std::string_view text = value.text;
  const std::size_t colon = text.find(':');
  const auto first = parse_whole(text.substr(0, colon));
  const auto last = colon == text.npos ? first : parse_whole(text.substr(colon + 1));
  if (!first || !last) value.expected("delays such as [1, 2, 3] or \"1:3\"");
  if (*first > *last)
    value.refuse(fmt::format("the range is empty; write \"{}:{}\"", *last, *first));
  if (*first < delay.low || *last > delay.high) {
    value.expected(fmt::format("delays from {} to {}", delay.low, delay.high));
  }
  return {*first, *last};
}

}  // namespace

Delays Taps::read(const JobValue& value) const {
  Delays delays;
  for (const JobValue& item : value.as_list()) {
    const auto [first, last] = read_range(item, {lowest, longest});
    for (std::int64_t delay = first; delay <= last; ++delay) delays.push_back(delay);
    if (std::ssize(delays) > 2 * longest + 1) break;  // Some delay has come twice by now.
  }
  std::ranges::sort(delays);
  if (const auto twice = std::ranges::adjacent_find(delays); twice != delays.end()) {
    value.refuse(fmt::format("the delay {} is listed twice", *twice));
  }
  if (delays.empty() && !may_be_empty)
    value.refuse("the list names no delay; [0] is the same step");
  return delays;
}

std::string Taps::write(const Delays& delays) {
  if (delays.size() > 2 && delays.back() - delays.front() + 1 == std::ssize(delays)) {
    return fmt::format("\"{}:{}\"", delays.front(), delays.back());
  }
  return List<Whole>{}.write(delays);
}

std::vector<Connection> Connections::read(const JobValue& value) {
  if (value.kind != JobValue::Kind::table || value.items.empty()) {
    value.expected("a table of sources and their delays, such as { p1 = [0, 1] }");
  }
  std::vector<Connection> connections;
  for (const JobValue& member : value.items) {
    check_part_name(member.name, member);
    // Read first: after a throw within the braces, GCC 12 would destroy the inner ones twice.
    Delays delays = Taps{}.read(member);
    connections.push_back({member.name, {{member.key, member.where}, std::move(delays)}});
  }
  std::ranges::sort(connections, {}, &Connection::source);
  return connections;
}

std::string Connections::write(const std::vector<Connection>& connections) {
  std::string text;
  for (const auto& [source, delays] : connections) {
    text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", source, Taps::write(*delays));
  }
  return "{ " + text + " }";
}

}  // namespace nnrun::form
