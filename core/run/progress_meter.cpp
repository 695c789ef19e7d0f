#include "run/progress_meter.hpp"

#include <fmt/format.h>

namespace nnrun {
namespace {

std::string epoch_text(const Progress& now) {
  std::string text = fmt::format("epoch {}/{}  loss {:.4g}", now.epoch, now.epochs, now.train_loss);
  if (now.validation_loss) text += fmt::format("  validation {:.4g}", *now.validation_loss);
  if (now.members > 1) text += fmt::format("  {}/{} members", now.training, now.members);
  return text;
}

}  // namespace

std::optional<ProgressLine> ProgressMeter::line(const Progress& now, double seconds) {
  double share = static_cast<double>(now.epoch) / static_cast<double>(now.epochs);
  if (now.share_done) share = now.is_last ? 1 : *now.share_done;
  if (!first_share_) {
    first_share_ = share;
    since_first_ = since_shown_ = {};
  } else if (!since_shown_.lap(seconds) && !now.is_last) {
    return std::nullopt;
  }
  std::string text = now.share_done ? fmt::format("search {:.0f}%", 100 * share) : epoch_text(now);
  if (!now.target.empty()) text += fmt::format("  {}", now.target);
  now.is_last ? first_share_.reset() : void(text += time_left(share));
  return ProgressLine{share, std::move(text)};
}

std::string ProgressMeter::time_left(double share) const {
  if (share <= *first_share_) return "";
  const double seconds = since_first_.seconds() * (1 - share) / (share - *first_share_);
  if (seconds < 120) return fmt::format("  {:.0f} s left", seconds);
  if (seconds < 7200) return fmt::format("  {:.0f} min left", seconds / 60);
  return fmt::format("  {:.0f} h left", seconds / 3600);
}

}  // namespace nnrun
