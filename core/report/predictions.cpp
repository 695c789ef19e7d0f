#include "report/predictions.hpp"

#include <fmt/core.h>

#include <cmath>
#include <iterator>

#include "report/metrics.hpp"

namespace nnrun {
namespace {

class CsvText {
 public:
  void add_text(std::string_view cell) {
    if (cell.find_first_of(",\"\r\n") == cell.npos) {
      (text_ += cell) += ',';
      return;
    }
    text_ += '"';
    for (const char letter : cell) text_.append(letter == '"' ? 2 : 1, letter);
    text_ += "\",";
  }

  /// The shortest digits that read back as the same number.
  void add_number(double value) {
    if (std::isnan(value)) return add_text("nan");
    fmt::format_to(std::back_inserter(text_), "{},", value);
  }

  void end_row() {
    text_.pop_back();
    // Most readers skip a blank line, and the rows would no longer line up.
    if (text_.empty() || text_.back() == '\n') text_ += "\"\"";
    text_ += '\n';
  }

  std::string& text() { return text_; }

 private:
  std::string text_;
};

void add_answer(CsvText& csv, const Schema& schema, std::span<const double> outputs,
                bool probabilities) {
  if (schema.task == Task::regression) {
    for (size_t target = 0; target < outputs.size(); ++target) {
      csv.add_number(schema.targets[target].scaling.undo(outputs[target]));
    }
    return;
  }
  csv.add_text(std::isnan(outputs[0]) ? "" : schema.labels[likeliest_class(outputs)]);
  if (!probabilities) return;
  for (const double probability : outputs) csv.add_number(probability);
}

}  // namespace

void write_predictions(const Schema& schema, const Query& query, std::span<const double> outputs,
                       bool probabilities, const std::function<void(std::string_view)>& write) {
  constexpr size_t piece_size = 1 << 16;
  CsvText csv;
  for (const TextColumn& column : query.time) csv.add_text(column.name);
  for (const TargetColumn& target : schema.targets) csv.add_text(target.name);
  if (probabilities) {
    for (const std::string& label : schema.labels) csv.add_text("p_" + label);
  }
  csv.end_row();

  const size_t width = schema.output_width();
  const size_t answer_cells = schema.targets.size() + (probabilities ? width : 0);
  for (const size_t row : query.output_rows) {
    for (const TextColumn& column : query.time) csv.add_text(column.cells[row]);
    if (query.answerable[row]) {
      add_answer(csv, schema, outputs.subspan(row * width, width), probabilities);
    } else {
      for (size_t cell = 0; cell < answer_cells; ++cell) csv.add_text("");
    }
    csv.end_row();
    if (csv.text().size() >= piece_size) write(std::exchange(csv.text(), {}));
  }
  write(csv.text());
}

}  // namespace nnrun
