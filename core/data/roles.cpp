#include "data/roles.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "data/columns.hpp"
#include "data/tally.hpp"

namespace nnrun {
namespace {

class RoleAssigner {
 public:
  RoleAssigner(const RowReader& reader, const Renames& renames, Remarks& remarks)
      : reader_(reader),
        finder_(reader, renames),
        remarks_(remarks),
        owners_(reader.columns().size()) {}

  NamedColumn resolve(const ColumnRef& ref, const SettingBase& setting) const {
    std::size_t number = ref.number;
    if (!ref.name.empty()) {
      if (const auto position = finder_.find(ref.name)) return column(ref.name, *position);
      const char* end = ref.name.data() + ref.name.size();
      if (std::from_chars(ref.name.data(), end, number).ptr != end || number == 0) {
        setting.refuse(finder_.explain_absence(ref.name));
      }
    }
    if (number > owners_.size()) {
      const std::string counts =
          fmt::format("there is no column {}; {} has {}", number, reader_.origin().file,
                      counted(owners_.size(), "column"));
      setting.refuse(ref.name.empty() ? counts : finder_.explain_absence(ref.name));
    }
    const std::string name = finder_.name_of(number - 1);
    if (name.empty()) setting.refuse(fmt::format("a rename hides column {}", number));
    return column(name, number - 1);
  }

  NamedColumns claim(const ColumnRefs& refs, const SettingBase& setting) {
    NamedColumns columns;
    for (const ColumnRef& ref : refs) {
      const NamedColumn& found = columns.emplace_back(resolve(ref, setting));
      if (const SettingBase* owner = std::exchange(owners_[found.position], &setting)) {
        setting.refuse(
            fmt::format("{} is already listed in {}", in_quotes(found.name), owner->key));
      }
    }
    return columns;
  }

  /// The `columns` of each of a custom network's inputs or layers in turn.
  template <typename Group>
  NamedColumns claim(const std::vector<Group>& groups, Setting<ColumnRefs> Group::* columns) {
    NamedColumns all;
    for (std::size_t i = 0; i < groups.size(); ++i) {
      const Setting<ColumnRefs>& setting = groups[i].*columns;
      for (const NamedColumn& found : claim(*setting, setting)) all.emplace_back(found).group = i;
    }
    return all;
  }

  /// The key that listed a column, else `otherwise`.
  const SettingBase& owner_of(const NamedColumn& named, const SettingBase& otherwise) const {
    return owners_[named.position] ? *owners_[named.position] : otherwise;
  }

  /// The columns of a source's `y`.
  NamedColumns default_targets(const SettingBase& setting) {
    ColumnRefs refs;
    for (std::size_t i = 0; i < owners_.size(); ++i) {
      if (reader_.columns()[i].is_target && !owners_[i]) refs.push_back({.number = i + 1});
    }
    return claim(refs, setting);
  }

  NamedColumns default_inputs() {
    NamedColumns inputs;
    for (std::size_t i = 0; i < owners_.size(); ++i) {
      const FileColumn& in_file = reader_.columns()[i];
      const std::string name = finder_.name_of(i);
      if (owners_[i] || in_file.is_target || name.empty()) continue;
      if (const char* reason = reason_against(in_file)) {
        (in_file.kind == CellKind::date ? remarks_.notes : remarks_.warnings)
            .push_back(fmt::format("{}: column {} {}, so it is not among the default inputs",
                                   reader_.origin().file, in_quotes(name), reason));
      } else {
        inputs.push_back(column(name, i));
      }
    }
    return inputs;
  }

  void refuse_dates(const NamedColumns& columns, const SettingBase& setting) const {
    for (const NamedColumn& named : columns) {
      if (named.is_text || reader_.columns()[named.position].kind != CellKind::date) continue;
      owner_of(named, setting)
          .refuse(
              fmt::format("{} holds dates; to use them as categories, list it in data.categorical",
                          in_quotes(named.name)));
    }
  }

 private:
  NamedColumn column(const std::string& name, std::size_t position) const {
    return {name, position, reader_.columns()[position].kind == CellKind::text};
  }

  const char* reason_against(const FileColumn& column) const {
    if (column.kind == CellKind::date) return "holds dates or times";
    if (reader_.has_header() && !column.is_named) return "has no name";
    if (column.is_nearly_empty && column.kind != CellKind::text) {
      return "is empty in nearly all of the first rows";
    }
    return nullptr;
  }

