#include <deque>

#include "base/error.hpp"
#include "data/limits.hpp"
#include "io/matlab/mat_cells.hpp"
#include "io/matlab/mat_columns.hpp"

namespace nnrun {
namespace {

constexpr int deepest_struct = 8;

/// What a value is that is no array of numbers, with the line of MATLAB that converts it.
std::string describe_other(const MatValue& value, const std::string& type,
                           const std::string& name) {
  const auto with = [&](std::string_view what, std::string_view line) {
    return fmt::format("{}; convert it with {}", what, fmt::format(fmt::runtime(line), name));
  };
  if (type == "network") return "a network; nnrun import converts it";
  if (type == "timeseries") return with("a timeseries", "{0} = timeseries2timetable({0})");
  if (type == "table" || type == "timetable" || type == "iddata")
    return fmt::format("of class {}; name it as the source's sheet, without x and y", type);
  if (!type.empty()) return with("an object of class " + type, "{0} = double({0})");
  switch (value.kind) {
    case MatValue::Kind::numbers: return with("complex", "{0} = [real({0}); imag({0})]");
    case MatValue::Kind::sparse: return with("sparse", "{0} = full({0})");
    case MatValue::Kind::structs: return with("an array of structs", "{0} = struct2table({0})");
    case MatValue::Kind::chars: return with("text", "{0} = cellstr({0})");
    case MatValue::Kind::cells:
      return with("a cell array, and not one of matrices", "{0} = cell2table({0})");
    default: break;
  }
  return with("an object that can't be read", "save(\"d.mat\", \"{}\", \"-v7\") or writetable");
}

class MatArchive : public Archive {
 public:
  MatArchive(InputFile& file, std::span<const std::string> wanted)
      : Archive(file.name(), file.finish_plain()), file_(name_) {
    complaint_ = file_.complaint();
    const auto is_wanted = [&](const MatVariable& variable) {
      return std::ranges::any_of(wanted, [&](const std::string& name) {
        return name.substr(0, name.find('.')) == variable.name;
      });
    };
    const bool wants_all = std::ranges::none_of(file_.outlines(), is_wanted);
    for (std::size_t index = 0; index < file_.outlines().size(); ++index) {
      const MatVariable& outline = file_.outlines()[index];
      const MatValue::Kind kind = outline.value.kind;
      const bool has_parts = kind == MatValue::Kind::structs || kind == MatValue::Kind::cells ||
                             kind == MatValue::Kind::reference;
      if (!has_parts) {
        add(outline.name, outline.value, index);
      } else if (wants_all || is_wanted(outline)) {
        add_whole(outline.name, index);
      }
      if (variables_.size() > most_variables)
        throw InputError("{}: it holds more than {} variables", name_, most_variables);
    }
  }

  std::vector<ArchiveColumn> columns(std::size_t index) const override {
    const Entry& entry = entries_[index];
    if (variables_[index].is_table)
      return columns_of(file_, file_.object(*entry.value), name_ + ":" + variables_[index].name);
    std::vector<ArchiveColumn> one;
    auto column = entry.unread ? ArchiveColumn{"", file_.read(*entry.unread).numbers()}
                               : column_of(file_, *entry.value);
    if (column) one.push_back(std::move(*column));
    return one;
  }

 private:
  struct Entry {
    const MatValue* value = nullptr;
    std::optional<std::size_t> unread;  ///< Its place in the file, where `value` is an outline
  };

  /// A variable that can't be read keeps no other from being used.
  void add_whole(const std::string& name, std::size_t index) {
    try {
      add(name, held_.emplace_back(file_.read(index)), std::nullopt);
    } catch (const InputError& error) {
      variables_.push_back({.name = name, .obstacle = error.what()});
      entries_.emplace_back();
    }
  }

  void add(const std::string& name, const MatValue& value, std::optional<std::size_t> unread,
           int depth = 0) {
    if (variables_.size() > most_variables) return;
    const MatObject object = file_.object(value);
    if (object.class_name.empty() && !object.fields.empty() && depth < deepest_struct) {
      for (const auto& [field, item] : object.fields)
        add(fmt::format("{}.{}", name, field), *item, std::nullopt, depth + 1);
      return;
    }
    Variable variable{.name = name, .is_table = is_tabular(object)};
    if (object.class_name.empty() && (value.is_real() || holds_matrices(value))) {
      variable.cells = value.items.size();
      variable.shape = (variable.cells > 0 ? value.items[0] : value).shape();
    } else {
      variable.obstacle =
          fmt::format("{}: {} is {}", name_, name, describe_other(value, object.class_name, name));
    }
    if (!variable.obstacle.empty() || variable.cells > 0) {
      const auto column = unread ? std::nullopt : column_of(file_, value);
      variable.length = column ? column->size() : 0;
    } else if (value.is_vector()) {
      variable.length = value.count();
    }
    variables_.push_back(std::move(variable));
    entries_.push_back({&value, unread});
  }

  FileArray open_at(std::size_t index, const Source& source, Samples likely) const override {
    const Entry& entry = entries_[index];
    const std::string name = name_ + ":" + variables_[index].name;
    if (variables_[index].cells > 0)
      return array_of_cells(*entry.value, source.layout, source.samples, likely, name, stored_);
    MatValue value = entry.unread ? file_.read(*entry.unread) : *entry.value;
    return {name, std::move(value.header), std::move(value.bytes), stored_};
  }

  MatFile file_;
  std::deque<MatValue> held_;
  std::vector<Entry> entries_;  ///< One for each of the variables
};

}  // namespace

std::unique_ptr<Archive> open_mat(InputFile& file, std::span<const std::string> wanted) {
  return std::make_unique<MatArchive>(file, wanted);
}

}  // namespace nnrun
