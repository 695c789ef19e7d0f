// A job file, and after each NUL byte one `--set`. What loads must read back as it is written.

#include "config/job.hpp"

#include <algorithm>

#include "fuzzing.hpp"

namespace nnrun {

void fuzz(std::string_view bytes) {
  const bool is_utf16 = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  const std::size_t end = is_utf16 ? bytes.size() : std::min(bytes.find('\0'), bytes.size());
  Job job;
  const bool loads = is_accepted([&] {
    std::vector<Override> options;
    for (std::string_view rest = bytes.substr(end); !rest.empty();) {
      const std::string_view option = rest.substr(1, rest.find('\0', 1) - 1);
      options.push_back(parse_override(option));
      rest.remove_prefix(1 + option.size());
    }
    job = load_job(file_of(bytes.substr(0, end)), options);
  });
  if (!loads) return;
  const Job again = load_job(file_of(job_text(job, "/")));
  require(resolved_values(job) == resolved_values(again), "the written job differs");
}

}  // namespace nnrun
