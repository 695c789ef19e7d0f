#include "io/readers/archive_table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "data/unicode.hpp"
#include "io/readers/head_finder.hpp"

namespace nnrun {
namespace {

/// A column that an archive offers.
struct Offer {
  std::string group;  ///< The struct or table that holds it; empty for the file itself
  std::size_t variable, length;
  ArchiveColumn column;  ///< Only a table's come with their cells

  std::string path() const { return group.empty() ? column.name : group + '.' + column.name; }
};

class ColumnChooser {
 public:
  ColumnChooser(const Archive& archive, const std::string& sheet, const WantedColumns& wanted)
      : archive_(archive), sheet_(sheet), wanted_(folded_names(wanted.names)) {
    for (std::size_t index = 0; index < archive.variables().size(); ++index) {
      const Variable& variable = archive.variables()[index];
      const std::string& name = variable.name;
      if (!sheet.empty() && name != sheet && !name.starts_with(sheet + '.')) continue;
      const std::size_t dot = name.rfind('.');
      if (variable.length > 0) {
        offers_.push_back({dot == name.npos ? "" : name.substr(0, dot),
                           index,
                           variable.length,
                           {name.substr(dot + 1)}});
      } else if (variable.is_table) {
        add_table(index);
      } else if (!variable.obstacle.empty() && (name == sheet || wanted_.contains(folded(name)) ||
                                                archive.variables().size() == 1)) {
        throw InputError("{}", variable.obstacle);
      }
    }
  }

  std::optional<MemoryTable> table(Diagnostics& diagnostics) && {
    if (!keep_wanted_groups()) return std::nullopt;
    keep_one_length(diagnostics);
    const auto storage = std::make_shared<std::vector<ArchiveColumn>>();
    std::map<std::string, std::size_t> namesakes;
    for (const Offer& offer : offers_) ++namesakes[offer.column.name];
    for (Offer& offer : offers_) {
      const bool needs_path =
          namesakes[offer.column.name] > 1 || wanted_.contains(folded(offer.path()));
      const std::string name = needs_path ? offer.path() : offer.column.name;
      if (offer.column.parts_records && !is_wanted(offer)) {
        throw InputError("{}:{} holds several experiments; set data.sequence = \"{}\"",
                         archive_.name(), offer.group, name);
      }
      const bool is_read = archive_.variables()[offer.variable].is_table;
      storage->push_back(is_read ? std::move(offer.column)
                                 : std::move(archive_.columns(offer.variable).at(0)));
      storage->back().name = name;
    }
    MemoryTable table{.name = archive_.name(), .file = archive_.file(), .storage = storage};
    if (!sheet_.empty()) table.name += ':' + sheet_;
    for (const ArchiveColumn& column : *storage) {
      auto& own =
          table.columns.emplace_back(MemoryTable::Column{column.name, {}, column.has_categories});
      std::visit([&](const auto& cells) { own.cells = std::span(cells); }, column.cells);
    }
    return table;
  }

 private:
  /// One that can't be read matters only if no other has the wanted names.
  void add_table(std::size_t index) try {
    for (ArchiveColumn& column : archive_.columns(index))
      offers_.push_back(
          {archive_.variables()[index].name, index, column.size(), std::move(column)});
  } catch (const InputError&) {
    failure_ = std::current_exception();
  }

  bool is_wanted(const Offer& offer) const {
    return wanted_.contains(folded(offer.column.name)) || wanted_.contains(folded(offer.path()));
  }

