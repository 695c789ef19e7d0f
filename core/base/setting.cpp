#include "base/setting.hpp"

#include "base/error.hpp"
#include "base/nearest_name.hpp"

namespace nnrun {

void SettingBase::refuse(std::string_view cause) const {
  if (!given()) throw InputError("{}: {}", key, cause);
  if (where == "--set " + key) throw InputError("{}: {}", where, cause);
  throw InputError("{}: {}: {}", where, key, cause);
}

void SettingBase::refuse_name(std::string_view name, std::span<const std::string> known) const {
  refuse(fmt::format("unknown name \"{}\"; {}", name, suggest_name(name, known)));
}

void SettingBase::rule_out(std::string_view reason) {
  if (given()) refuse(reason);
  used = false;
}

}  // namespace nnrun
