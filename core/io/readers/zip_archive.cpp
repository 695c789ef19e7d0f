#include <zip.h>

#include <algorithm>

#include "base/error.hpp"
#include "data/limits.hpp"
#include "io/readers/archive.hpp"

namespace nnrun {
namespace {

using Zip = std::shared_ptr<zip_t>;

/// Folders, and what macOS adds to the archives that it makes.
bool is_clutter(std::string_view member) {
  return member.ends_with('/') || member.starts_with("__MACOSX/") || member.ends_with(".DS_Store");
}

class ZipArchive : public Archive {
 public:
  explicit ZipArchive(InputFile& file) : Archive(file) {
    const Zip zip = connect();
    const auto count = static_cast<std::size_t>(zip_get_num_entries(zip.get(), 0));
    if (count > most_variables)
      throw InputError("{}: it holds more than {} files", name_, most_variables);
    for (std::size_t i = 0; i < count; ++i) {
      zip_stat_t member;
      if (zip_stat_index(zip.get(), i, 0, &member) != 0) refuse(zip_strerror(zip.get()));
      std::string_view name = member.name;
      if (name == "[Content_Types].xml" || name == "mimetype")
        throw InputError("{}: this is a workbook or a document; save the table as CSV", name_);
      if (is_clutter(name)) continue;
      if (name.ends_with(".npy")) name.remove_suffix(4);
      variables_.push_back({std::string(name)});
      members_.push_back({i, member.size, std::min<std::size_t>(member.comp_size, size_)});
    }
    for (std::size_t i = 0; i < variables_.size(); ++i) {
      try {
        variables_[i].shape = FileArray(content(zip, i, bytes_for_header)).shape();
      } catch (const InputError& error) {
        variables_[i].obstacle = error.what();
      }
    }
  }

  std::unique_ptr<InputFile> only_table() const override {
    if (variables_.size() != 1) return nullptr;
    auto file = content(connect(), 0);
    return is_array(file->peek()) ? nullptr : std::move(file);
  }

 private:
  struct Member {
    std::size_t index, size, packed_size;
  };

  static constexpr std::size_t bytes_for_header = 1 << 14;

  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError("{}: the zip archive is damaged or cut short ({})", name_, cause);
  }

  /// Members that are read side by side each need their own, since their threads share nothing.
  Zip connect() const {
    int code = 0;
    if (zip_t* zip = zip_open(name_.c_str(), ZIP_RDONLY, &code)) return {zip, zip_discard};
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const std::string cause = zip_error_strerror(&error);
    zip_error_fini(&error);
    refuse(cause);
  }

  /// The first `wanted` bytes of a member. Reading past its end checks its checksum.
  std::unique_ptr<InputFile> content(const Zip& zip, std::size_t index,
                                     std::size_t wanted = SIZE_MAX) const {
    const Member& member = members_[index];
    const std::string name = name_ + ":" + variables_[index].name;
    check_expansion(name, member.packed_size, member.size);
    zip_file_t* opened = zip_fopen_index(zip.get(), member.index, 0);
    if (!opened) throw InputError("{}: {}", name, zip_strerror(zip.get()));
    const std::shared_ptr<zip_file_t> file(opened, [zip](zip_file_t* it) { zip_fclose(it); });
    auto read = [=, total = std::size_t{0}](char* out, std::size_t size) mutable {
      std::size_t done = 0;
      for (size = std::min(size, wanted - total); done < size;) {
        const zip_int64_t count = zip_fread(file.get(), out + done, size - done);
        if (count < 0)
          throw InputError("{}: the data is damaged ({})", name, zip_file_strerror(file.get()));
        if (count == 0) break;
        done += static_cast<std::size_t>(count);
      }
      total += done;
      if (total > member.size) throw InputError("{}: it holds more than its stated size", name);
      return done;
    };
    return std::make_unique<InputFile>(name, read, member.size, stored_);
  }

  FileArray open_at(std::size_t index) const override {
    return FileArray(content(connect(), index));
  }

  std::vector<Member> members_;
};

}  // namespace

std::unique_ptr<Archive> open_zip(InputFile& file) { return std::make_unique<ZipArchive>(file); }

}  // namespace nnrun