  const RowReader& reader_;
  ColumnFinder finder_;
  Remarks& remarks_;
  std::vector<const SettingBase*> owners_;
};

Task choose_task(const Job& job, const NamedColumns& targets, const SettingBase& listed_in) {
  const DataSettings& data = job.data;
  const auto text = std::ranges::find_if(targets, &NamedColumn::is_text);
  const bool has_text = text != targets.end(), by_loss = *job.train.loss == "cross_entropy";
  const Task task = data.task.given()     ? *data.task
                    : has_text || by_loss ? Task::classification
                                          : Task::regression;
  if (task == Task::regression && has_text) {
    data.task.refuse(fmt::format("the target {} holds text", in_quotes(text->name)));
  }
  if (task == Task::regression && by_loss)
    job.train.loss.refuse("cross_entropy is for classification");
  if (task == Task::classification && targets.size() > 1) {
    listed_in.refuse(fmt::format("classification takes one column of labels, not {}{}",
                                 targets.size(),
                                 has_text ? "; " + in_quotes(text->name) + " holds text" : ""));
  }
  return task;
}

void mark_categorical(const DataSettings& data, const RoleAssigner& assigner, Roles& roles) {
  for (const ColumnRef& ref : *data.categorical) {
    const NamedColumn listed = assigner.resolve(ref, data.categorical);
    bool found = false;
    for (NamedColumns* columns : {&roles.inputs, &roles.targets}) {
      const auto column = std::ranges::find(*columns, listed.position, &NamedColumn::position);
      if (column != columns->end()) found = column->is_text = true;
    }
    if (!found)
      data.categorical.refuse(in_quotes(listed.name) + " is neither an input nor a target");
  }
}

}  // namespace

Roles assign_roles(const Job& job, const RowReader& reader, const Renames& renames,
                   Remarks& remarks) {
  const DataSettings& data = job.data;
  RoleAssigner assigner(reader, renames, remarks);
  Roles roles{.file_width = reader.columns().size(), .file_has_header = reader.has_header()};
  roles.targets = job.is_custom() ? assigner.claim(job.layers, &LayerSettings::targets)
                                  : assigner.claim(*data.targets, data.targets);
  roles.time = assigner.claim(*data.time, data.time);
  if (data.sequence.given()) {
    if (reader.origin().steps > 0)
      data.sequence.refuse("the array's first axis tells the sequences apart");
    roles.sequence = assigner.claim({*data.sequence}, data.sequence);
  }
  if (data.sample_weight.given())
    roles.weight = assigner.claim({*data.sample_weight}, data.sample_weight);
  roles.inputs = job.is_custom() ? assigner.claim(job.inputs, &NamedInput::columns)
                                 : assigner.claim(*data.inputs, data.inputs);
  assigner.claim(*data.ignore, data.ignore);

  if (!data.targets.given() && !job.is_custom())
    roles.targets = assigner.default_targets(data.targets);
  if (roles.targets.empty()) {
    (data.targets.given() ? static_cast<const SettingBase&>(data.targets) : data.train)
        .refuse(fmt::format("data.targets must name the columns to predict, such as {}",
                            in_quotes(reader.columns().back().name)));
  }
  if (!data.inputs.given() && !job.is_custom()) roles.inputs = assigner.default_inputs();
  if (roles.inputs.empty() && job.model.feedback->empty()) {
    data.inputs.refuse(
        fmt::format("no column of {} is left as an input; to forecast a series "
                    "from its own past, set model.feedback",
                    reader.origin().file));
  }

  mark_categorical(data, assigner, roles);
  roles.task =
      choose_task(job, roles.targets, assigner.owner_of(roles.targets.back(), data.targets));
  roles.targets[0].is_text = roles.task == Task::classification;
  assigner.refuse_dates(roles.inputs, data.inputs);
  assigner.refuse_dates(roles.targets, data.targets);
  return roles;
}

Roles locate_roles(Roles roles, const RowReader& reader, const Renames& renames, Remarks& remarks) {
  const ColumnFinder finder(reader, renames);
  const std::string& file = reader.origin().file;
  const bool by_position = !roles.file_has_header || !reader.has_header();
  if (by_position && reader.columns().size() != roles.file_width) {
    throw InputError(
        "{}: it has {}, but the first training file has {}, and there are no names to match them "
        "by",
        file, counted(reader.columns().size(), "column"), roles.file_width);
  }
  if (roles.file_has_header != reader.has_header()) {
    remarks.warnings.push_back(file +
                               ": columns are matched to the first training file's by position");
  }
  std::vector<std::string> used;
  for (NamedColumns* columns :
       {&roles.inputs, &roles.targets, &roles.time, &roles.sequence, &roles.weight}) {
    for (NamedColumn& column : *columns) {
      used.push_back(column.name);
      if (const auto position = finder.find(column.name)) {
        column.position = *position;
      } else if (roles.file_has_header == reader.has_header()) {
        throw InputError("{}", finder.explain_absence(column.name));
      }
    }
  }
  finder.check_renames(used);
  return roles;
}

}  // namespace nnrun
