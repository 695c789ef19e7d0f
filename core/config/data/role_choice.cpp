#include "config/data/role_choice.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "config/data/format1.hpp"
#include "data/column_names.hpp"
#include "data/columns.hpp"
#include "data/tally.hpp"
#include "data/unicode.hpp"

namespace nnrun {
namespace {

class RoleAssigner {
 public:
  RoleAssigner(const Job& job, const RowReader& reader, const Renames& renames,
               Diagnostics& diagnostics)
      : job_(job),
        reader_(reader),
        finder_(reader, renames),
        diagnostics_(diagnostics),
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
      std::string counts = fmt::format("there is no column {}; {} has {}", number,
                                       reader_.origin().file, counted(owners_.size(), "column"));
      if (finder_.find(std::to_string(number)))
        counts += fmt::format(". Give a column's name as a text: \"{}\"", number);
      setting.refuse(ref.name.empty() ? counts : finder_.explain_absence(ref.name));
    }
    const std::string name = finder_.name_of(number - 1);
    if (name.empty()) setting.refuse(fmt::format("a rename hides column {}", number));
    if (const auto namesake = finder_.find(std::to_string(number));
        namesake && *namesake + 1 != number && !job_.recorded.is_format1) {
      setting.refuse(fmt::format(
          "{0} may be the column named \"{0}\", or column number {0}, which is {1}; write the one "
          "that is meant in quotes, on the command line as '\"{0}\"'",
          number, in_quotes(name)));
    }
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

  /// A time stands for its hour and weekday, and "t.month" for that part. It can have other roles.
  NamedColumns claim_inputs(const Setting<ColumnRefs>& setting) {
    NamedColumns columns;
    const auto add_part = [&](const std::string& name) {
      const auto part = finder_.find_calendar(name, *job_.data.table.date_order);
      if (part && std::ranges::count(columns, name, &NamedColumn::name) == 0)
        columns.push_back(*part);
      return part.has_value();
    };
    for (const ColumnRef& ref : *setting) {
      if (add_part(ref.name)) continue;
      const NamedColumn found = resolve(ref, setting);
      if (!holds_dates(found)) {
        columns.push_back(claim({ref}, setting).front());
      } else if (!job_.is_forecast()) {  // That has the calendar anyway.
        const std::size_t before = columns.size();
        add_part(calendar_column(found.name, CalendarPart::hour));
        if (!reader_.columns()[found.position].is_time_of_day)
          add_part(calendar_column(found.name, CalendarPart::weekday));
        if (columns.size() == before + 2) columns[before].is_optional = true;
      }
    }
    return columns;
  }

  /// Unless they are listed as categories.
  bool holds_dates(const NamedColumn& named) const {
    const auto is_it = [&](const ColumnRef& ref) {
      return !names_calendar(ref) && resolve(ref, job_.data.categorical).position == named.position;
    };
    return reader_.columns()[named.position].kind == CellKind::date &&
           std::ranges::none_of(*job_.data.categorical, is_it);
  }

