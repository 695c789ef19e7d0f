#include "data/roles.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "data/columns.hpp"
#include "data/tally.hpp"

namespace nnrun {

Roles locate_roles(Roles roles, const RowReader& reader, const Renames& renames,
                   Diagnostics& diagnostics) {
  const std::initializer_list<NamedColumns*> required{&roles.inputs, &roles.targets,
                                                      &roles.sequence, &roles.group, &roles.weight};
  std::vector<std::string> used;
  for (const NamedColumns* columns : required)
    std::ranges::transform(*columns, std::back_inserter(used), &NamedColumn::name);
  for (const NamedColumns& time : roles.times)
    std::ranges::transform(time, std::back_inserter(used), &NamedColumn::name);
  const ColumnFinder finder(reader, renames, used);
  const std::string& file = reader.origin().file;
  const bool by_position = !roles.file_has_header || !reader.has_header();
  if (by_position && reader.columns().size() != roles.file_width) {
    throw InputError(
        "{}: it has {}, but the first training file has {}, and there are no names to match them "
        "by",
        file, counted(reader.columns().size(), "column"), roles.file_width);
  }
  if (roles.file_has_header != reader.has_header()) {
    diagnostics.warnings.push_back(
        file + ": columns are matched to the first training file's by position");
  }
  const auto locate = [&](NamedColumn& column, bool is_required) {
    const auto position =
        finder.find(column.calendar ? calendar_source(column.name)->first : column.name);
    column.position = position.value_or(column.position);
    const bool is_found = position || roles.file_has_header != reader.has_header();
    if (!is_found && is_required) throw InputError("{}", finder.explain_absence(column.name));
    return is_found;
  };
  for (NamedColumns* columns : required) {
    for (NamedColumn& column : *columns) locate(column, true);
  }
  for (NamedColumns& time : roles.times) {
    if (!std::ranges::all_of(time, [&](NamedColumn& it) { return locate(it, !it.is_optional); }))
      time.clear();
  }
  roles.time = roles.time.empty() ? roles.time : roles.times[0];
  finder.check_renames(used);
  return roles;
}

}  // namespace nnrun
