#pragma once

#include <functional>
#include <string>
#include <vector>

#include "config/forms.hpp"
#include "config/job.hpp"

namespace nnrun {

/// A key, bound to its setting in one job.
struct JobKey {
  std::string name;
  const char* default_text;  ///< TOML; null for a key that is absent unless given or chosen
  SettingBase* setting;
  std::function<void(const JobValue&)> read;
  std::function<std::string()> write;
};

/// Every key, in the order of a written job file. `spell` is needed only for writing.
std::vector<JobKey> keys_of(Job& job, const form::PathSpelling& spell = {});

}  // namespace nnrun
