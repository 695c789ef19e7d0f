#include "dynamics/linear_algebra.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "nnrun/math.h"

namespace nnrun::dynamics {
namespace {

void add_multiple(std::span<double> sum, double factor, std::span<const double> x) {
  for (size_t index = 0; index < x.size(); ++index) sum[index] += factor * x[index];
}

void rotate(double& a, double& b, double cosine, double sine) {
  const double first = a;
  a = cosine * first - sine * b;
  b = sine * first + cosine * b;
}

/// Zeroes the entry (p, q). Returns whether that was worth doing.
bool annihilate(Dense& matrix, Dense& vectors, size_t p, size_t q) {
  const double entry = matrix(p, q);
  if (!(std::abs(entry) > 1e-15 * std::sqrt(std::abs(matrix(p, p) * matrix(q, q))))) return false;
  const double ratio = (matrix(q, q) - matrix(p, p)) / (2 * entry);
  const double tangent = (ratio < 0 ? -1 : 1) / (std::abs(ratio) + std::sqrt(ratio * ratio + 1));
  const double cosine = 1 / std::sqrt(tangent * tangent + 1), sine = tangent * cosine;
  for (size_t k = 0; k < matrix.rows(); ++k) {
    rotate(matrix(k, p), matrix(k, q), cosine, sine);
    rotate(vectors(k, p), vectors(k, q), cosine, sine);
  }
  for (size_t k = 0; k < matrix.rows(); ++k) rotate(matrix(p, k), matrix(q, k), cosine, sine);
  matrix(p, q) = matrix(q, p) = 0;
  return true;
}

}  // namespace

Dense Dense::identity(size_t size) {
  Dense unit(size, size);
  for (size_t index = 0; index < size; ++index) unit(index, index) = 1;
  return unit;
}

Dense Dense::block(size_t first_row, size_t rows, size_t first_column, size_t columns) const {
  Dense part(rows, columns);
  for (size_t index = 0; index < rows; ++index)
    std::ranges::copy(row(first_row + index).subspan(first_column, columns),
                      part.row(index).begin());
  return part;
}

Dense Dense::transposed() const {
  Dense turned(columns_, rows_);
  for (size_t i = 0; i < rows_; ++i) {
    for (size_t j = 0; j < columns_; ++j) turned(j, i) = (*this)(i, j);
  }
  return turned;
}

Dense operator+(Dense a, const Dense& b) {
  add_multiple(a.values(), 1, b.values());
  return a;
}

Dense operator-(Dense a, const Dense& b) {
  add_multiple(a.values(), -1, b.values());
  return a;
}

Dense operator*(Dense a, double factor) {
  for (double& value : a.values()) value *= factor;
  return a;
}

Dense operator*(const Dense& a, const Dense& b) {
  Dense product(a.rows(), b.columns());
  for (size_t row = 0; row < a.rows(); ++row) add_product(product.row(row), a.row(row), b);
  return product;
}

void add_product(std::span<double> sum, std::span<const double> x, const Dense& matrix) {
  for (size_t index = 0; index < x.size(); ++index) add_multiple(sum, x[index], matrix.row(index));
}

Dense cholesky(const Dense& matrix) {
  constexpr double least_share_left = 1e-12;
  Dense lower(matrix.rows(), matrix.rows());
  for (size_t row = 0; row < matrix.rows(); ++row) {
    for (size_t column = 0; column <= row; ++column) {
      double rest = matrix(row, column);
      for (size_t k = 0; k < column; ++k) rest -= lower(row, k) * lower(column, k);
      if (column < row) {
        lower(row, column) = lower(column, column) > 0 ? rest / lower(column, column) : 0;
      } else if (rest > least_share_left * std::abs(matrix(row, row))) {
        lower(row, row) = std::sqrt(rest);
      }
    }
  }
  return lower;
}

Dense solve(const Dense& matrix, Dense right) {
  const Dense lower = cholesky(matrix);
  const size_t size = lower.rows();
  const auto divide = [&](size_t row) {
    for (double& value : right.row(row)) value = lower(row, row) > 0 ? value / lower(row, row) : 0;
  };
  for (size_t row = 0; row < size; ++row) {
    for (size_t k = 0; k < row; ++k) add_multiple(right.row(row), -lower(row, k), right.row(k));
    divide(row);
  }
  for (size_t row = size; row-- > 0;) {
    for (size_t k = row + 1; k < size; ++k)
      add_multiple(right.row(row), -lower(k, row), right.row(k));
    divide(row);
  }
  return right;
}

Spectrum spectrum_of(Dense matrix) {
  constexpr int most_sweeps = 30;
  const size_t size = matrix.rows();
  Dense vectors = Dense::identity(size);
  bool has_turned = true;
  for (int sweep = 0; sweep < most_sweeps && has_turned; ++sweep) {
    has_turned = false;
    for (size_t q = 1; q < size; ++q) {
      for (size_t p = 0; p < q; ++p) has_turned |= annihilate(matrix, vectors, p, q);
    }
  }
  std::vector<size_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t it) {
    return std::isnan(matrix(it, it)) ? 0 : matrix(it, it);
  });
  Spectrum spectrum{{}, Dense(size, size)};
  for (size_t column = 0; column < size; ++column) {
    spectrum.values.push_back(matrix(order[column], order[column]));
    for (size_t row = 0; row < size; ++row)
      spectrum.vectors(row, column) = vectors(row, order[column]);
  }
  return spectrum;
}

// Gelfand's formula: the k-th root of the size of the k-th power, here for k = 2^36.
double spectral_radius(Dense matrix) {
  double logarithm = 0, share = 1;
  for (int squaring = 0; squaring <= 36; ++squaring, share /= 2) {
    double size = 0;
    for (const double value : matrix.values()) size += std::abs(value);
    if (!(size > 0)) return size;
    logarithm += share * nnrun_log_f64(size);
    matrix = std::move(matrix) * (1 / size);
    matrix = matrix * matrix;
  }
  return nnrun_exp_f64(logarithm);
}

void Regression::add(std::span<const double> sample) {
  const size_t last = sample.size();
  for (size_t row = 0; row < last; ++row)
    add_multiple(sums_.row(row), sample[row], sample.first(row + 1));
  add_multiple(sums_.row(last), 1, sample);
  sums_(last, last) += 1;
}

Dense Regression::means() const {
  const size_t last = sums_.rows() - 1;
  return sums_.block(last, 1, 0, last) * (1 / samples());
}

Dense Regression::covariance() const {
  const Dense mean = means();
  Dense all(mean.columns(), mean.columns());
  for (size_t i = 0; i < all.rows(); ++i) {
    for (size_t j = 0; j <= i; ++j)
      all(i, j) = all(j, i) = sums_(i, j) / samples() - mean(0, i) * mean(0, j);
  }
  return all;
}

Regression::Fit Regression::fit() const {
  const Dense mean = means(), all = covariance();
  const size_t targets = all.rows() - regressors_;
  Dense gram = all.block(0, regressors_, 0, regressors_);
  // Regressors are scaled to about 1. The ridge keeps one that barely moves from a huge weight.
  for (size_t index = 0; index < regressors_; ++index) gram(index, index) += 1e-10;
  const Dense cross = all.block(0, regressors_, regressors_, targets);
  const Dense weights = solve(gram, cross);
  return {weights,
          mean.block(0, 1, regressors_, targets) - mean.block(0, 1, 0, regressors_) * weights,
          all.block(regressors_, targets, regressors_, targets) - cross.transposed() * weights};
}

}  // namespace nnrun::dynamics
