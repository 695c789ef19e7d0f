#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace nnrun {

/// The entry of a table that has this name, or this alias where entries have one; else null.
template <typename Entry>
const Entry* find_named(std::span<const Entry> table, std::string_view name) {
  for (const Entry& entry : table) {
    if (entry.name == name) return &entry;
    if constexpr (requires { entry.alias; }) {
      if (!name.empty() && entry.alias == name) return &entry;
    }
  }
  return nullptr;
}

/// The entry that a job's setting names. An unknown name is refused at the setting's line.
template <typename Entry, typename NameSetting>
const Entry& named_by(const NameSetting& setting, std::span<const Entry> table) {
  if (const Entry* entry = find_named(table, *setting)) return *entry;
  std::vector<std::string> known;
  for (const Entry& entry : table) known.emplace_back(entry.name);
  setting.refuse_name(*setting, known);
}

}  // namespace nnrun
