#include "data/columns.hpp"

#include <algorithm>
#include <unordered_set>

#include "base/error.hpp"
#include "base/nearest_name.hpp"
#include "data/unicode.hpp"

namespace nnrun {

ColumnFinder::ColumnFinder(const RowReader& reader, const Renames& renames,
                           std::span<const std::string> wanted)
    : reader_(reader), renames_(renames) {
  std::unordered_set<std::string_view> spoken_for;
  for (const std::string& name : wanted) spoken_for.insert(in_file(name));
  for (std::size_t i = 0; i < reader.columns().size(); ++i) {
    const std::string& name = reader.columns()[i].name;
    exact_.emplace(name, i);
    if (!spoken_for.contains(name)) folded_.emplace(folded(name), i);
  }
  for (const auto& [ours, theirs] : renames) {
    if (!find(ours)) throw InputError("{}", explain_absence(ours));
  }
  std::unordered_map<std::size_t, std::string_view> takers;
  for (const std::string& name : wanted) {
    const auto column = find(name);
    if (!column || takers.emplace(*column, name).first->second == name) continue;
    throw InputError("{}: column {} would stand for both {} and {}; each needs its own",
                     reader.origin().file, in_quotes(reader.columns()[*column].name),
                     in_quotes(takers[*column]), in_quotes(name));
  }
}

const std::string& ColumnFinder::in_file(const std::string& name) const {
  const auto renamed = renames_.find(name);
  return renamed == renames_.end() ? name : renamed->second;
}

std::optional<std::size_t> ColumnFinder::find(const std::string& name) const {
  const std::string& wanted = in_file(name);
  const auto [first, end] =
      exact_.contains(wanted) ? exact_.equal_range(wanted) : folded_.equal_range(folded(wanted));
  if (first == end) return std::nullopt;
  if (const auto second = std::next(first); second != end) {
    throw InputError("{}: columns {} and {} are both named {}", reader_.origin().file,
                     std::min(first->second, second->second) + 1,
                     std::max(first->second, second->second) + 1, in_quotes(wanted));
  }
  return first->second;
}

std::optional<NamedColumn> ColumnFinder::find_calendar(const std::string& name,
                                                       DateOrder date_order) const {
  const auto source = calendar_source(name);
  const auto position = source && !find(name) ? find(source->first) : std::nullopt;
  if (!position) return std::nullopt;
  return NamedColumn{.name = name,
                     .position = *position,
                     .is_text = true,
                     .is_declared_text = true,
                     .calendar = source->second,
                     .date_order = date_order};
}

std::string ColumnFinder::explain_absence(const std::string& name) const {
  std::vector<std::string> names;
  for (const FileColumn& column : reader_.columns()) names.push_back(column.name);
  const bool may_have_header = reader_.origin().has_lines && !reader_.has_header();
  return fmt::format(
      "{} has no column {}; {}{}", reader_.origin().file, in_quotes(in_file(name)),
      suggest_name(in_file(name), names),
      may_have_header ? ". If its first row holds names, set data.header = true" : "");
}

std::string ColumnFinder::name_of(std::size_t column) const {
  for (const auto& [ours, theirs] : renames_) {
    if (find(ours) == column) return ours;
  }
  const std::string& name = reader_.columns()[column].name;
  return renames_.contains(name) ? "" : name;
}

void ColumnFinder::check_renames(const std::vector<std::string>& used) const {
  for (const auto& [ours, theirs] : renames_) {
    const auto takes_it = [&](const std::string& name) {
      const auto source = calendar_source(name);
      return name == ours || (source && source->first == ours);
    };
    if (std::ranges::any_of(used, takes_it)) continue;
    throw InputError("{}: column {} is to stand for {}, which isn't in use; {}",
                     reader_.origin().file, in_quotes(theirs), in_quotes(ours),
                     suggest_name(ours, used));
  }
}

}  // namespace nnrun
