#pragma once

#include <cstddef>
#include <span>
#include <vector>

// Small matrices on the host. Every sum runs from left to right, so their bits are the same
// everywhere, which no BLAS or LAPACK promises.
namespace nnrun::dynamics {

/// Row-major.
class Dense {
 public:
  Dense() = default;
  Dense(size_t rows, size_t columns) : rows_(rows), columns_(columns), values_(rows * columns) {}
  static Dense identity(size_t size);

  size_t rows() const { return rows_; }
  size_t columns() const { return columns_; }
  double& operator()(size_t row, size_t column) { return values_[row * columns_ + column]; }
  double operator()(size_t row, size_t column) const { return values_[row * columns_ + column]; }
  std::span<double> row(size_t row) { return {values_.data() + row * columns_, columns_}; }
  std::span<const double> row(size_t row) const {
    return {values_.data() + row * columns_, columns_};
  }
  std::span<double> values() { return values_; }
  std::span<const double> values() const { return values_; }

  Dense block(size_t first_row, size_t rows, size_t first_column, size_t columns) const;
  Dense some_rows(size_t first, size_t count) const { return block(first, count, 0, columns_); }
  Dense transposed() const;

 private:
  size_t rows_ = 0, columns_ = 0;
  std::vector<double> values_;
};

Dense operator+(Dense a, const Dense& b);
Dense operator-(Dense a, const Dense& b);
Dense operator*(Dense a, double factor);
Dense operator*(const Dense& a, const Dense& b);
/// `sum += x * matrix`, for row vectors.
void add_product(std::span<double> sum, std::span<const double> x, const Dense& matrix);

/// The lower factor of a positive semidefinite matrix. A column that depends on the earlier ones,
/// up to rounding, is all zeros.
Dense cholesky(const Dense& matrix);
/// X in `matrix` X = `right`, for such a matrix. The rows for dependent columns are zeros.
Dense solve(const Dense& matrix, Dense right);

struct Spectrum {
  std::vector<double> values;  ///< Descending
  Dense vectors;               ///< A column for each
};

/// Of a symmetric matrix, by Jacobi's rotations.
Spectrum spectrum_of(Dense matrix);
/// The largest modulus of the eigenvalues, to about nine digits.
double spectral_radius(Dense matrix);

/// Linear least squares with an intercept.
class Regression {
 public:
  Regression(size_t regressors, size_t targets)
      : regressors_(regressors), sums_(regressors + targets + 1, regressors + targets + 1) {}

  /// The regressors, and then the targets.
  void add(std::span<const double> sample);
  double samples() const { return sums_(sums_.rows() - 1, sums_.rows() - 1); }
  /// Of the regressors and the targets: one row, and a square.
  Dense means() const;
  Dense covariance() const;

  struct Fit {
    Dense weights, intercept;  ///< Regressors x targets, and one row
    Dense noise;               ///< The residuals' covariance
  };
  Fit fit() const;

 private:
  size_t regressors_;
  Dense sums_;  ///< The lower triangle of the products, with a constant 1 last
};

}  // namespace nnrun::dynamics
