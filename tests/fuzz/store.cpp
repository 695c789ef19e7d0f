// Model files and checkpoints: as they are, and with the length and the checksum mended, since
// those two would stop nearly every input at the door.

#include <cstring>

#include "base/sha256.hpp"
#include "fuzzing.hpp"
#include "io/checkpoint.hpp"
#include "io/model_file.hpp"

namespace nnrun {
namespace {

std::string mended(std::string bytes) {
  constexpr std::string_view checksum_key = R"("checksum":")";
  constexpr std::size_t digits = 64;
  const std::size_t key = bytes.find(checksum_key), last_tensor = bytes.rfind("]}}");
  const std::size_t checksum = key + checksum_key.size();
  if (key == bytes.npos || checksum + digits > bytes.size()) return bytes;
  if (last_tensor != bytes.npos && last_tensor > checksum) {
    const std::uint64_t length =
        std::min(bytes.find_first_not_of(' ', last_tensor + 3), bytes.size()) - sizeof length;
    std::memcpy(bytes.data(), &length, sizeof length);
  }
  return bytes.replace(checksum, digits, Sha256().add(bytes.substr(checksum + digits)).finish());
}

}  // namespace

void fuzz(std::string_view bytes) {
  for (const std::string& file : {std::string(bytes), mended(std::string(bytes))}) {
    is_accepted([&] { decode_checkpoint(file, "given"); });
    std::string written;
    if (!is_accepted([&] { written = encode_model(decode_model(file, "given")); })) continue;
    require(encode_model(decode_model(written, "written")) == written, "the written model differs");
  }
}

}  // namespace nnrun
