#include "api/arrow.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <deque>
#include <nlohmann/json.hpp>
#include <system_error>

#include "base/error.hpp"
#include "io/readers/elements.hpp"

// Arrow's C data interface has no library: each side declares these layouts itself.
struct ArrowSchema {
  const char *format, *name, *metadata;
  int64_t flags, n_children;
  ArrowSchema **children, *dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  ArrowArray **children, *dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema* out);
  int (*get_next)(ArrowArrayStream*, ArrowArray* out);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

namespace nnrun::api {
namespace {

template <typename T>
struct Owned : T {
  Owned() : T{} {}
  Owned(const Owned&) = delete;
  ~Owned() {
    if (this->release != nullptr) this->release(this);
  }
};

/// One value of an array, or of its dictionary.
struct Slot {
  const ArrowArray* array = nullptr;  ///< Null for a missing value
  int64_t index = 0;                  ///< With the array's offset

  const char* address(size_t size, int buffer = 1) const {
    return static_cast<const char*>(array->buffers[buffer]) + index * static_cast<int64_t>(size);
  }
  template <typename T>
  T value(size_t later = 0) const {
    T found;
    std::memcpy(&found, address(sizeof(T)) + later * sizeof(T), sizeof(T));
    return found;
  }
  bool bit(int buffer) const {
    return (static_cast<const uint8_t*>(array->buffers[buffer])[index / 8] >> index % 8 & 1) != 0;
  }
  int64_t signed_value(size_t size) const {
    return size == 4 ? value<int32_t>() : value<int64_t>();
  }
};

Slot slot_at(const ArrowArray& array, int64_t index) {
  const Slot slot{&array, array.offset + index};
  const bool is_present =
      array.n_buffers > 0 && (array.null_count == 0 || array.buffers[0] == nullptr || slot.bit(0));
  return is_present ? slot : Slot();
}

/// A format that is a plain number.
struct NumberFormat {
  explicit NumberFormat(std::string_view format) {
    constexpr std::pair<char, std::string_view> by_size[] = {
        {'i', "csil"}, {'u', "CSIL"}, {'f', " efg"}};
    for (const auto& [kind, letters] : by_size) {
      if (format.size() != 1 || letters.find(format) == letters.npos) continue;
      size = size_t{1} << letters.find(format);
      widen = widen_for({kind, size, std::endian::native == std::endian::big});
    }
  }

  double of(Slot slot) const {
    double value = NAN;
    if (slot.array != nullptr) widen(slot.address(size), {&value, 1});
    return value;
  }

  size_t size = 0;
  Widen widen = nullptr;
};

template <typename Offset>
std::string_view text_between_offsets(Slot slot) {
  const auto start = slot.value<Offset>(), end = slot.value<Offset>(1);
  return {static_cast<const char*>(slot.array->buffers[2]) + start,
          static_cast<size_t>(end - start)};
}

/// A view holds a short text itself, and else tells in which buffer it lies, and where.
std::string_view text_of_view(Slot slot) {
  constexpr size_t longest_inline = 12;
  const auto [length, start, buffer, offset] = slot.value<std::array<uint32_t, 4>>();
  if (length <= longest_inline) return {slot.address(16) + sizeof length, length};
  return {static_cast<const char*>(slot.array->buffers[2 + buffer]) + offset, length};
}

/// One column of all the batches.
class ArrowColumn {
 public:
  ArrowColumn(const ArrowSchema& schema, int64_t position,
              const std::deque<Owned<ArrowArray>>& batches, TableBuilder& builder)
      : format_((schema.dictionary != nullptr ? *schema.dictionary : schema).format),
        builder_(builder) {
    const NumberFormat indices(schema.format);
    for (const ArrowArray& batch : batches) {
      const ArrowArray& array = *batch.children[position];
      for (int64_t row = 0; row < batch.length; ++row) {
        Slot slot = slot_at(array, batch.offset + row);
        if (slot.array != nullptr && schema.dictionary != nullptr)
          slot = slot_at(*array.dictionary, static_cast<int64_t>(indices.of(slot)));
        slots_.push_back(slot);
      }
    }
  }

  /// None for a type that no cell of a table has.
  std::optional<TableBuilder::Cells> cells() {
    if (format_ == "l") return integers<int64_t>();
    if (format_ == "L") return integers<uint64_t>();
    if (format_ == "n") return builder_.numbers(std::vector<double>(slots_.size(), NAN));
    if (const NumberFormat number(format_); number.widen != nullptr)
      return builder_.numbers(each<double>(NAN, [&](Slot slot) { return number.of(slot); }));
    if (format_ == "b") return texts([](Slot slot) { return slot.bit(1) ? "True" : "False"; });
    if (format_ == "u") return texts(text_between_offsets<int32_t>);
    if (format_ == "U") return texts(text_between_offsets<int64_t>);
    if (format_ == "vu") return texts(text_of_view);
    if (format_.starts_with("d:")) return decimals();
    if (format_.starts_with('t') && format_.size() >= 3) return temporal(format_[1], format_[2]);
    return std::nullopt;
  }

 private:
  template <typename T>
  std::vector<T> each(T missing, const auto& read) const {
    std::vector<T> values;
    values.reserve(slots_.size());
    for (const Slot slot : slots_) values.push_back(slot.array != nullptr ? read(slot) : missing);
    return values;
  }

  TableBuilder::Cells texts(const auto& read) {
    return builder_.texts(each<std::string_view>("", read));
  }

  template <typename T>
  TableBuilder::Cells integers() {
    return builder_.integers(slots_.size(), [&](size_t row) {
      const Slot slot = slots_[row];
      return slot.array != nullptr ? std::optional(slot.value<T>()) : std::nullopt;
    });
  }

