#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "train/member_state.hpp"

namespace nnrun {

using Metadata = std::map<std::string, std::string>;
using BorrowedTensors = std::map<std::string, const StoredTensor*>;

/// The contents of one of our safetensors files.
struct TensorFile {
  Metadata metadata;
  std::map<std::string, StoredTensor> tensors;
};

/// Equal contents give equal bytes. The metadata gains `format`, which is "nnrun " and the `kind`,
/// `format_version`, and a `checksum` of the whole file.
std::string encode_safetensors(const TensorFile& file, std::string_view kind);
std::string encode_safetensors(const Metadata& entries, const BorrowedTensors& tensors,
                               std::string_view kind);

/// The reverse. Throws an InputError that starts with `name` unless the bytes are a whole,
/// unchanged file of this kind and version.
TensorFile decode_safetensors(std::string_view bytes, std::string_view kind, std::string_view name);

}  // namespace nnrun
