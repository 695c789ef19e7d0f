#pragma once

#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "io/readers/file_array.hpp"

namespace nnrun {

class ZipFile;

struct Variable {
  std::string name;
  Extents shape;         ///< Of an array of numbers, or of the first of its `cells`
  std::string obstacle;  ///< The message that says why it is no such array; empty if it is
  std::size_t cells = 0;
  std::size_t length = 0;  ///< Where it can be a column, also of texts or times
  bool is_table = false;
};

struct ArchiveColumn {
  std::string name;
  std::variant<std::vector<double>, std::vector<std::string>> cells;
  bool has_categories = false;
  bool parts_records = false;  ///< The rows mustn't be read without it

  std::size_t size() const {
    return std::visit([](const auto& all) { return all.size(); }, cells);
  }
};

/// A file of named arrays: .npz or .mat.
class Archive {
 public:
  virtual ~Archive() = default;

  const std::string& name() const { return name_; }
  const DataFile& file() const { return stored_; }
  const std::vector<Variable>& variables() const { return variables_; }
  /// "X (3 x 100), T (1 x 100)": those that can be read.
  std::string list_variables() const;
  /// Without a name, the only variable that can be read.
  const Variable& find(const std::string& variable) const;

  /// `source` and `likely` say how the cells of a cell array lie.
  FileArray open(const std::string& variable, const Source& source, Samples likely) const;
  /// One for a variable with a `length`, and all of a table's.
  virtual std::vector<ArchiveColumn> columns(std::size_t index) const = 0;
  /// The content of a zip archive that holds one file, which is no array; else null.
  virtual std::unique_ptr<InputFile> only_table() const { return nullptr; }

 protected:
  Archive(std::string name, DataFile stored) : name_(std::move(name)), stored_(std::move(stored)) {}
  virtual FileArray open_at(std::size_t index, const Source& source, Samples likely) const = 0;

  std::string name_;
  std::string complaint_;  ///< Why some variables may be missing from the list
  DataFile stored_;
  std::vector<Variable> variables_;
};

std::unique_ptr<Archive> open_zip(ZipFile file);
/// Where the file has any of the `wanted` variables, its other structs and cells stay unread.
std::unique_ptr<Archive> open_mat(InputFile& file, std::span<const std::string> wanted);

}  // namespace nnrun
