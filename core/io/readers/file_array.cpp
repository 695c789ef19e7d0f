#include "io/readers/file_array.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/error.hpp"
#include "base/memory.hpp"
#include "data/limits.hpp"

namespace nnrun {
namespace {

constexpr std::size_t smallest_mapped = 32 << 20;

std::vector<double> counting_to(std::size_t end) {
  std::vector<double> numbers(end);
  std::iota(numbers.begin(), numbers.end(), 0.0);
  return numbers;
}

}  // namespace

FileArray::FileArray(std::unique_ptr<InputFile> file)
    : name_(file->name()), file_(std::move(file)), header_(read_array_header(*file_)) {
  check_header();
  const std::size_t size = header_.size_bytes(), left = file_->most_left();
  if (size > left || (size < left && file_->is_plain())) refuse_length(size > left);
}

FileArray::FileArray(std::string name, ArrayHeader header, std::string elements, DataFile archive)
    : name_(std::move(name)),
      header_(std::move(header)),
      elements_(std::move(elements)),
      archive_(std::move(archive)) {
  check_header();
  if (elements_.size() != header_.size_bytes()) refuse_length(true);
}

FileArray::FileArray(std::string name, std::span<const double> values, std::size_t width,
                     std::vector<std::size_t> lengths, DataFile archive)
    : FileArray(std::move(name),
                {'f',
                 sizeof(double),
                 std::endian::native == std::endian::big,
                 false,
                 {values.size() / width, width}},
                {reinterpret_cast<const char*>(values.data()), values.size_bytes()},
                std::move(archive)) {
  is_oriented_ = true;
  lengths_ = std::move(lengths);
}

FileArray::FileArray(std::string name, std::vector<std::string> labels, DataFile archive)
    : FileArray(std::move(name), counting_to(labels.size()), 1, {}, std::move(archive)) {
  labels_ = std::move(labels);
}

FileArray::FileArray(const MemoryTable& table, const MemoryArray& array)
    : name_(&array == table.arrays.data() ? table.name : "the y of " + table.name),
      header_{array.kind, array.element_size, std::endian::native == std::endian::big,
              false,      array.shape,        array.strides},
      borrowed_(array.first),
      archive_(table.file) {
  check_header();
}

void FileArray::check_header() const {
  if (!widen_)
    throw InputError("{}: there are no numbers of {} bytes", name_, header_.element_size);
  if (shape().empty() || product_of(shape()) == 0)
    throw InputError("{}: the array has no rows, or no columns", name_);
}

void FileArray::transpose() {
  std::ranges::reverse(header_.shape);
  std::ranges::reverse(header_.strides);
  header_.fortran_order = !borrowed_ && !header_.fortran_order;
}

void FileArray::start() {
  width_ = width();
  if (rows() > most_rows / steps_ || width_ > most_columns) {
    throw InputError("{}: the array is too large; the limits are {} rows and {} columns", name_,
                     most_rows, most_columns);
  }
  if (width_ * steps_ == 1) header_.fortran_order = false;
  is_mapped_ =
      (borrowed_ || (file_ && file_->is_plain())) && header_.size_bytes() >= smallest_mapped;
  if (borrowed_) {
    stored_ = std::make_shared<StoredRows>(header_, steps_, borrowed_);
  } else if (is_mapped_) {
    stored_ = std::make_shared<StoredRows>(header_, steps_, std::make_unique<MappedFile>(name_));
  } else if (!file_ || header_.fortran_order) {
    stored_ =
        std::make_shared<StoredRows>(header_, steps_, file_ ? take_all() : std::move(elements_));
  }
  if (!file_ || header_.fortran_order) cursor_ = std::make_unique<StoredRows::Cursor>(*stored_);
}

void FileArray::read(std::size_t row, std::size_t step, double* out) {
  if (step >= steps_) return;
  if (cursor_) return cursor_->read(row * steps_ + step, out);
  const std::string_view bytes = file_->take(width_ * header_.element_size);
  if (bytes.size() < width_ * header_.element_size) refuse_length(true);
  widen_(&bytes.front(), {out, width_});
}

std::vector<double> FileArray::read_all() {
  require_memory(rows() * steps_ * width_ * sizeof(double));
  std::vector<double> all(rows() * steps_ * width_);
  for (std::size_t i = 0; i < rows() * steps_; ++i) read(i / steps_, i % steps_, &all[i * width_]);
  return all;
}

std::shared_ptr<const StoredRows> FileArray::mapped() const {
  return is_mapped_ ? stored_ : nullptr;
}

DataFile FileArray::finish() {
  if (!file_) return archive_;
  if (!mapped() && !file_->peek().empty()) refuse_length(false);
  return file_->finish();
}

std::string FileArray::take_all() {
  const std::size_t size = header_.size_bytes();
  require_memory(size);
  std::string all;
  all.reserve(size);
  while (all.size() < size) {
    if (file_->peek().empty()) refuse_length(true);
    all += file_->take(std::min(file_->peek().size(), size - all.size()));
  }
  return all;
}

void FileArray::refuse_length(bool is_short) const {
  throw InputError("{}: {} its header promises {}", name_,
                   is_short ? "the file is cut short;" : "there is more data than",
                   shape_text(shape()));
}

}  // namespace nnrun