  /// "d:PRECISION,SCALE" or "d:PRECISION,SCALE,BITS". Going through the digits rounds only once.
  std::optional<TableBuilder::Cells> decimals() {
    __extension__ using Wide = __int128;
    const std::string_view rest = format_.substr(format_.find(',') + 1);
    const bool is_wide = rest.find(',') == rest.npos || rest.ends_with(",128");
    if (rest.ends_with(",256")) return std::nullopt;
    const int scale = std::stoi(std::string(rest));
    const auto read = [&](Slot slot) {
      const Wide whole =
          is_wide ? slot.value<Wide>() : slot.signed_value(rest.ends_with(",32") ? 4 : 8);
      return parse_number(fmt::format("{}e{}", whole, -scale), '.').value_or(NAN);
    };
    return builder_.numbers(each<double>(NAN, read));
  }

  /// A date, a time of day, a timestamp, or a duration, which becomes seconds.
  std::optional<TableBuilder::Cells> temporal(char kind, char unit) {
    if (kind == 'i') return std::nullopt;
    const int64_t per_second = unit == 'n'   ? 1'000'000'000
                               : unit == 'u' ? 1'000'000
                               : unit == 'm' ? 1000
                                             : 1;
    const size_t size = unit == 'D' || (kind == 't' && per_second <= 1000) ? 4 : 8;
    const auto ticks = [&](Slot slot) {
      return slot.signed_value(size) * (unit == 'D' ? 86400 : 1);
    };
    if (kind == 'D') {
      return builder_.numbers(each<double>(NAN, [&](Slot slot) {
        return static_cast<double>(ticks(slot)) / static_cast<double>(per_second);
      }));
    }
    const bool has_zone = format_.size() > std::strlen("tss:");
    return builder_.times(each<int64_t>(no_time, ticks), per_second,
                          kind == 't' ? TimeForm::time_of_day
                          : has_zone  ? TimeForm::utc
                                      : TimeForm::local);
  }

  std::string_view format_;
  TableBuilder& builder_;
  std::vector<Slot> slots_;
};

/// The columns in which pandas has stored a frame's index, by the table's metadata.
nlohmann::json pandas_index(const char* metadata) {
  if (metadata == nullptr) return nlohmann::json::array();
  const auto number = [&] {
    int32_t value = 0;
    std::memcpy(&value, std::exchange(metadata, metadata + sizeof value), sizeof value);
    return static_cast<size_t>(value);
  };
  const auto text = [&] {
    const size_t size = number();
    return std::string_view(std::exchange(metadata, metadata + size), size);
  };
  for (size_t left = number(); left > 0; --left) {
    const std::string_view key = text(), value = text();
    if (key != "pandas") continue;
    const auto about = nlohmann::json::parse(value, nullptr, false);
    if (about.contains("index_columns")) return about.at("index_columns");
  }
  return nlohmann::json::array();
}

struct Field {
  int64_t position;
  std::string name;
  bool is_time;

  bool is_unnamed_index() const { return name.starts_with("__index_level_"); }
};

/// A pandas index is data only if it has times. Another one may well give the target away.
std::vector<Field> fields_to_read(const ArrowSchema& schema) {
  const nlohmann::json index = pandas_index(schema.metadata);
  std::vector<Field> levels, fields;
  for (int64_t position = 0; position < schema.n_children; ++position) {
    const ArrowSchema& own = *schema.children[position];
    Field field{position, own.name != nullptr ? own.name : "",
                std::string_view(own.format).starts_with("ts")};
    const bool is_level =
        field.is_unnamed_index() ||
        std::find(index.begin(), index.end(), nlohmann::json(field.name)) != index.end();
    (is_level ? levels : fields).push_back(std::move(field));
  }
  if (std::ranges::none_of(levels, &Field::is_time)) return fields;
  for (std::ptrdiff_t kept = 0; Field & level : levels) {
    if (level.is_unnamed_index() && level.is_time) level.name = "time";
    if (!level.is_unnamed_index() && std::ranges::count(fields, level.name, &Field::name) == 0)
      fields.insert(fields.begin() + kept++, std::move(level));
  }
  return fields;
}

}  // namespace

void add_arrow_columns(ArrowArrayStream& stream, std::string_view name, TableBuilder& builder) {
  if (stream.release == nullptr) throw InputError("{}: its Arrow stream has been released", name);
  const auto check = [&](int failure) {
    if (failure == 0) return;
    const char* message = stream.get_last_error(&stream);
    throw InputError("{}: {}", name, message ? message : std::generic_category().message(failure));
  };
  Owned<ArrowSchema> schema;
  check(stream.get_schema(&stream, &schema));
  if (std::string_view(schema.format) != "+s")
    throw InputError("{}: its Arrow stream holds one column, and no table", name);
  auto& batches = *builder.hold(std::make_unique<std::deque<Owned<ArrowArray>>>());
  do {
    check(stream.get_next(&stream, &batches.emplace_back()));
  } while (batches.back().release != nullptr);
  batches.pop_back();
  for (const auto& [position, column, is_time] : fields_to_read(schema)) {
    const ArrowSchema& own = *schema.children[position];
    auto cells = ArrowColumn(own, position, batches, builder).cells();
    if (!cells) {
      throw InputError(
          "{}: column {} holds no numbers, texts or times (its Arrow format is {}); leave it out",
          name, in_quotes(column), in_quotes(own.format));
    }
    builder.add({column, std::move(*cells), own.dictionary != nullptr});
  }
}

}  // namespace nnrun::api
