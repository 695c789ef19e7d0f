#include "ir/parallel/packing.hpp"

#include <algorithm>
#include <numeric>

namespace nnrun {
namespace {

/// In elements. Less takes longer to start than to send.
constexpr int64_t smallest_bucket = 1 << 18;
constexpr int64_t most_bands = 8;
constexpr int64_t lowest_band = 32;

}  // namespace

Operand Packing::Band::in(const TensorView& tensor) const {
  return tensor.elements().at(first_row * tensor.shape.n);
}

Packing::Packing(std::span<const TensorView> tensors) : bands_(tensors.size()) {
  for (const TensorView& tensor : tensors) shapes_.push_back(tensor.shape);
  const auto size_of = [&](size_t tensor) { return shapes_[tensor].m * shapes_[tensor].n; };
  std::vector<size_t> order(tensors.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), size_of);
  for (const size_t tensor : order) {
    if (buckets_.empty() || size_of(tensor) >= smallest_bucket) buckets_.push_back({{size_}});
    place(tensor);
    Bucket& bucket = buckets_.back();
    bucket.tensors.push_back(tensor);
    bucket.elements.count = size_ - bucket.elements.first;
  }
}

void Packing::place(size_t tensor) {
  const auto [rows, columns, lower] = shapes_[tensor];
  const int64_t count = lower ? std::clamp<int64_t>(rows / lowest_band, 1, most_bands) : 1;
  for (int64_t band = 0; band < count; ++band) {
    const int64_t first = rows * band / count, end = rows * (band + 1) / count;
    const Shape shape{end - first, count == 1 ? columns : std::min(end, columns)};
    bands_[tensor].push_back({first, shape, size_});
    size_ += shape.m * shape.n;
  }
}

void Packing::pack(Program& program, const Bucket& bucket, std::span<const TensorView> tensors,
                   const Operand& flat) const {
  program.set_label("pack");
  for (const size_t tensor : bucket.tensors) {
    for (const Band& band : bands_[tensor]) {
      program.map(NNRUN_COPY, band.shape, band.in(flat), {band.in(tensors[tensor])});
    }
  }
}

std::vector<TensorView> Packing::unpack(Program& program, const Operand& flat) const {
  program.set_label("unpack");
  std::vector<TensorView> tensors;
  for (const std::vector<Band>& bands : bands_) {
    const Shape shape = shapes_[tensors.size()];
    TensorView& tensor = tensors.emplace_back(TensorView{flat.at(bands.front().offset), shape});
    if (bands.size() == 1) continue;
    tensor.first = program.local(flat.element_type(), shape.m * shape.n);
    for (const Band& band : bands) {
      program.map(NNRUN_COPY, band.shape, band.in(tensor), {band.in(flat)});
    }
  }
  return tensors;
}

}  // namespace nnrun
