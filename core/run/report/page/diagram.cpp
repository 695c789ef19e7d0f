#include "run/report/page/diagram.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace nnrun::page {
namespace {

constexpr int block_width = 210, column_gap = 34, lane_gap = 14, page_margin = 10;

int height_of(const Block& block) {
  return (block.units > 0 ? 52 : 34) + (block.columns.empty() ? 0 : 18) +
         16 * static_cast<int>(block.notes.size());
}

std::string unit_dots(int64_t units) {
  constexpr int64_t most = 8;
  std::string dots;
  for (int64_t unit = 0; unit < std::min(units, most); ++unit) {
    const int64_t x = 17 + 12 * unit;
    dots += units > most && unit == most - 2
                ? fmt::format(R"(<path class="more" d="M{}.5 37h.1m3.4 0h.1m3.4 0h.1"/>)", x - 4)
                : fmt::format(R"(<circle cx="{}" cy="37" r="4"/>)", x);
  }
  return dots;
}

std::string block_markup(const Block& block, int x, int y) {
  std::string markup;
  for (int shift = block.is_repeated ? 6 : 0; shift >= 0; shift -= 3) {
    markup += fmt::format(R"(<rect x="{0}" y="{0}" width="{1}" height="{2}" rx="8"/>)", shift,
                          block_width, height_of(block));
  }
  markup += fmt::format(R"(<text class="title" x="12" y="22">{1}</text>)"
                        R"(<text class="end" x="{0}" y="22">{2}</text>{3})"
                        R"(<text class="small end" x="{0}" y="41">{4}</text>)"
                        R"(<text class="small" x="12" y="59">{5}</text>)",
                        block_width - 12, block.title, block.kind, unit_dots(block.units),
                        block.detail, block.columns);
  for (int baseline = block.columns.empty() ? 59 : 75; const std::string& line : block.notes) {
    markup += fmt::format(R"(<text class="small" x="12" y="{}">{}</text>)", baseline, line);
    baseline += 16;
  }
  if (block.is_recurrent) {
    markup +=
        R"(<path class="arrow back" d="M0 40c-26 6-26-32-6-27"/><path class="head back" d="M0 14l-8-5-1 8z"/>)";
  }
  return fmt::format("<g class=\"{}\" transform=\"translate({} {})\">{}</g>\n", block.style, x, y,
                     markup);
}

class Layout {
 public:
  Layout(std::span<const Block> blocks, std::span<const Arrow> arrows)
      : blocks_(blocks), arrows_(arrows), places_(blocks.size()) {
    constexpr int most_in_a_row = 3;
    std::vector<int> counts, heights;
    for (size_t block = 0; block < blocks.size(); ++block) {
      size_t& row = places_[block].row;
      for (const Arrow& arrow : arrows) {
        if (arrow.to == block && arrow.from < block)
          row = std::max(row, places_[arrow.from].row + 1);
      }
      while (row < counts.size() && counts[row] == most_in_a_row) ++row;
      counts.resize(std::max(counts.size(), row + 1));
      heights.resize(counts.size());
      places_[block].x = counts[row]++ * (block_width + column_gap);
      heights[row] = std::max(heights[row], height_of(blocks[block]));
    }
    const int most = std::ranges::max(counts);
    width_ = most * (block_width + column_gap) - column_gap;
    for (Place& place : places_)
      place.x += (most - counts[place.row]) * (block_width + column_gap) / 2;
    for (size_t row = 0; row < heights.size(); ++row) {
      const auto needs_room = [&](const Arrow& it) {
        return places_[it.to].row == row && (!it.tag.empty() || !is_direct(it) || most > 1);
      };
      const auto runs_across = [&](const Arrow& it) {
        return !is_direct(it) && (places_[it.to].row == row || places_[it.from].row + 1 == row);
      };
      const auto across = static_cast<int>(std::ranges::count_if(arrows, runs_across));
      const int gap = (std::ranges::any_of(arrows, needs_room) ? 68
                       : row > 0                               ? 32
                                                               : 0) +
                      16 * std::min(across, 3);
      const int top = rows_.empty() ? gap : rows_.back().bottom + gap;
      rows_.push_back({top, top + heights[row]});
    }
  }

