#include <bit>
#include <nlohmann/json.hpp>

#include "base/child_process.hpp"
#include "base/error.hpp"
#include "base/installation.hpp"
#include "base/memory.hpp"
#include "base/serialization.hpp"
#include "io/readers/archive.hpp"

namespace nnrun {
namespace {

/// The frames of a file of version 5 to 7, one for each variable. matio fills what a cut file lacks
/// with zeros, and stops short of the checksums.
class Frames {
 public:
  explicit Frames(const std::string& name) : file_(name) {
    constexpr std::size_t header_size = 128;
    const std::string_view header = file_.take(header_size);
    if (header.size() < header_size) refuse();
    big_endian_ = header.ends_with("MI");
  }

  /// Checks that every frame is whole, and unpacks the one at `wanted`.
  void check(std::size_t wanted = SIZE_MAX) {
    constexpr std::size_t compressed = 15;
    for (std::size_t position = 0; !file_.peek().empty() && position <= wanted; ++position) {
      const std::size_t type = take_unsigned(file_, 4, big_endian_);
      const std::size_t size = take_unsigned(file_, 4, big_endian_);
      if (size > file_.most_left()) refuse();
      if (position == wanted && type == compressed) return unpack(size);
      file_.skip(size);
    }
  }

 private:
  [[noreturn]] void refuse() const { throw InputError("{}: the file is cut short", file_.name()); }

  void unpack(std::size_t left) {
    const auto packed = [&](char* out, std::size_t size) {
      const std::size_t count = file_.take(std::min(size, left)).copy(out, size);
      left -= count;
      return count;
    };
    const ByteSource content = inflated(packed, file_.name());
    for (std::string piece(1 << 16, '\0'); content(piece.data(), piece.size()) > 0;) continue;
  }

  InputFile file_;
  bool big_endian_ = false;
};

class MatArchive : public Archive {
 public:
  MatArchive(InputFile& file, bool has_frames) : Archive(file), has_frames_(has_frames) {
    if (has_frames_) Frames(name_).check();
    for (const nlohmann::json& entry : nlohmann::json::parse(ask_matio({name_}, size_))) {
      if (entry.contains("complaint")) {
        complaint_ = entry.at("complaint");
        continue;
      }
      Variable& variable = variables_.emplace_back(Variable{entry.at("name")});
      variable.shape = entry.value("shape", Extents());
      if (const std::string what = entry.value("is", ""); !what.empty())
        variable.obstacle = fmt::format("{}: {} is {}", name_, variable.name, what);
      positions_.push_back(entry.at("position"));
      headers_.push_back({.kind = entry.value("kind", 'f'),
                          .element_size = entry.value("element_size", 0U),
                          .big_endian = std::endian::native == std::endian::big,
                          .fortran_order = true,
                          .shape = variable.shape});
    }
  }

 private:
  /// See matio.cpp. Its time is limited by the `bytes` that it has to handle.
  std::string ask_matio(std::vector<std::string> arguments, std::size_t bytes) const {
    constexpr int loader_failed = 127;
    const std::filesystem::path program = installed_folder() / "read-mat";
    if (!exists(program)) {
      throw InputError(
          "{}: this nnrun was built without matio, which reads .mat files; install libmatio-dev "
          "and build again",
          name_);
    }
    arguments.insert(arguments.begin(), std::to_string(5 + (bytes >> 22)));
    ChildProcess child(program, arguments);
    if (std::string refusal, reply; receive_values(child.replies(), refusal, reply)) {
      if (refusal.empty()) return reply;
      throw InputError("{}: {}", name_, refusal);
    }
    if (child.wait().status == loader_failed)
      throw InputError("{}: reading .mat files needs the matio library, which doesn't load", name_);
    throw InputError("{}: the file is damaged; matio crashes on it or finds no end", name_);
  }

  FileArray open_at(std::size_t index) const override {
    const std::string& variable = variables_[index].name;
    const std::string name = name_ + ":" + variable;
    const std::size_t size = headers_[index].size_bytes();
    check_expansion(name, size_, size);
    require_memory(2 * size);
    if (has_frames_) Frames(name_).check(positions_[index]);
    return {name, headers_[index], ask_matio({name_, variable}, size_ + size), stored_};
  }

  bool has_frames_;
  std::vector<ArrayHeader> headers_;
  std::vector<std::size_t> positions_;
};

}  // namespace

std::unique_ptr<Archive> open_mat(InputFile& file) {
  return std::make_unique<MatArchive>(file, file.peek().starts_with("MATLAB 5"));
}

}  // namespace nnrun
