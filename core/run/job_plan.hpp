#pragma once

#include "base/sha256.hpp"
#include "config/run_plan.hpp"
#include "io/files.hpp"
#include "io/model_file.hpp"
#include "io/readers/sources.hpp"

namespace nnrun {

/// `plan_run` with the data, and the model to start from, read from their files.
inline RunPlan plan_from_files(Job job) {
  return plan_run(std::move(job), reader_for_one_job(), [](const std::filesystem::path& path) {
    const std::filesystem::path file = model_file_in(path);
    const std::string bytes = read_stored_file(file);
    return StoredModel{decode_model(bytes, file.string()),
                       {.path = file, .sha256 = Sha256().add(bytes).finish()}};
  });
}

}  // namespace nnrun
