#include <algorithm>

#include "base/error.hpp"
#include "io/readers/archive.hpp"
#include "io/readers/zip_file.hpp"

namespace nnrun {
namespace {

class ZipArchive : public Archive {
 public:
  explicit ZipArchive(ZipFile file) : Archive(file.name(), file.stored()), zip_(std::move(file)) {
    constexpr std::size_t bytes_for_header = 1 << 14;
    for (const ZipFile::Member& member : zip_.members()) {
      std::string_view name = member.name;
      if (name.ends_with(".npy")) name.remove_suffix(4);
      Variable& variable = variables_.emplace_back(Variable{std::string(name)});
      try {
        variable.shape = FileArray(content(variables_.size() - 1, bytes_for_header)).shape();
        const std::size_t count = product_of(variable.shape);
        if (variable.shape.size() <= 2 && std::ranges::max(variable.shape) == count)
          variable.length = count;
      } catch (const InputError& error) {
        variable.obstacle = error.what();
      }
    }
  }

  std::unique_ptr<InputFile> only_table() const override {
    if (variables_.size() != 1) return nullptr;
    auto file = content(0);
    return is_array(file->peek()) ? nullptr : std::move(file);
  }

  std::vector<ArchiveColumn> columns(std::size_t index) const override {
    FileArray array(content(index));
    if (array.rows() == 1) array.transpose();
    array.start();
    std::vector<ArchiveColumn> one(1);
    one[0].cells = array.read_all();
    array.finish();
    return one;
  }

 private:
  std::unique_ptr<InputFile> content(std::size_t index, std::size_t wanted = SIZE_MAX) const {
    return zip_.open(zip_.members()[index], name_ + ":" + variables_[index].name, wanted);
  }

  FileArray open_at(std::size_t index, const Source&, Samples) const override {
    return FileArray(content(index));
  }

  ZipFile zip_;
};

}  // namespace

std::unique_ptr<Archive> open_zip(ZipFile file) {
  return std::make_unique<ZipArchive>(std::move(file));
}

}  // namespace nnrun