  /// A group that has more of the wanted names than any other is meant. Otherwise each name must
  /// show its own.
  bool keep_wanted_groups() {
    std::map<std::string, std::set<std::string>> names_by_group, groups_by_name;
    for (const Offer& offer : offers_) {
      if (!is_wanted(offer)) continue;
      const std::string name =
          wanted_.contains(folded(offer.path())) ? offer.path() : offer.column.name;
      names_by_group[offer.group].insert(folded(name));
      groups_by_name[folded(name)].insert(offer.group);
    }
    if (names_by_group.empty()) return keeps_all();
    std::set<std::string> groups;
    for (const auto& [group, names] : names_by_group) {
      if (names.size() == groups_by_name.size()) groups.insert(group);
    }
    if (groups.contains("")) groups = {""};
    if (groups.size() > 1) ask_for_sheet(groups);
    for (const auto& [name, holders] :
         groups.empty() ? groups_by_name : decltype(groups_by_name)()) {
      if (holders.size() > 1 && !holders.contains("")) ask_for_sheet(holders);
      groups.insert(*holders.begin());
    }
    std::erase_if(offers_, [&](const Offer& offer) { return !groups.contains(offer.group); });
    return true;
  }

  /// With no wanted name in it, a file is a table only if it is said to be, or holds no matrix.
  bool keeps_all() const {
    if (failure_) std::rethrow_exception(failure_);
    const auto& all = archive_.variables();
    if (!sheet_.empty() && std::ranges::any_of(all, [&](const Variable& it) {
          return it.name == sheet_ && !it.is_table;
        }))
      return false;
    if (!sheet_.empty() && offers_.empty()) {
      throw InputError("{} has no variable \"{}\" with columns in it; it holds {}", archive_.name(),
                       sheet_, archive_.list_variables());
    }
    std::set<std::string> groups;
    for (const Offer& offer : offers_) {
      if (archive_.variables()[offer.variable].is_table) groups.insert(offer.group);
    }
    if (groups.size() > 1) ask_for_sheet(groups);
    const auto is_matrix = [](const Variable& it) { return it.obstacle.empty() && it.length == 0; };
    return !sheet_.empty() || !groups.empty() ||
           (offers_.size() > 1 && std::ranges::none_of(all, is_matrix));
  }

  [[noreturn]] void ask_for_sheet(const std::set<std::string>& groups) const {
    throw InputError(
        "{0} holds {1}, and each may be meant; name one as in {0}:{2}, or with sheet = \"{2}\" in "
        "the source",
        archive_.name(), fmt::join(groups, ", "), *groups.begin());
  }

  /// That of the wanted columns, or else the longest.
  void keep_one_length(Diagnostics& diagnostics) {
    const Offer& model = *std::ranges::max_element(
        offers_, {}, [&](const Offer& it) { return std::pair(is_wanted(it), it.length); });
    const std::size_t length = model.length;
    std::vector<std::string> others;
    for (const Offer& offer : offers_) {
      if (offer.length == 0 && (length == 0 || is_wanted(offer))) {
        throw InputError(
            "{}: {} holds no numbers, texts, categories or times; convert it with double() or "
            "string()",
            archive_.name(), offer.path());
      }
      if (offer.length == length) continue;
      if (is_wanted(offer)) {
        throw InputError("{}: {} has {} values, and {} has {}", archive_.name(), offer.path(),
                         offer.length, model.path(), length);
      }
      others.push_back(offer.path());
    }
    for (const Variable& variable : archive_.variables()) {
      const bool is_beside =
          sheet_.empty() && model.group.empty() && variable.name.find('.') == std::string::npos;
      if (is_beside && variable.length == 0) others.push_back(variable.name);
    }
    std::erase_if(offers_, [&](const Offer& offer) { return offer.length != length; });
    if (others.empty()) return;
    constexpr std::size_t most_named = 8;
    diagnostics.notes.push_back(
        fmt::format("{}: passed over what is no vector of {} values: {}{}", archive_.name(), length,
                    fmt::join(std::span(others).first(std::min(others.size(), most_named)), ", "),
                    others.size() > most_named ? ", ..." : ""));
  }

  const Archive& archive_;
  const std::string& sheet_;
  std::set<std::string> wanted_;  ///< Folded
  std::vector<Offer> offers_;
  std::exception_ptr failure_;
};

}  // namespace

std::optional<MemoryTable> table_of(const Archive& archive, const std::string& sheet,
                                    const WantedColumns& wanted, Diagnostics& diagnostics) {
  return ColumnChooser(archive, sheet, wanted).table(diagnostics);
}

}  // namespace nnrun
