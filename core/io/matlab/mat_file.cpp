#include "io/matlab/mat_file.hpp"

#include <fstream>

#include "base/child_process.hpp"
#include "base/error.hpp"
#include "base/installation.hpp"
#include "base/memory.hpp"
#include "base/serialization.hpp"
#include "data/limits.hpp"
#include "io/matlab/mat_elements.hpp"
#include "io/matlab/mat_subsystem.hpp"
#include "io/readers/unpacking.hpp"

namespace nnrun {
namespace {

constexpr std::size_t mat_header_size = 128;

/// The next `size` bytes, or fewer at the end.
std::string take_from(const ByteSource& source, std::size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(source(bytes.data(), size));
  return bytes;
}

ByteSource part_of_file(const std::string& name, std::size_t offset, std::size_t left) {
  const auto file = std::make_shared<std::ifstream>(name, std::ios::binary);
  file->seekg(static_cast<std::streamoff>(offset));
  return [file, left](char* out, std::size_t size) mutable {
    file->read(out, static_cast<std::streamsize>(std::min(size, left)));
    left -= file->gcount();
    return static_cast<std::size_t>(file->gcount());
  };
}

}  // namespace

bool is_mat_file(std::string_view start) {
  return start.starts_with("MATLAB 5.0 MAT") || start.starts_with("MATLAB 7.3 MAT");
}

MatFile::MatFile(std::string name) : name_(std::move(name)) {
  std::error_code error;
  size_ = std::filesystem::file_size(name_, error);
  if (error) throw InputError("{}: {}", name_, error.message());
  const std::string header = take_from(part_of_file(name_, 0, size_), mat_header_size);
  if (!is_mat_file(header)) throw InputError("{}: this is no .mat file of version 5 to 7.3", name_);
  is_hdf5_ = header.starts_with("MATLAB 7.3");
  big_endian_ = header.ends_with("MI");
  if (is_hdf5_) {
    outlines_ = ask_matio("", size_, complaint_);
  } else {
    list_frames();
  }
}

MatFile::~MatFile() = default;

void MatFile::list_frames() {
  constexpr std::size_t outline_size = 1024;
  std::size_t offset = mat_header_size;
  for (std::size_t count = 1; offset != size_; ++count) {
    const MatTag tag = read_mat_tag(
        take_from(part_of_file(name_, offset, MatTag::size), MatTag::size), big_endian_);
    const std::size_t end = offset + MatTag::size + tag.length;
    if (end > size_) throw InputError("{}: the file is cut short", name_);
    if (count > most_variables)
      throw InputError("{}: it holds more than {} variables", name_, most_variables);
    const bool is_compressed = tag.type == MatTag::compressed;
    const std::size_t start = is_compressed ? offset + MatTag::size : offset;
    const Frame frame{start, end - start, is_compressed};
    offset = end;
    MatVariable outline =
        read_mat_element(content_of(frame, outline_size), big_endian_, true, name_);
    // MATLAB keeps the insides of objects in a variable without a name.
    if (outline.name.empty()) {
      subsystem_frame_ = frame;
    } else {
      outlines_.push_back(std::move(outline));
      frames_.push_back(frame);
    }
  }
}

std::string MatFile::content_of(const Frame& frame, std::size_t most) const {
  const auto open = [&] {
    ByteSource stored = part_of_file(name_, frame.offset, frame.length);
    return frame.is_compressed ? inflated(std::move(stored), name_) : stored;
  };
  if (most != SIZE_MAX) return take_from(open(), most);
  const std::size_t size = read_mat_tag(take_from(open(), MatTag::size), big_endian_).length;
  if (size / greatest_deflate_ratio > frame.length)
    throw InputError("{}: the file is damaged", name_);
  check_expansion(name_, frame.length, size);
  require_memory(2 * size);
  const ByteSource content = open();
  std::string bytes = take_from(content, MatTag::size + size);
  take_from(content, MatTag::size);  // The checksum comes behind the padding.
  return bytes;
}

/// See matio.cpp. Its time is limited by the `bytes` that it has to handle.
std::vector<MatVariable> MatFile::ask_matio(const std::string& variable, std::size_t bytes,
                                            std::string& complaint) const {
  constexpr int loader_failed = 127;
  const std::filesystem::path program = installed_folder() / "read-mat";
  if (!exists(program)) {
    throw InputError(
        "{}: this nnrun was built without matio, which reads .mat files of version 7.3; save it "
        "with \"-v7\", or install libmatio-dev and build again",
        name_);
  }
  ChildProcess child(program, {std::to_string(5 + (bytes >> 20)), name_, variable});
  if (std::vector<MatVariable> found; receive_values(child.replies(), complaint, found)) {
    if (found.empty() && !complaint.empty()) throw InputError("{}: {}", name_, complaint);
    return found;
  }
  if (child.wait().status == loader_failed)
    throw InputError("{}: reading version 7.3 needs the matio library, which doesn't load", name_);
  throw InputError("{}: the file is damaged; matio crashes on it or finds no end", name_);
}

MatValue MatFile::read(std::size_t index) const {
  if (!is_hdf5_)
    return read_mat_element(content_of(frames_[index]), big_endian_, false, name_).value;
  std::string ignored;
  const auto& [variable, outline] = outlines_[index];
  const std::size_t size = std::min(outline.header.size_bytes(), std::size_t{1} << 40);
  return std::move(ask_matio(variable, size_ + size, ignored).at(0).value);
}

MatObject MatFile::object(const MatValue& value) const {
  MatObject found{value.class_name};
  if (value.kind == MatValue::Kind::structs && value.count() == 1) {
    for (std::size_t i = 0; i < std::min(value.field_names.size(), value.items.size()); ++i)
      found.fields.emplace_back(value.field_names[i], &value.items[i]);
  }
  const std::size_t number = MatSubsystem::object_number(value);
  if (number == 0 || subsystem_frame_.length == 0) return found;
  if (!subsystem_) {
    subsystem_ = std::make_unique<MatSubsystem>(
        read_mat_element(content_of(subsystem_frame_), big_endian_, false, name_).value, name_);
  }
  return subsystem_->object(number);
}

}  // namespace nnrun
