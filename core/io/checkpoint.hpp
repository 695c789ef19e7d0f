#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "train/member_state.hpp"

namespace nnrun {

/// What the rest of a run depends on, by name: settings, the data's hashes and versions.
using RunRecord = std::map<std::string, std::string>;

/// A run between two steps.
struct Checkpoint {
  RunRecord record;
  std::vector<MemberState> members;
};

/// The bytes of checkpoint.safetensors.
std::string encode_checkpoint(const RunRecord& record, std::span<const MemberState> members);
/// Throws an InputError that starts with `name` for bytes that are cut short or damaged.
Checkpoint decode_checkpoint(std::string_view bytes, std::string_view name);
Checkpoint load_checkpoint(const std::filesystem::path& path);

}  // namespace nnrun
