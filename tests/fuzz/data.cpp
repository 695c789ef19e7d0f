// Tables, dates, arrays and archives, for training and for `predict`. The last byte picks the job.

#include <cmath>

#include "data/times.hpp"
#include "io/readers/records.hpp"
#include "loading.hpp"

namespace nnrun {
namespace {

std::vector<Job> jobs_for(const std::string& file) {
  const Override table{"data.train", file}, second{"data.targets", "2"};
  const auto arrays = [&](std::string_view keys) {
    return Override{"data.train", fmt::format(fmt::runtime(keys), file)};
  };
  const std::vector<Override> choices[] = {
      {table, second},
      {table, second, {"data.missing", "mean"}, {"data.scale", "minmax"}, {"precision", "f64"}},
      {table, second, {"data.task", "classification"}, {"data.header", "true"}},
      {table, second, {"data.time", "1"}, {"model.delays", "0:1"}},
      {table, {"data.targets", "4"}, {"data.time", "1,2"}, {"data.sample_weight", "3"}},
      {table, second, {"data.sequence", "1"}, {"model.readout", "last"}},
      {table, second, {"data.skip_rows", "1"}, {"data.decimal", ","}, {"data.header", "false"}},
      {table, second, {"data.unit_rows", "1"}, {"data.comments", "false"}},
      {table, {"data.targets", "y"}, {"data.time", "1,2,3"}, {"model.delays", "0:1"}},
      {table, {"data.targets", "y"}},
      {arrays("{{ x = '{0}', y = '{0}' }}")},
      {arrays("{{ x = '{0}', y = '{0}', layout = 'sequences' }}"), {"model.cell", "gru"}},
      {arrays("{{ file = '{}', x = 'X', y = 'T' }}")}};
  std::vector<Job> jobs;
  for (const std::vector<Override>& keys : choices) jobs.push_back(make_job(keys));
  return jobs;
}

std::string records_of(const std::string& file, std::size_t batch_size) {
  InputFile input(file);
  RecordReader reader(input, Encoding::utf8, batch_size);
  reader.start({});
  std::string all;
  for (Record record; reader.next(record); all += std::to_string(record.line)) {
    for (const std::string_view cell : record.cells) all.append(cell) += '|';
  }
  return all;
}

}  // namespace

void fuzz(std::string_view bytes) {
  if (bytes.empty()) return;
  const auto choice = static_cast<unsigned char>(bytes.back());
  bytes.remove_suffix(1);
  require(std::isfinite(scan_time(bytes).value_or(WrittenTime{}).seconds), "a time is not finite");

  const std::string file = file_of(bytes);
  // An input is far shorter than a batch. Few are cut smaller, since threads are slow here.
  if (choice == UINT8_MAX && !bytes.starts_with("\x1F\x8B")) {
    require(records_of(file, bytes.size() / 5 + 1) == records_of(file, bytes.size() + 1),
            "the records depend on where the text is cut");
  }
  static const std::vector<Job> jobs = jobs_for(file);
  load_as_data(jobs[choice % jobs.size()], file);
}

}  // namespace nnrun
