#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/tuple.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>
#include <string>

// Values as bytes, for another rank or process of the same program. A struct lists its fields in a
// member `void serialize(auto& archive)`.
namespace nnrun {

template <typename T>
std::string serialized(const T& value) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive{stream}(value);
  return std::move(stream).str();
}

/// Throws if the bytes end early.
template <typename T>
T deserialized(std::string bytes) {
  std::istringstream stream(std::move(bytes));
  T value{};
  cereal::BinaryInputArchive{stream}(value);
  return value;
}

void send_values(std::ostream& stream, const auto&... values) {
  cereal::BinaryOutputArchive{stream}(values...);
  stream.flush();
}

/// False if the stream ends first.
bool receive_values(std::istream& stream, auto&... values) try {
  cereal::BinaryInputArchive{stream}(values...);
  return true;
} catch (const cereal::Exception&) {
  return false;
}

}  // namespace nnrun
