#include "io/matlab/mat_columns.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/memory.hpp"
#include "data/time_parts.hpp"
#include "io/readers/elements.hpp"

namespace nnrun {
namespace {

using Texts = std::vector<std::string>;
using Doubles = std::vector<double>;

/// Words of 64 bits: a version, the axes, each text's length, and then the texts in UTF-16.
Texts texts_of_strings(const MatValue& stored) {
  constexpr double is_missing = 0x1p63;
  const Doubles words = stored.numbers();
  if (stored.header.element_size != 8 || words.size() < 4 || words[1] != 2) return {};
  const double count = words[2] * words[3];
  if (!(count >= 0 && count <= static_cast<double>(words.size() - 4))) return {};
  const auto lengths = std::span(words).subspan(4, static_cast<std::size_t>(count));
  const Doubles units = MatValue{MatValue::Kind::numbers,
                                 false,
                                 {'u', 2, stored.header.big_endian},
                                 stored.bytes.substr(8 * (4 + lengths.size()))}
                            .numbers();
  Texts texts;
  for (std::span rest(units); const double length : lengths) {
    if (!(length >= is_missing || (length >= 0 && length <= static_cast<double>(rest.size()))))
      return {};
    const std::size_t size = length >= is_missing ? 0 : static_cast<std::size_t>(length);
    texts.push_back(from_utf16(rest.first(size)));
    rest = rest.subspan(size);
  }
  return texts;
}

Texts texts_of_categories(const MatObject& object) {
  const Texts names = object["categoryNames"].texts();
  const Doubles codes = object["codes"].numbers();
  std::size_t longest = 0;
  for (const std::string& name : names) longest = std::max(longest, name.size());
  require_memory(codes.size() * (sizeof(std::string) + longest));
  Texts texts;
  for (const double code : codes) {
    const bool is_defined = code >= 1 && code <= static_cast<double>(names.size());
    texts.push_back(is_defined ? names[static_cast<std::size_t>(code) - 1] : "");
  }
  return texts;
}

/// Of a datetime since 1970, or of a duration. Both count milliseconds.
Doubles seconds_in(const MatObject& object) {
  Doubles seconds = object[object.class_name == "datetime" ? "data" : "millis"].numbers();
  for (double& it : seconds) it /= 1000;
  return seconds;
}

/// Times that count from a start are written as dates too, so that they are taken for the time.
ArchiveColumn time_column(const std::string& name, const Doubles& seconds, bool is_calendar) {
  const bool is_clock =
      !is_calendar && std::ranges::all_of(seconds, [](double it) { return it >= 0 && it < 86400; });
  require_memory(seconds.size() * 2 * sizeof(std::string));
  Texts texts(seconds.size());
  std::ranges::transform(seconds, texts.begin(), is_clock ? clock_text : date_text);
  return {name, std::move(texts)};
}

Doubles even_times(double first, double step, std::size_t count) {
  Doubles times(count);
  for (std::size_t i = 0; i < count; ++i) times[i] = first + static_cast<double>(i) * step;
  return times;
}

double first_of(const Doubles& numbers, double otherwise) {
  return numbers.empty() ? otherwise : numbers[0];
}

std::optional<ArchiveColumn> row_times(const MatFile& file, const MatObject& table,
                                       std::size_t rows) {
  const MatObject times = file.object(table["rowTimes"]);
  const std::string name = table["dimNames"].text();
  if (!times.class_name.empty())
    return time_column(name, seconds_in(times), times.class_name == "datetime");
  const MatObject origin = file.object(times["origin"]);
  const double step = 1 / first_of(times["sampleRate"].numbers(), NAN);
  const double first = first_of(seconds_in(origin), 0);
  if (std::isfinite(step))
    return time_column(name, even_times(first, step, rows), origin.class_name == "datetime");
  return std::nullopt;  // Steps of months have no rate.
}

/// A variable of several columns gives NAME_1, NAME_2... as `writetable` does.
void add_variable(const MatFile& file, const MatValue& value, const std::string& name,
                  std::vector<ArchiveColumn>& columns) {
  const bool is_matrix = value.is_real() && value.shape().size() == 2 && value.shape()[1] > 1;
  if (!is_matrix) {
    std::optional<ArchiveColumn> column = value.kind == MatValue::Kind::chars
                                              ? ArchiveColumn{"", value.texts()}
                                              : column_of(file, value);
    columns.push_back(std::move(column).value_or(ArchiveColumn{}));
    columns.back().name = name;
    return;
  }
  const Doubles all = value.numbers();
  for (std::size_t first = 0, rows = value.shape()[0]; first < all.size(); first += rows) {
    const auto part = std::span(all).subspan(first).first(std::min(rows, all.size() - first));
    columns.push_back(
        {fmt::format("{}_{}", name, first / rows + 1), Doubles(part.begin(), part.end())});
  }
}

std::vector<ArchiveColumn> columns_of_table(const MatFile& file, const MatObject& object) {
  const bool has_times = object.class_name == "timetable";
  const MatObject table = has_times ? file.object(object["any"]) : object;
  std::vector<ArchiveColumn> columns;
  for (std::size_t i = 0;
       const std::string& name : table[has_times ? "varNames" : "varnames"].texts())
    add_variable(file, table["data"].cell(i++), name, columns);
  std::size_t rows = 0;
  for (const ArchiveColumn& column : columns) rows = std::max(rows, column.size());
  if (!has_times) return columns;
  if (auto times = row_times(file, table, rows)) columns.insert(columns.begin(), std::move(*times));
  return columns;
}

/// Most properties of an iddata have a cell for each experiment.
const MatValue& of_experiment(const MatValue& value, std::size_t index) {
  return value.kind == MatValue::Kind::cells || index > 0 ? value.cell(index) : value;
}

std::vector<ArchiveColumn> columns_of_iddata(const MatObject& data, const std::string& name) {
  const auto refuse = [&](std::string_view cause) {
    return InputError(
        "{} is an iddata {}; save its signals, as in u = z.InputData; y = z.OutputData; "
        "save(\"d.mat\", \"u\", \"y\")",
        name, cause);
  };
  if (data["Domain"].text() == "Frequency") throw refuse("of the frequency domain");
  const std::size_t experiments = std::max({data["OutputData"].items.size(), std::size_t{1}});
  std::vector<ArchiveColumn> columns;
  Doubles times;
  Texts labels;
  for (std::size_t experiment = 0; experiment < experiments; ++experiment) {
    const auto property = [&](const std::string& key) -> const MatValue& {
      return of_experiment(data[key], experiment);
    };
    std::size_t column = 0, rows = 0;
    for (const std::string side : {"Input", "Output"}) {
      const MatValue& signals = property(side + "Data");
      const Doubles all = signals.numbers();
      const Texts names = data[side + "Name"].texts();
      if (all.empty()) continue;
      rows = signals.shape()[0];
      if (signals.is_complex || all.size() != signals.count()) throw refuse("of complex signals");
      for (std::size_t i = 0; i < all.size() / rows; ++i, ++column) {
        const std::string usual = fmt::format("{}{}", side == "Input" ? 'u' : 'y', i + 1);
        if (column == columns.size())
          columns.push_back({i < names.size() && !names[i].empty() ? names[i] : usual});
        std::ranges::copy(std::span(all).subspan(i * rows, rows),
                          std::back_inserter(std::get<Doubles>(columns[column].cells)));
      }
    }
    if (rows == 0) throw refuse("whose signals can't be found");
    Doubles own = property("SamplingInstants").numbers();
    const double step = first_of(property("Ts").numbers(), 1);
    if (own.size() != rows)
      own = even_times(first_of(property("Tstart").numbers(), step), step, rows);
    std::ranges::copy(own, std::back_inserter(times));
    labels.resize(times.size(), fmt::format("Exp{}", experiment + 1));
  }
  columns.insert(columns.begin(), time_column("Time", times, false));
  if (experiments > 1)
    columns.push_back({.name = "Experiment", .cells = std::move(labels), .parts_records = true});
  return columns;
}

}  // namespace

std::optional<ArchiveColumn> column_of(const MatFile& file, const MatValue& value) {
  const MatObject object = file.object(value);
  const std::string& type = object.class_name;
  if (type == "string") return ArchiveColumn{"", texts_of_strings(object["any"])};
  if (type == "categorical" && object["codes"].is_vector())
    return ArchiveColumn{"", texts_of_categories(object), true};
  if (type == "datetime" && object["data"].is_vector())
    return time_column("", seconds_in(object), true);
  if (type == "duration" && object["millis"].is_vector())
    return ArchiveColumn{"", seconds_in(object)};
  if (!type.empty() || !value.is_vector()) return std::nullopt;
  if (value.is_real()) return ArchiveColumn{"", value.numbers()};
  if (value.kind != MatValue::Kind::cells) return std::nullopt;
  const auto is_text = [](const MatValue& it) {
    return it.kind == MatValue::Kind::chars || it.count() == 0;
  };
  if (std::ranges::all_of(value.items, is_text)) return ArchiveColumn{"", value.texts()};
  Doubles numbers;
  for (const MatValue& item : value.items) {
    if (!item.is_real() || item.count() != 1) return std::nullopt;
    numbers.push_back(first_of(item.numbers(), NAN));
  }
  return ArchiveColumn{"", std::move(numbers)};
}

bool is_tabular(const MatObject& object) {
  return object.class_name == "table" || object.class_name == "timetable" ||
         object.class_name == "iddata";
}

std::vector<ArchiveColumn> columns_of(const MatFile& file, const MatObject& object,
                                      const std::string& name) {
  return object.class_name == "iddata" ? columns_of_iddata(object, name)
                                       : columns_of_table(file, object);
}

}  // namespace nnrun