  bool names_calendar(const ColumnRef& ref) const {
    return finder_.find_calendar(ref.name, {}).has_value();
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

  /// A column may have this role beside another.
  NamedColumn share(const Setting<ColumnRef>& setting) {
    NamedColumn found = resolve(*setting, setting);
    if (!owners_[found.position]) owners_[found.position] = &setting;
    return found;
  }

  /// Dates, with the time of day beside them, and then numbers that are named like a time. That the
  /// job ignores such a column doesn't put its rows out of order.
  std::vector<NamedColumns> possible_times() const {
    constexpr std::size_t most = 4;
    const std::vector<FileColumn>& all = reader_.columns();
    const auto is_free = [&](std::size_t i, CellKind kind) {
      return i < all.size() && all[i].kind == kind && !finder_.name_of(i).empty() &&
             (!owners_[i] || owners_[i] == &job_.data.ignore);
    };
    std::vector<NamedColumns> times;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (!is_free(i, CellKind::date)) continue;
      times.push_back({optional_column(i)});
      if (!all[i].is_time_of_day && is_free(i + 1, CellKind::date) && all[i + 1].is_time_of_day)
        times.back().push_back(optional_column(++i));
    }
    NamedColumns parts;
    const auto is_taken = [&](const NamedColumn& it) {
      const YearPart part = part_after_year(it.name);
      const bool may_have_a_letter = part == YearPart::week || part == YearPart::quarter;
      return !is_free(it.position, CellKind::number) &&
             !(may_have_a_letter && is_free(it.position, CellKind::text));
    };
    for (const YearPart part :
         {YearPart::month, YearPart::day, YearPart::week, YearPart::quarter}) {
      NamedColumns own = job_.is_forecast() ? calendar_parts(part) : NamedColumns();
      own.erase(std::ranges::find_if(own, is_taken), own.end());
      if (own.size() > 1) times.push_back(own);
      if (own.size() > parts.size()) parts = own;
    }
    for (std::size_t i = 0; i < all.size(); ++i) {
      const bool may_be_time = all[i].is_time || (all[i].is_named && names_a_time(all[i].name));
      if (may_be_time && is_free(i, CellKind::number)) times.push_back({optional_column(i)});
    }
    if (parts.size() == 1) times.push_back(parts);
    std::ranges::stable_partition(times, [](const NamedColumns& it) { return it[0].is_time; });
    times.resize(std::min(times.size(), most));
    return times;
  }

  /// Text first.
  NamedColumns possible_series_keys(const NamedColumns& targets) const {
    constexpr std::size_t most = 32;
    NamedColumns keys;
    for (const CellKind kind : {CellKind::text, CellKind::number}) {
      for (std::size_t i = 0; i < owners_.size() && keys.size() < most; ++i) {
        const FileColumn& in_file = reader_.columns()[i];
        const bool divides_a_year =
            job_.is_forecast() && is_called(i, {"quarter", "qtr", "month", "week", "season"});
        if (in_file.kind == kind && !names_part_of_a_time(in_file.name) && !divides_a_year &&
            std::ranges::count(targets, i, &NamedColumn::position) == 0)
          keys.push_back(optional_column(i));
      }
    }
    return keys;
  }

