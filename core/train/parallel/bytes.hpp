#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

// Values as bytes, for another rank of the same program.
namespace nnrun {

template <typename T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T>;

class ByteWriter {
 public:
  template <typename... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }
  /// Writes whether it has a value, and says so.
  template <typename T>
  bool presence(const std::optional<T>& value) {
    put(value.has_value());
    return value.has_value();
  }
  std::string take() { return std::move(bytes_); }

 private:
  template <typename T>
  void put(const std::optional<T>& value) {
    if (presence(value)) put(*value);
  }
  template <typename T>
  void put(const T& value) {
    if constexpr (Plain<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof(T));
    } else {
      put(uint64_t{value.size()});
      if constexpr (Plain<typename T::value_type>) {
        bytes_.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof(value[0]));
      } else {
        for (const auto& element : value) put(element);
      }
    }
  }

  std::string bytes_;
};

/// Reads what a ByteWriter wrote, in the same order and types.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : bytes_(bytes) {}

  template <typename... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }
  /// Reads whether it has a value, and if so makes one to be filled.
  template <typename T>
  bool presence(std::optional<T>& value) {
    bool has_value = false;
    get(has_value);
    value = has_value ? std::optional(T{}) : std::nullopt;
    return has_value;
  }
  bool is_done() const { return bytes_.empty(); }

 private:
  template <typename T>
  void get(std::optional<T>& value) {
    if (presence(value)) get(*value);
  }
  template <typename T>
  void get(T& value) {
    if constexpr (Plain<T>) {
      copy_to(&value, sizeof(T));
    } else {
      uint64_t size = 0;
      get(size);
      value.resize(size);
      if constexpr (Plain<typename T::value_type>) {
        if (size > 0) copy_to(value.data(), size * sizeof(value[0]));
      } else {
        for (auto& element : value) get(element);
      }
    }
  }

  void copy_to(void* place, size_t count) {
    if (count > bytes_.size()) throw std::logic_error("a message from another rank ends early");
    std::memcpy(place, bytes_.data(), count);
    bytes_.remove_prefix(count);
  }

  std::string_view bytes_;
};

}  // namespace nnrun
