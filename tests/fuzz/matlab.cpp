// .mat files of version 5, as data and as networks. The last byte picks the job.

#include "io/matlab/import.hpp"
#include "loading.hpp"

namespace nnrun {

void fuzz(std::string_view bytes) {
  if (!bytes.starts_with("MATLAB 5.0 MAT")) return;
  const std::string file = file_of(bytes.substr(0, bytes.size() - 1));
  const auto arrays = [&](std::string_view more) {
    return Override{"data.train", fmt::format("{{ file = '{}', x = 'X', y = 'T'{} }}", file, more)};
  };
  using Keys = std::vector<Override>;
  static const std::array jobs{
      make_job(Keys{{"data.train", file}, {"data.targets", "y"}}), make_job(Keys{arrays("")}),
      make_job(Keys{arrays(", layout = 'rows'"), {"model.cell", "gru"}}),
      make_job(Keys{arrays(", layout = 'sequences'"), {"model.readout", "last"}})};
  const std::size_t choice = static_cast<unsigned char>(bytes.back()) % (jobs.size() + 1);
  if (choice < jobs.size()) return load_as_data(jobs[choice], file);
  is_accepted([&] { import_network(file); });
}

}  // namespace nnrun