  std::string draw() && {
    for (const Arrow& arrow : arrows_) draw_arrow(arrow);
    std::string markup = lines_;
    for (size_t block = 0; block < blocks_.size(); ++block) {
      markup += block_markup(blocks_[block], places_[block].x, rows_[places_[block].row].top);
    }
    // A plain chain stays centred. Anything wider needs the room.
    const int lanes = std::max(left_lanes_, right_lanes_);
    const auto side = [&](int own) {
      return page_margin + 16 + lane_gap * (width_ > block_width ? own : lanes);
    };
    const int width = width_ + side(left_lanes_) + side(right_lanes_);
    const int height = std::max(rows_.back().bottom, lowest_) + 2 * page_margin;
    return fmt::format(R"(<svg class="diagram" role="img" aria-label="The network" )"
                       R"(viewBox="{} {} {} {}" style="--width:{}px">{}{}</svg>)",
                       -side(left_lanes_), -page_margin, width, height, width, markup, tags_);
  }

 private:
  struct Place {
    size_t row = 0;
    int x = 0;
  };
  struct Row {
    int top, bottom;
  };

  bool is_direct(const Arrow& it) const { return places_[it.to].row == places_[it.from].row + 1; }
  bool leads_back(const Arrow& it) const { return places_[it.to].row <= places_[it.from].row; }

  /// Where an arrow meets the block at one `end`. Those at one block stand in the order of where
  /// they lead, so that they needn't cross.
  int port(const Arrow& arrow, size_t Arrow::* end, size_t Arrow::* far_end) const {
    const auto heading = [&](const Arrow& it) {
      return std::pair(is_direct(it) ? places_[it.*far_end].x : leads_back(it) ? width_ : -1, &it);
    };
    int count = 0, before = 0;
    for (const Arrow& other : arrows_) {
      if (other.*end != arrow.*end) continue;
      ++count;
      before += heading(other) < heading(arrow) ? 1 : 0;
    }
    return places_[arrow.*end].x + block_width * (2 * before + 1) / (2 * count);
  }

  void draw_arrow(const Arrow& arrow) {
    const Row source = rows_[places_[arrow.from].row];
    const int x1 = port(arrow, &Arrow::from, &Arrow::to),
              y1 = source.top + height_of(blocks_[arrow.from]);
    const int x2 = port(arrow, &Arrow::to, &Arrow::from), y2 = rows_[places_[arrow.to].row].top;
    std::string path = fmt::format("M{} {}", x1, y1);
    if (is_direct(arrow)) {
      const int end = std::max(y2 - 30, source.bottom), middle = (source.bottom + end) / 2;
      path += fmt::format("V{0}C{1} {2} {3} {2} {3} {4}", source.bottom, x1, middle, x2, end);
    } else {
      const int side = leads_back(arrow) ? 1 : -1, lane = ++(side > 0 ? right_lanes_ : left_lanes_);
      const int x = (side > 0 ? width_ : 0) + side * (14 + lane_gap * lane);
      const int stagger = 7 * ((lane - 1) % 3);
      const int out = source.bottom + 14 + stagger, in = y2 - 38 - stagger;
      // Four round corners: out to the lane, along it, and in again.
      path +=
          fmt::format("V{0}q0 6 {1} 6H{2}q{1} 0 {1} {3}V{4}q0 {3} {5} {3}H{6}q{5} 0 {5} 6", out - 6,
                      6 * side, x - 6 * side, -6 * side, in + 6 * side, -6 * side, x2 + 6 * side);
      lowest_ = std::max(lowest_, out);
    }
    const char* style = leads_back(arrow) ? " back" : "";
    lines_ += fmt::format(
        R"(<path class="arrow{0}" d="{1}V{2}"/><path class="head{0}" d="M{3} {4}l-4-8h8z"/>)",
        style, path, y2 - 6, x2, y2);
    if (arrow.tag.empty()) return;
    const auto half = static_cast<int>(6 + arrow.tag.size() * 33 / 10);
    tags_ += fmt::format(R"(<g class="tag{}"><rect x="{}" y="{}" width="{}" height="17" rx="8.5"/>)"
                         R"(<text x="{}" y="{}">{}</text></g>)",
                         style, x2 - half, y2 - 30, 2 * half, x2, y2 - 18, arrow.tag);
  }

  std::span<const Block> blocks_;
  std::span<const Arrow> arrows_;
  std::vector<Place> places_;
  std::vector<Row> rows_;
  int width_ = 0, lowest_ = 0, left_lanes_ = 0, right_lanes_ = 0;
  std::string lines_, tags_;
};

}  // namespace

std::string diagram(std::span<const Block> blocks, std::span<const Arrow> arrows) {
  return Layout(blocks, arrows).draw();
}

}  // namespace nnrun::page
