#include "covariance.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <numbers>

namespace baum::gaussian {
namespace {

using Rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Of a correlation matrix. Below it, the factors would be mostly rounding.
constexpr double least_eigenvalue = 1e-9;

/// For tables whose rows are adjacent.
template <typename Value>
auto seen(TileOf<Value> table) {
  using Viewed = std::conditional_t<std::is_const_v<Value>, const Rows, Rows>;
  return Eigen::Map<Viewed>(table.data, static_cast<Eigen::Index>(table.rows),
                            static_cast<Eigen::Index>(table.columns));
}

}  // namespace

std::optional<Factors> factorise(ConstTile covariance) {
  const Eigen::LLT<Rows> cholesky(seen(covariance));
  if (cholesky.info() != Eigen::Success) return {};
  const std::size_t size = covariance.rows;
  Factors factors{Matrix(size, size), Matrix(size, size)};
  seen(factors.root.tile()) = cholesky.matrixL();
  auto whitener = seen(factors.whitener.tile());
  whitener.setIdentity();
  cholesky.matrixL().solveInPlace(whitener);
  for (std::size_t index = 0; index < size; ++index)
    factors.log_constant -=
        0.5 * std::log(2 * std::numbers::pi) + std::log(factors.root(index, index));
  return factors;
}

Factors factors_of(ConstTile covariance) {
  std::optional<Factors> factors = factorise(covariance);
  if (!factors) throw std::runtime_error("a covariance matrix is too near singular");
  return std::move(*factors);
}

void add_noise(const Factors& factors, Random& random, Tile column, double scale) {
  for (std::size_t source = 0; source < factors.root.rows(); ++source) {
    const double white = scale * random.normal();
    for (std::size_t row = source; row < factors.root.rows(); ++row)
      column(row, 0) += white * factors.root(row, source);
  }
}

// Bartlett's triangle T has T T' standard Wishart, so (root T'^-1) is a root of the draw.
void draw_covariance(const Factors& scale, double degrees, Random& random, Tile out) {
  Matrix triangle(out.rows, out.rows);
  for (std::size_t row = 0; row < out.rows; ++row) {
    const double square = 2 * random.gamma((degrees - static_cast<double>(row)) / 2);
    triangle(row, row) = std::sqrt(std::max(square, least_eigenvalue));
    for (double& value : triangle.row(row).first(row)) value = random.normal();
  }
  Rows root = seen(scale.root.tile()).transpose();
  seen(triangle.tile()).triangularView<Eigen::Lower>().solveInPlace(root);
  seen(out) = root.transpose().lazyProduct(root);
}

double mean_log_density(const Factors& factors, ConstTile scatter) {
  const auto whitener = seen(factors.whitener.tile());
  return factors.log_constant -
         0.5 * whitener.lazyProduct(seen(scatter)).cwiseProduct(whitener).sum();
}

bool hold_up(Tile covariance, std::span<const double> floors) {
  bool is_held = false;
  for (std::size_t index = 0; index < floors.size(); ++index) {
    is_held |= covariance(index, index) < floors[index];
    covariance(index, index) = std::max(covariance(index, index), floors[index]);
  }
  // As correlations, so that the columns' units do not matter.
  auto matrix = seen(covariance);
  const Eigen::VectorXd deviations = matrix.diagonal().cwiseSqrt();
  const Rows units = deviations.lazyProduct(deviations.transpose());
  const Eigen::SelfAdjointEigenSolver<Rows> solver(Rows(matrix.cwiseQuotient(units)));
  for (Eigen::Index index = 0;
       index < matrix.rows() && solver.eigenvalues()[index] < least_eigenvalue; ++index) {
    const Eigen::VectorXd direction = solver.eigenvectors().col(index).cwiseProduct(deviations) *
                                      std::sqrt(least_eigenvalue - solver.eigenvalues()[index]);
    matrix += direction.lazyProduct(direction.transpose());
    is_held = true;
  }
  return is_held;
}

}  // namespace baum::gaussian
