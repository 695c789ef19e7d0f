// ARFF files. Each input gets their first line, so that none is read as a plain table.

#include "loading.hpp"

namespace nnrun {

void fuzz(std::string_view bytes) {
  const std::string file = file_of("@relation r\n" + std::string(bytes));
  static const Job job =
      make_job(std::vector<Override>{{"data.train", file}, {"data.targets", "2"}});
  load_as_data(job, file);
}

}  // namespace nnrun