  NamedColumns default_inputs() {
    NamedColumns inputs;
    for (std::size_t i = 0; i < owners_.size(); ++i) {
      const FileColumn& in_file = reader_.columns()[i];
      const std::string name = finder_.name_of(i);
      if (owners_[i] || in_file.is_target || name.empty()) continue;
      if (job_.recorded.is_format1 && !is_format1_input(in_file, reader_.has_header())) continue;
      if (const char* reason = reason_against(in_file)) {
        diagnostics_.notes.push_back(
            fmt::format("column {} {}, so it is no input", in_quotes(name), reason));
      } else {
        inputs.push_back(optional_column(i));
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
    const FileColumn& in_file = reader_.columns()[position];
    return {.name = name,
            .position = position,
            .is_text = in_file.kind == CellKind::text,
            .starts_empty = in_file.kind == CellKind::missing,
            .may_be_index = position == 0 && reader_.has_header() && !in_file.is_named,
            .is_time = in_file.is_time};
  }

  bool is_called(std::size_t position, std::initializer_list<std::string_view> names) const {
    return std::ranges::count(names, casefolded(reader_.columns()[position].name)) > 0;
  }

  /// The year, and as many of the smaller parts of a time as follow from it by way of `part`.
  NamedColumns calendar_parts(YearPart part) const {
    NamedColumns parts;
    const auto take = [&](std::initializer_list<std::string_view> names) {
      for (std::size_t i = 0; i < owners_.size(); ++i) {
        if (!is_called(i, names)) continue;
        parts.push_back(optional_column(i));
        return true;
      }
      return false;
    };
    if (!take({"year", "yr"})) return parts;
    if (part == YearPart::quarter) take({"quarter", "qtr"});
    if (part == YearPart::week) take({"week", "wk", "weekofyear", "week_of_year"});
    const bool has_day = part == YearPart::month
                             ? take({"month", "mo"}) && take({"day", "dy"})
                             : part == YearPart::day && take({"doy", "dayofyear"});
    if (has_day && take({"hour", "hr"})) take({"minute"});
    return parts;
  }

  NamedColumn optional_column(std::size_t position) const {
    NamedColumn found = column(finder_.name_of(position), position);
    found.is_optional = true;
    return found;
  }

  const char* reason_against(const FileColumn& column) const {
    if (column.kind == CellKind::date) return "holds dates or times";
    const bool is_unnamed_text =
        reader_.has_header() && !column.is_named && column.kind == CellKind::text;
    return is_unnamed_text ? "holds text and has no name" : nullptr;
  }

  const Job& job_;
  const RowReader& reader_;
  ColumnFinder finder_;
  Diagnostics& diagnostics_;
  std::vector<const SettingBase*> owners_;
};

Task choose_task(const Job& job, const NamedColumns& targets, const SettingBase& listed_in) {
  const DataSettings& data = job.data;
  const auto text = std::ranges::find_if(targets, &NamedColumn::is_text);
  const bool has_text = text != targets.end();
  const bool by_loss =
      *job.train.loss == "cross_entropy" && (job.train.loss.given() || data.is_format1);
  // Zeros and ones that a run found to be classes are read as numbers again, for the same labels.
  const bool is_told = data.task.is_set() &&
                       (data.task.given() || data.is_format1 || *data.task != Task::classification);
  const Task task = job.is_simulation() || job.is_forecast() ? Task::regression
                    : is_told                                ? *data.task
                    : has_text || by_loss                    ? Task::classification
                                                             : Task::regression;
  if (task == Task::regression && has_text) {
    data.task.refuse(fmt::format("the target {} holds text", in_quotes(text->name)));
  }
  if (task == Task::regression && by_loss)
    job.train.loss.refuse("cross_entropy is for classification");
  if (task != Task::classification || targets.size() == 1 || *job.ensemble.per_target) return task;
  if (job.is_custom()) {
    listed_in.refuse(fmt::format(
        "a custom network takes one column of labels, not {}; under [model] each gets a network{}",
        targets.size(), has_text ? ". " + in_quotes(text->name) + " holds text" : ""));
  }
  if (job.ensemble.per_target.given())
    job.ensemble.per_target.refuse("each column of labels gets networks of its own");
  throw SeveralLabelColumns();
}

void mark_categorical(const DataSettings& data, const RoleAssigner& assigner, Roles& roles) {
  for (const ColumnRef& ref : *data.categorical) {
    if (assigner.names_calendar(ref)) continue;
    const NamedColumn listed = assigner.resolve(ref, data.categorical);
    bool found = false;
    for (NamedColumns* columns : {&roles.inputs, &roles.targets}) {
      const auto column = std::ranges::find(*columns, listed.position, &NamedColumn::position);
      if (column != columns->end()) found = column->is_text = column->is_declared_text = true;
    }
    if (!found && !data.is_other_target(listed.name))
      data.categorical.refuse(in_quotes(listed.name) + " is neither an input nor a target");
  }
}

void find_known_ahead(const DataSettings& data, RoleAssigner& assigner, Roles& roles) {
  for (const ColumnRef& ref : *data.known_ahead) {
    const NamedColumn listed = assigner.resolve(ref, data.known_ahead);
    if (assigner.holds_dates(listed)) continue;  // The calendar always is.
    const auto namesake = std::ranges::find(roles.inputs, listed.position, &NamedColumn::position);
    NamedColumn& known =
        namesake != roles.inputs.end()
            ? *namesake
            : roles.inputs.emplace_back(assigner.claim({ref}, data.known_ahead).front());
    known.is_optional = false;
    roles.known_ahead.push_back(known);
  }
}

void assign_times(const Job& job, const RoleAssigner& assigner, Roles& roles) {
  for (NamedColumn& column : roles.time) column.is_optional = !job.data.time.given();
  if (!roles.time.empty()) roles.times = {roles.time};
  if (job.data.time.is_set()) return;
  roles.times = assigner.possible_times();
  // What is to be read as categories is an input.
  std::erase_if(roles.times, [&](const NamedColumns& time) {
    return std::ranges::any_of(time, [&](const NamedColumn& part) {
      const auto input = std::ranges::find(roles.inputs, part.position, &NamedColumn::position);
      const bool is_planned =
          time.size() > 1 &&
          std::ranges::count(roles.known_ahead, part.position, &NamedColumn::position) > 0;
      if (input == roles.inputs.end() || input->calendar) return false;
      return is_planned || (part.is_text ? input->is_declared_text : input->is_text);
    });
  });
  if (!roles.times.empty() && job.data.needs.is_sequential)
    roles.series_keys = assigner.possible_series_keys(roles.targets);
}

}  // namespace

Roles assign_roles(const Job& job, const RowReader& reader, const Renames& renames,
                   Diagnostics& diagnostics) {
  const DataSettings& data = job.data;
  RoleAssigner assigner(job, reader, renames, diagnostics);
  Roles roles{.file_width = reader.columns().size(), .file_has_header = reader.has_header()};
  roles.targets = job.is_custom() ? assigner.claim(job.layers, &LayerSettings::targets)
                                  : assigner.claim(*data.targets, data.targets);
  roles.time = assigner.claim(*data.time, data.time);
  if (data.sequence.is_set()) {
    if (reader.origin().steps > 0)
      data.sequence.refuse("the array's first axis tells the sequences apart");
    roles.sequence = assigner.claim({*data.sequence}, data.sequence);
  }
  if (data.sample_weight.is_set())
    roles.weight = assigner.claim({*data.sample_weight}, data.sample_weight);
  roles.inputs = job.is_custom() ? assigner.claim(job.inputs, &NamedInput::columns)
                                 : assigner.claim_inputs(data.inputs);
  if (data.group.is_set()) roles.group = {assigner.share(data.group)};
  // A time that was found, and then recorded, may be an ignored column.
  for (const ColumnRef& ref : *data.ignore) {
    const std::size_t position = assigner.resolve(ref, data.ignore).position;
    if (data.time.given() || std::ranges::count(roles.time, position, &NamedColumn::position) == 0)
      assigner.claim({ref}, data.ignore);
  }

  if (!data.targets.is_set() && !job.is_custom())
    roles.targets = assigner.default_targets(data.targets);
  if (roles.targets.empty()) {
    (data.targets.given() ? static_cast<const SettingBase&>(data.targets) : data.train)
        .refuse(fmt::format("data.targets must name the columns to predict, such as {}",
                            in_quotes(reader.columns().back().name)));
  }
  if (!data.inputs.is_set() && !job.is_custom()) roles.inputs = assigner.default_inputs();
  if (roles.inputs.empty() && !job.reads_own_past()) {
    data.inputs.refuse(
        fmt::format("no column of {} is left as an input; to forecast a series "
                    "from its own past, set data.task = \"forecast\", or model.feedback",
                    reader.origin().file));
  }

  find_known_ahead(data, assigner, roles);
  for (const auto& entry : data.resample->aggregates)
    assigner.resolve({entry.first}, data.resample);
  mark_categorical(data, assigner, roles);
  roles.task =
      choose_task(job, roles.targets, assigner.owner_of(roles.targets.back(), data.targets));
  roles.targets[0].is_text = roles.task == Task::classification;
  roles.targets[0].is_declared_text |= data.task.is_set();
  for (NamedColumn& target : roles.targets) target.starts_empty = false;
  assign_times(job, assigner, roles);
  assigner.refuse_dates(roles.inputs, data.inputs);
  assigner.refuse_dates(roles.targets, data.targets);
  return roles;
}

ReadOptions read_options(const Job& job) {
  const DataSettings& data = job.data;
  WantedColumns wanted{{data.sequence->name, data.group->name, data.sample_weight->name}};
  const auto add = [&](const Setting<ColumnRefs>& columns) {
    for (const ColumnRef& column : *columns) wanted.names.push_back(column.name);
  };
  for (const auto* columns : {&data.targets, &data.inputs, &data.ignore, &data.categorical,
                              &data.time, &data.known_ahead})
    add(*columns);
  for (const NamedInput& input : job.inputs) add(input.columns);
  for (const LayerSettings& layer : job.layers) add(layer.targets);
  for (const ColumnRef& column : *data.categorical) wanted.text_names.push_back(column.name);
  return {data, wanted};
}

}  // namespace nnrun
