#include <fmt/format.h>

#include "run/report/page/chart.hpp"
#include "run/report/page/markup.hpp"
#include "run/report/page/parts.hpp"

namespace nnrun::page {
namespace {

constexpr size_t most_curves = 8;

/// The training or the validation loss.
struct LossKind {
  const char* name;
  double (*of)(const EpochRecord&);
};

constexpr LossKind training_loss{"training", [](const EpochRecord& it) { return it.train_loss; }};
constexpr LossKind validation_loss{
    "validation", [](const EpochRecord& it) { return it.validation_loss.value_or(std::nan("")); }};

/// The members of one group in one chart.
class LossPlot {
 public:
  explicit LossPlot(std::span<const MemberState> members) : epochs_(most_epochs(members)) {
    for (const MemberState& member : members) {
      if (member.history.epochs() == 0) continue;
      (member.is_lost() ? diverged_ : sound_).push_back(&member);
      if (kinds_.size() == 1 && member.history.is_validated()) kinds_.push_back(validation_loss);
    }
    std::ranges::stable_sort(sound_, {}, [&](const MemberState* it) { return best_point(*it).y; });
  }

  std::string draw(const std::string& title, const std::string& loss) const {
    const Interval epochs{1, static_cast<double>(epochs_)};
    Chart chart({"epoch", epochs, Scale::Kind::whole_numbers, 0.015}, loss_scale(loss));
    Caption caption{title, kinds_.size() > 1 ? "training and validation rows" : "training rows"};
    for (const LossKind& kind : kinds_) {
      if (sound_.size() > most_curves) chart.boxes(band(kind), fmt::format("band {}", kind.name));
      draw_curves(chart, sound_, kind,
                  fmt::format("{}{}", kind.name, sound_.size() > 1 ? " thin" : ""));
      if (!sound_.empty()) caption.legend.push_back({kind.name, kind.name});
    }
    draw_curves(chart, diverged_, training_loss, "diverged");
    if (!diverged_.empty()) caption.legend.push_back({"diverged", "diverged (training)"});
    mark_best(chart, caption);
    if (sound_.size() > most_curves) {
      caption.remark = fmt::format("The lines are the {} best of {} members; the bands span all. ",
                                   most_curves, grouped(sound_.size()));
    }
    if (has_late_divergence()) caption.remark += "A loss that diverged may leave the chart. ";
    if (!sound_.empty() && !diverged_.empty())
      caption.remark += "Diverged members may lie above the chart. ";
    if (diverged_.size() > most_curves) {
      caption.remark +=
          fmt::format("Of {} that diverged, {} are drawn.", grouped(diverged_.size()), most_curves);
    }
    return chart.finish("losses", caption);
  }

 private:
  using Members = std::vector<const MemberState*>;

  bool has_late_divergence() const {
    return std::ranges::any_of(sound_, [](const auto* it) { return !it->divergence.empty(); });
  }

  Point best_point(const MemberState& member) const {
    return {static_cast<double>(member.kept_epoch()), kinds_.back().of(*member.kept())};
  }

  /// A divergence may leave the chart, unless it is all there is.
  Scale loss_scale(const std::string& loss) const {
    Interval all, positive;
    for (const MemberState* member : sound_.empty() ? diverged_ : sound_) {
      std::span records = member->history.records();
      if (!sound_.empty() && !member->divergence.empty()) {
        records = records.first(member->kept_epoch());
      }
      for (const EpochRecord& record : records) {
        for (const LossKind& kind : kinds_) {
          const double value = kind.of(record);
          if (is_drawable(value)) all.include(value);
          if (is_drawable(value) && value > 0) positive.include(value);
        }
      }
    }
    if (positive.is_empty() || positive.high < 10 * positive.low) return {loss, all};
    return {loss + " (log scale)", positive, Scale::Kind::logarithmic};
  }

  static void draw_curves(Chart& chart, const Members& members, const LossKind& kind,
                          std::string_view style) {
    const size_t stretches = members.size() > 1 ? 150 : 500;
    for (size_t index = 0; index < std::min(members.size(), most_curves); ++index) {
      const std::vector<EpochRecord>& records = members[index]->history.records();
      const auto loss_at = [&](size_t epoch) { return kind.of(records[epoch]); };
      std::vector<Point> points = thinned(records.size(), stretches, loss_at);
      // Epochs that weren't validated are no gaps.
      std::erase_if(points, [&](const Point& it) {
        return std::isnan(it.y) && !records[static_cast<size_t>(it.x) - 1].validation_loss;
      });
      chart.line(points, style);
    }
  }

  std::vector<Chart::Box> band(const LossKind& kind) const {
    const int64_t length = (epochs_ + 299) / 300;
    std::vector<Chart::Box> boxes((epochs_ + length - 1) / length);
    for (const MemberState* member : sound_) {
      const History& history = member->history;
      for (int64_t epoch = 1; epoch <= history.epochs(); ++epoch) {
        const double value = kind.of(history.records()[epoch - 1]);
        if (!is_drawable(value)) continue;
        auto& [epochs, losses] = boxes[(epoch - 1) / length];
        epochs.include(static_cast<double>(epoch) - 0.5);
        epochs.include(static_cast<double>(epoch) + 0.5);
        losses.include(value);
      }
    }
    std::erase_if(boxes, [](const Chart::Box& box) { return box.y.is_empty(); });
    return boxes;
  }

  void mark_best(Chart& chart, Caption& caption) const {
    std::vector<Point> points;
    for (size_t index = 0; index < std::min(sound_.size(), most_curves); ++index) {
      const Point best = best_point(*sound_[index]);
      if (is_drawable(best.y)) points.push_back(best);
    }
    if (points.empty()) return;
    std::string text = kinds_.size() > 1 || has_late_divergence() ? "best epoch" : "last epoch";
    if (sound_.size() == 1) {
      chart.upright_lines(std::vector{points.front().x}, "guide");
      text += fmt::format(" {}, loss {}", grouped(sound_.front()->kept_epoch()),
                          figure(points.front().y));
    }
    caption.legend.push_back({"dot best", text});
    chart.dots(points, "best");
  }

  int64_t epochs_;
  std::vector<LossKind> kinds_{training_loss};
  Members sound_, diverged_;  ///< The sound ones with the lowest loss first
};

}  // namespace

std::string loss_plots(const Subject& subject) {
  constexpr size_t most_groups = 8;
  const bool is_per_target = subject.groups.size() > 1;
  std::string plots;
  size_t drawn = 0;
  for (const Group& group : subject.groups) {
    if (most_epochs(group.members) == 0 || drawn == most_groups) continue;
    ++drawn;
    const std::string title =
        is_per_target ? quoted_name(group.schema.targets.front().name) : "Loss";
    std::string loss(group.loss->name);
    if (group.validation_loss != nullptr)
      loss += fmt::format("; validation {}", group.validation_loss->name);
    plots += LossPlot(group.members).draw(title, loss);
  }
  if (drawn == 0) return note("No epoch has been completed, so there is no loss to draw.");
  std::string remark =
      subject.groups.front().schema.task == Task::regression ? "Losses are in scaled units. " : "";
  remark += "history.csv has every epoch.";
  if (drawn < subject.groups.size()) {
    remark +=
        fmt::format(" Drawn are {} of the {} targets.", drawn, grouped(subject.groups.size()));
  }
  return element("div", plots, "plots") + note(remark);
}

}  // namespace nnrun::page
