#include "io/safetensors.hpp"

#include <algorithm>
#include <bit>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/sha256.hpp"
#include "io/stored_json.hpp"
#include "ir/reals.hpp"

namespace nnrun {
namespace {

using nlohmann::json;

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

constexpr const char* metadata_key = "__metadata__";
constexpr size_t length_size = sizeof(uint64_t);
constexpr std::string_view checksum_start = R"({"__metadata__":{"checksum":")";
constexpr size_t checksum_size = 64;

/// The checksum opens the header, and is the SHA-256 of all that follows it.
constexpr size_t checksum_offset = length_size + checksum_start.size();

std::string checksum_of(std::string_view bytes) {
  return Sha256().add(bytes.substr(checksum_offset + checksum_size)).finish();
}

std::string format_of(std::string_view kind) { return fmt::format("nnrun {}", kind); }

StoredTensor read_tensor(const json& entry, std::string_view data) {
  const auto dtype = entry.at("dtype").get<std::string>();
  if (dtype != "F32" && dtype != "F64") throw std::runtime_error("a tensor isn't F32 or F64");
  StoredTensor tensor{.type = dtype == "F32" ? Type::f32 : Type::f64};
  uint64_t size = size_of(tensor.type);
  for (const json& extent : entry.at("shape")) {
    tensor.shape.push_back(whole_number(extent));
    if (__builtin_mul_overflow(size, tensor.shape.back(), &size)) {
      throw std::runtime_error("a tensor is too large");
    }
  }
  const uint64_t begin = whole_number(entry.at("data_offsets").at(0));
  const uint64_t end = whole_number(entry.at("data_offsets").at(1));
  if (begin > end || end > data.size() || end - begin != size) {
    throw std::runtime_error("a tensor's bytes don't match its shape");
  }
  tensor.values = decode_reals(tensor.type, std::as_bytes(std::span(data.substr(begin, size))));
  return tensor;
}

TensorFile decode(std::string_view bytes, std::string_view kind) {
  uint64_t header_size = 0;
  std::memcpy(&header_size, bytes.data(), std::min(length_size, bytes.size()));
  if (bytes.size() < length_size || header_size > bytes.size() - length_size) {
    throw std::runtime_error("it is cut short, or no safetensors file");
  }
  json header = parse_stored_json(bytes.substr(length_size, header_size));
  TensorFile file;
  if (header.contains(metadata_key)) header.at(metadata_key).get_to(file.metadata);
  const auto take = [&](const char* key) {
    const auto entry = file.metadata.extract(key);
    return entry ? entry.mapped() : "";
  };
  if (const std::string format = take("format"); format != format_of(kind)) {
    throw std::runtime_error(format.starts_with("nnrun ") ? "it is an " + format
                                                          : "nnrun didn't write it");
  }
  if (const std::string version = take("format_version");
      version != "1" && version != "2" && version != "3") {
    throw std::runtime_error(
        fmt::format("it has format version {}, and this nnrun reads 1 to 3", version));
  }
  if (bytes.size() < checksum_offset + checksum_size || take("checksum") != checksum_of(bytes)) {
    throw std::runtime_error("its checksum is wrong, so it was cut short or damaged");
  }
  header.erase(metadata_key);
  const std::string_view data = bytes.substr(length_size + header_size);
  size_t unclaimed = data.size();
  for (const auto& [name, entry] : header.items()) {
    const StoredTensor& tensor = file.tensors[name] = read_tensor(entry, data);
    if (__builtin_sub_overflow(unclaimed, tensor.values.size() * size_of(tensor.type),
                               &unclaimed)) {
      throw std::runtime_error("its tensors overlap");
    }
  }
  return file;
}

}  // namespace

std::string encode_safetensors(const TensorFile& file, std::string_view kind) {
  BorrowedTensors tensors;
  for (const auto& [name, tensor] : file.tensors) tensors[name] = &tensor;
  return encode_safetensors(file.metadata, tensors, kind);
}

std::string encode_safetensors(const Metadata& entries, const BorrowedTensors& tensors,
                               std::string_view kind) {
  json metadata = entries;
  metadata["format"] = format_of(kind);
  metadata.emplace("format_version", "2");
  std::string header = fmt::format("{}{}\",{}", checksum_start, std::string(checksum_size, '0'),
                                   metadata.dump().substr(1));
  size_t data_size = 0;
  for (const auto& [name, tensor] : tensors) {
    const size_t end = data_size + tensor->values.size() * size_of(tensor->type);
    const json entry{{"dtype", tensor->type == Type::f32 ? "F32" : "F64"},
                     {"shape", tensor->shape},
                     {"data_offsets", {data_size, end}}};
    header += fmt::format(",{}:{}", json(name).dump(), entry.dump());
    data_size = end;
  }
  header += '}';
  header.append(-header.size() % length_size, ' ');

  const uint64_t header_size = header.size();
  std::string bytes(length_size + header_size + data_size, '\0');
  std::memcpy(bytes.data(), &header_size, length_size);
  auto* out = reinterpret_cast<std::byte*>(std::ranges::copy(header, &bytes[length_size]).out);
  for (const auto& [name, tensor] : tensors) {
    encode_reals(tensor->type, tensor->values, out);
    out += tensor->values.size() * size_of(tensor->type);
  }
  bytes.replace(checksum_offset, checksum_size, checksum_of(bytes));
  return bytes;
}

TensorFile decode_safetensors(std::string_view bytes, std::string_view kind,
                              std::string_view name) {
  return reading_stored(kind, name, [&] { return decode(bytes, kind); });
}

}  // namespace nnrun
