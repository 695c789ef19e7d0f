#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/readers/file_array.hpp"

namespace nnrun {

struct Variable {
  std::string name;
  Extents shape;
  std::string obstacle;  ///< The message that says why it can't be read; empty if it can
};

/// A file of named arrays: .npz or .mat.
class Archive {
 public:
  virtual ~Archive() = default;

  const std::string& name() const { return name_; }
  const std::vector<Variable>& variables() const { return variables_; }
  /// "X (3 x 100), T (1 x 100)": those that can be read.
  std::string list_variables() const;

  /// Without a name, the only variable that can be read.
  FileArray open(const std::string& variable) const;
  /// The content of a zip archive that holds one file, which is no array; else null.
  virtual std::unique_ptr<InputFile> only_table() const { return nullptr; }

 protected:
  explicit Archive(InputFile& file);
  virtual FileArray open_at(std::size_t index) const = 0;

  std::string name_;
  std::string complaint_;  ///< Why some variables may be missing from the list
  std::size_t size_;
  DataFile stored_;
  std::vector<Variable> variables_;
};

/// Null, with nothing taken from `file`, where it is neither kind.
std::unique_ptr<Archive> open_archive(InputFile& file);

std::unique_ptr<Archive> open_zip(InputFile& file);
std::unique_ptr<Archive> open_mat(InputFile& file);

}  // namespace nnrun
