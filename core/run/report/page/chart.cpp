#include "run/report/page/chart.hpp"

#include <fmt/format.h>

#include <optional>

#include "run/report/page/markup.hpp"

namespace nnrun::page {
namespace {

/// Marks are placed in whole numbers, this many to a side.
constexpr double side_length = 2000;

size_t longest_text(std::span<const Scale::Tick> ticks) {
  size_t longest = 0;
  for (const Scale::Tick& tick : ticks) {
    const auto starts_a_letter = [](char byte) { return (byte & 0xC0) != 0x80; };
    longest = std::max<size_t>(longest, std::ranges::count_if(tick.text, starts_a_letter));
  }
  return longest;
}

}  // namespace

std::string figure_caption(const Caption& caption) {
  std::string keys;
  for (const auto& [style, text] : caption.legend) {
    keys += element("span", element("i", "", style) + text, "key") + " ";
  }
  return element("figcaption", element("b", caption.title) + " " +
                                   element("span", caption.rows, "rows") + " " +
                                   (keys.empty() ? "" : element("span", keys, "legend")));
}

Point Chart::in_units(Point point) const {
  return {std::round(side_length * x_.place(point.x)),
          std::round(side_length * (1 - y_.place(point.y)))};
}

void Chart::add_path(std::string_view path, std::string_view style) {
  if (!path.empty()) marks_ += fmt::format("<path class=\"{}\" d=\"{}\"/>\n", style, path);
}

void Chart::line(std::span<const Point> points, std::string_view style) {
  std::string path;
  std::optional<Point> last;
  for (const Point& point : points) {
    if (!is_drawable(point.y)) {
      last.reset();
      continue;
    }
    const Point at = in_units(point);
    // The first stroke has no length, so that a lone point shows.
    path += last ? fmt::format(" {} {}", at.x - last->x, at.y - last->y)
                 : fmt::format("M{} {}l0 0", at.x, at.y);
    last = at;
  }
  add_path(path, fmt::format("line {}", style));
}

void Chart::dots(std::span<const Point> points, std::string_view style) {
  std::string path;
  for (const Point& point : points) {
    const Point at = in_units(point);
    path += fmt::format("M{} {}h.1", at.x, at.y);
  }
  add_path(path, fmt::format("dots {}", style));
}

void Chart::upright_lines(std::span<const double> places, std::string_view style) {
  std::string path;
  for (const double x : places) path += fmt::format("M{} 0V{}", in_units({x, 0}).x, side_length);
  add_path(path, fmt::format("line {}", style));
}

void Chart::boxes(std::span<const Box> boxes, std::string_view style) {
  std::string path;
  for (const auto& [x, y] : boxes) {
    const Point from = in_units({x.low, y.low}), to = in_units({x.high, y.high});
    path += fmt::format("M{0} {1}V{3}H{2}V{1}z", from.x, from.y, to.x, to.y);
  }
  add_path(path, fmt::format("boxes {}", style));
}

void Chart::cells(const std::vector<bool>& is_set, size_t side, Interval values,
                  std::string_view style) {
  std::string path;
  for (size_t cell = 0; cell < is_set.size();) {
    const size_t first = cell++;
    if (!is_set[first]) continue;
    while (cell % side != 0 && is_set[cell]) ++cell;
    path += fmt::format("M{} {}h{}", first % side, first / side, cell - first);
  }
  if (path.empty()) return;
  const Point from = in_units({values.low, values.low}), to = in_units({values.high, values.high});
  const Point size{(to.x - from.x) / static_cast<double>(side),
                   (to.y - from.y) / static_cast<double>(side)};
  marks_ += fmt::format(
      "<path class=\"cells {}\" transform=\"matrix({:.3f} 0 0 {:.3f} {} {:.1f})\" d=\"{}\"/>\n",
      style, size.x, size.y, from.x, from.y + size.y / 2, path);
}

std::string Chart::finish(std::string_view shape, const Caption& caption) const {
  std::vector<Scale::Tick> across = x_.ticks(7);
  for (int most = 6; most > 1 && across.size() * (longest_text(across) + 1) > 36; --most) {
    across = x_.ticks(most);
  }
  const std::vector<Scale::Tick> up = y_.ticks(7);
  std::string axes;
  for (const auto& [place, text] : across) {
    axes += fmt::format(R"(<line x1="{0:.2f}%" x2="{0:.2f}%" y2="100%"/>)"
                        R"(<text class="x" x="{0:.2f}%" y="100%" dy="17">{1}</text>)",
                        100 * place, text);
  }
  for (const auto& [place, text] : up) {
    axes += fmt::format(R"(<line y1="{0:.2f}%" y2="{0:.2f}%" x2="100%"/>)"
                        R"(<text class="y end" x="-7" y="{0:.2f}%" dy="4">{1}</text>)",
                        100 * (1 - place), text);
  }
  const std::string plot = fmt::format(
      R"(<div class="plot" style="--ticks:{0}ch"><span class="up">{1}</span>)"
      R"(<svg role="img" aria-label="{1} against {2}">{3})"
      "\n"
      R"(<svg viewBox="0 0 {4} {4}" preserveAspectRatio="none">{5}</svg></svg>)"
      R"(<span class="across">{2}</span></div>)",
      std::max<size_t>(longest_text(up), 6), y_.title(), x_.title(), axes, side_length, marks_);
  const std::string remark = caption.remark.empty() ? "" : note(caption.remark);
  return element("figure", figure_caption(caption) + plot + remark, shape) + "\n";
}

}  // namespace nnrun::page
