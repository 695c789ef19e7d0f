#include "data/collect.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "data/tally.hpp"

namespace nnrun {
namespace {

constexpr std::size_t rows_of_series_keys = 2000;

/// What keeps its numbers from file to file.
struct SharedNames {
  Dictionary sequences, groups;
};

/// Adds the rows of one file.
class FileCollector {
 public:
  FileCollector(RowReader& reader, const Roles& roles, SharedNames& names, Table& table)
      : reader_(reader),
        roles_(roles),
        group_names_(names.groups),
        table_(table),
        steps_(reader, roles.times, roles.sequence, names.sequences, table.steps, table.times),
        takes_keys_(table.rows() == 0 && !roles.series_keys.empty()) {
    table.inputs.locate(roles.inputs, reader.mapped_rows());
    table.targets.locate(roles.targets);
    table.places.start_file(reader.origin());
  }

  void run(Diagnostics& diagnostics) {
    while (reader_.next()) {
      add_row();
      if (roles_.weight.empty() && roles_.group.empty() && !takes_keys_)
        add_plain_rows(reader_, table_.inputs, table_.targets, steps_, table_.places);
    }
    if (reader_.ends_in_totals()) table_.total_rows.push_back(table_.rows() - 1);
    if (padding_) {
      diagnostics.notes.push_back(reader_.origin().file + ": " +
                                  padding_.describe("step", "of padding left out"));
    }
  }

 private:
  void add_row() {
    table_.inputs.read(reader_);
    table_.targets.read(reader_);
    if (reader_.is_padding())
      padding_.add([&] { return reader_.origin().place_within(reader_.line()); });
    steps_.add_row();
    table_.inputs.keep_row(reader_);
    table_.targets.keep_row(reader_);
    table_.places.add(reader_);
    for (const NamedColumn& column : roles_.weight)
      reader_.numbers({&column.position, 1}, &table_.weights.emplace_back());
    for (const NamedColumn& column : roles_.group) {
      const std::size_t group = group_names_.number_of(reader_.text(column.position));
      table_.groups.push_back(static_cast<std::uint32_t>(group));
    }
    if (takes_keys_) add_series_keys();
  }

  void add_series_keys() {
    table_.series_keys.resize(roles_.series_keys.size());
    for (std::size_t i = 0; const NamedColumn& column : roles_.series_keys) {
      table_.series_keys[i].name = column.name;
      table_.series_keys[i++].cells.emplace_back(reader_.text(column.position));
    }
    takes_keys_ = table_.rows() < rows_of_series_keys;
  }

  RowReader& reader_;
  const Roles& roles_;
  Dictionary& group_names_;
  Table& table_;
  StepReader steps_;
  bool takes_keys_;
  Tally padding_;
};

void check_decimals(const RowReader& reader, const Roles& roles, const DataSettings& settings,
                    Diagnostics& diagnostics) {
  std::vector<std::size_t> used;
  for (const auto* columns : {&roles.inputs, &roles.targets, &roles.time, &roles.weight}) {
    for (const NamedColumn& column : *columns) {
      if (!column.is_text) used.push_back(column.position);
    }
  }
  for (const std::size_t column : doubtful_columns(reader, used)) {
    if (reader.columns()[column].doubt->looks_misread)
      ask(describe_doubt(reader, column), settings, diagnostics);
  }
}

}  // namespace

// Asks for more after each success, so that little is wasted where the short cut fails.
void add_plain_rows(RowReader& reader, RawColumns& inputs, RawColumns& targets, StepReader& steps,
                    RowPlaces& places) {
  constexpr std::size_t cells_in_the_cache = 2048;
  const std::size_t most = cells_in_the_cache / reader.columns().size() + 1;
  for (std::size_t wanted = 1;; wanted = std::min(2 * wanted, most)) {
    PlainRows rows = reader.plain_rows(wanted);
    if (rows.count > 0) rows.count = targets.read(rows);
    if (rows.count > 0) rows.count = inputs.read(rows);
    if (rows.count > 0) rows.count = steps.add_rows(rows);
    if (rows.count == 0) return;
    inputs.keep_rows(rows.count);
    targets.keep_rows(rows.count);
    places.add(rows.first_line, rows.count);
    reader.pass(rows.count);
    if (rows.count < wanted) return;
  }
}

Table collect_rows(const SourceReader& read, const ReadOptions& options, const RoleChooser& choose,
                   Diagnostics& diagnostics) {
  const DataSettings& data = options.settings;
  std::optional<Table> table;
  SharedNames names;
  const auto collect = [&](const std::vector<Source>& sources, const SettingBase& setting) {
    read(sources, setting, options, diagnostics, [&](RowReader& reader, const Renames& renames) {
      if (!table) table.emplace(choose(reader, renames));
      const Roles roles = locate_roles(table->roles, reader, renames, diagnostics);
      check_decimals(reader, roles, data, diagnostics);
      FileCollector(reader, roles, names, *table).run(diagnostics);
      for (DataFile& file : reader.finish()) {
        file.key = setting.key;
        table->files.push_back(std::move(file));
      }
      return true;
    });
    return table->rows();
  };
  const std::size_t train_end = collect(*data.train, data.train);
  table->train_end = train_end;
  table->validation_end = collect(data.validation->sources, data.validation);
  collect(data.test->sources, data.test);
  table->inputs.finish();
  return std::move(*table);
}

}  // namespace nnrun
