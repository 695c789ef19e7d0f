#include "cpu/codegen/packing.hpp"

#include <algorithm>
#include <cstdlib>

namespace nnrun::cpu {

PackedFactor::PackedFactor(View view, int64_t across)
    : type_(view.type),
      bytes_(view.element_bytes),
      from_{view.take(NNRUN_AXIS_K), across},
      source_(view),
      packed_(View()) {}

double PackedFactor::density(const Frame& frame, int64_t across, int64_t terms) const {
  constexpr int64_t samples = 96, samples_if_dense = 12;
  const std::byte* const first = source_(frame);
  int64_t zeros = 0;
  for (int64_t sample = 1; sample <= samples; ++sample) {
    // Multiples of two irrational numbers spread evenly over a square.
    const auto place = [&](int64_t fraction, int64_t extent) {
      return (sample * fraction & 0xffff) * extent >> 16;
    };
    const int64_t at = place(49471, terms) * from_.row + place(37345, across) * from_.lane;
    const bool is_zero = type_ == NNRUN_F32 ? reinterpret_cast<const float*>(first)[at] == 0
                                            : reinterpret_cast<const double*>(first)[at] == 0;
    zeros += is_zero ? 1 : 0;
    if (sample == samples_if_dense && zeros == 0) break;
  }
  return 1 - static_cast<double>(zeros) / samples;
}

void PackedFactor::pack_panels(Writer& writer, int64_t chunk, int64_t panel, int64_t padded_lanes) {
  allocate(writer, chunk * round_up(padded_lanes, panel));
  pitch_ = panel;
  chunk_ = chunk;
  padded_lanes_ = padded_lanes;
}

const void* PackedFactor::vectors(const Frame& frame, const Terms& terms, int64_t lanes) const {
  if (packer_ == nullptr) return source(frame, terms.first, 0);
  std::byte* const to = packed_(frame);
  // Either way round, the source is read in long runs.
  const int64_t step = std::abs(from_.lane) == 1 && lanes > pitch_ ? 16 : chunk_;
  for (int64_t term = 0; term < terms.count; term += step) {
    const std::byte* const from = source(frame, terms.first + term, 0);
    for (int64_t lane = 0; lane < lanes; lane += pitch_) {
      const TileShape shape{.rows = std::min(step, terms.count - term),
                            .lanes = std::min(pitch_, lanes - lane),
                            .padded_lanes = std::min(pitch_, padded_lanes_ - lane),
                            .out = {pitch_, 1},
                            .in = {from_}};
      copy(shape, to + (lane * chunk_ + term * pitch_) * bytes_, from + lane * from_.lane * bytes_);
    }
  }
  return to;
}

void PackedFactor::pack_slab(Writer& writer, int64_t rows, int64_t pitch) {
  allocate(writer, rows * pitch);
  pitch_ = pitch;
}

const void* PackedFactor::scalars(const Frame& frame, const Terms& terms, int64_t row,
                                  int64_t rows) const {
  const std::byte* const from = source(frame, terms.first, row);
  if (packer_ == nullptr) return from;
  const Strides transposed{from_.lane, from_.row};
  copy({.rows = rows, .lanes = terms.count, .out = {pitch_, 1}, .in = {transposed}}, packed_(frame),
       from);
  return packed_(frame);
}

Lookahead::Region PackedFactor::slab(const Frame& frame, const Terms& terms, int64_t row,
                                     int64_t rows) const {
  const std::byte* const first = source(frame, terms.first, row);
  if (from_.row == 1) return {first, from_.lane * bytes_, rows, terms.count * bytes_};
  return {first, from_.row * bytes_, from_.lane == 1 ? terms.count : 0, rows * bytes_};
}

void PackedFactor::allocate(Writer& writer, int64_t count) {
  packer_ = &writer.target();
  packed_ = Address(writer.scratch().allocate(type_, count));
}

const std::byte* PackedFactor::source(const Frame& frame, int64_t term, int64_t across) const {
  return source_(frame) + (term * from_.row + across * from_.lane) * bytes_;
}

void PackedFactor::copy(const TileShape& shape, void* to, const void* from) const {
  packer_->copy(type_, shape)(shape, to, from, nullptr, nullptr);
}

}  // namespace nnrun::cpu
