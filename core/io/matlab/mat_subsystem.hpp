#pragma once

#include <string>
#include <vector>

#include "io/matlab/mat_value.hpp"

namespace nnrun {

/// Where a .mat file keeps its objects of the new style, such as tables. MathWorks doesn't document
/// it; the layout is that which github.com/foreverallama/matio describes.
class MatSubsystem {
 public:
  /// From the file's variable without a name.
  MatSubsystem(const MatValue& stored, std::string file);

  /// The number of the one object that `value` refers to, from 1; else 0.
  static std::size_t object_number(const MatValue& value);
  MatObject object(std::size_t number) const;

 private:
  using Words = std::span<const double>;

  std::size_t word(Words words, std::size_t index) const;
  Words region(std::size_t index) const;
  std::vector<Words> property_lists(Words words) const;
  std::string_view name(std::size_t number) const;

  std::string file_;
  MatValue cells_;  ///< The first is the index, and from the third on come the properties
  std::vector<double> index_;  ///< As words of 32 bits
  std::vector<std::string_view> names_;
  /// Of the objects that save themselves as one value, and of the others.
  std::vector<Words> saved_lists_, plain_lists_;
};

}  // namespace nnrun
