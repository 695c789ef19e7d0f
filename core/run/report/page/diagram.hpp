#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

// Boxes in rows, joined by arrows.
namespace nnrun::page {

/// Its texts are markup.
struct Block {
  std::string style;               ///< Its class in style.css
  std::string title, kind;         ///< Left and right in its first line
  int64_t units = 0;               ///< Drawn as dots in its second
  std::string detail;              ///< Beside them
  std::string columns;             ///< A third line, if any
  std::vector<std::string> notes;  ///< Further lines
  bool is_recurrent = false;       ///< It gets a loop
  bool is_repeated = false;        ///< It is drawn as a stack
};

struct Arrow {
  size_t from = 0, to = 0;  ///< Places among the blocks
  std::string tag;
};

/// An `svg` element. Each block lies below the earlier ones that point to it. An arrow that skips
/// a row goes round on the left, and one that leads back on the right.
std::string diagram(std::span<const Block> blocks, std::span<const Arrow> arrows);

}  // namespace nnrun::page
