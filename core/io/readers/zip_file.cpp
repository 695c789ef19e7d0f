#include "io/readers/zip_file.hpp"

#include <zip.h>

#include <algorithm>

#include "base/error.hpp"
#include "data/limits.hpp"

namespace nnrun {

bool is_zip(std::string_view start) {
  return start.starts_with("PK\x03\x04") || start.starts_with("PK\x05\x06");
}

ZipFile::ZipFile(InputFile& file) : name_(file.name()) {
  const std::size_t size = file.most_left();
  stored_ = file.finish_plain();
  const std::shared_ptr<zip> archive = connect();
  const auto count = static_cast<std::size_t>(zip_get_num_entries(archive.get(), 0));
  if (count > most_variables)
    throw InputError("{}: it holds more than {} files", name_, most_variables);
  for (std::size_t i = 0; i < count; ++i) {
    zip_stat_t member;
    if (zip_stat_index(archive.get(), i, 0, &member) != 0) refuse(zip_strerror(archive.get()));
    const std::string name = member.name;
    if (name.ends_with('/') || name.starts_with("__MACOSX/") || name.ends_with(".DS_Store"))
      continue;
    members_.push_back({name, i, member.size, std::min<std::size_t>(member.comp_size, size)});
  }
}

const ZipFile::Member* ZipFile::find(std::string_view name) const {
  const auto found = std::ranges::find(members_, name, &Member::name);
  return found == members_.end() ? nullptr : &*found;
}

std::unique_ptr<InputFile> ZipFile::open(const Member& member, const std::string& shown,
                                         std::size_t wanted) const {
  check_expansion(shown, member.packed_size, member.size);
  const std::shared_ptr<zip> archive = connect();
  zip_file_t* opened = zip_fopen_index(archive.get(), member.index, 0);
  if (!opened) throw InputError("{}: {}", shown, zip_strerror(archive.get()));
  const std::shared_ptr<zip_file_t> file(opened, [archive](zip_file_t* it) { zip_fclose(it); });
  auto read = [=, stated = member.size, total = std::size_t{0}](char* out,
                                                                std::size_t size) mutable {
    std::size_t done = 0;
    for (size = std::min(size, wanted - total); done < size;) {
      const zip_int64_t count = zip_fread(file.get(), out + done, size - done);
      if (count < 0)
        throw InputError("{}: the data is damaged ({})", shown, zip_file_strerror(file.get()));
      if (count == 0) break;
      done += static_cast<std::size_t>(count);
    }
    total += done;
    if (total > stated) throw InputError("{}: it holds more than its stated size", shown);
    return done;
  };
  return std::make_unique<InputFile>(shown, read, member.size, stored_);
}

void ZipFile::refuse(std::string_view cause) const {
  throw InputError("{}: the zip archive is damaged or cut short ({})", name_, cause);
}

/// Members that are read side by side each need their own, since their threads share nothing.
std::shared_ptr<zip> ZipFile::connect() const {
  if (connection_.use_count() == 1) return connection_;
  int code = 0;
  if (zip_t* opened = zip_open(name_.c_str(), ZIP_RDONLY, &code))
    return connection_ = std::shared_ptr<zip>(opened, zip_discard);
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string cause = zip_error_strerror(&error);
  zip_error_fini(&error);
  refuse(cause);
}

}  // namespace nnrun
