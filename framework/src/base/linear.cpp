#include "baum/base/linear.hpp"

#include <Eigen/Cholesky>

#include "baum/base/kernels.hpp"

namespace baum {
namespace {

using Rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Added to a diagonal of ones. A direction with less curvature than this is mostly rounding.
constexpr double ridge = 1e-11;
/// Each takes back what the ridge cost the one before.
constexpr int refinements = 3;

Eigen::Map<Rows> seen(Matrix& table) {
  return {table.flat().data(), static_cast<Eigen::Index>(table.rows()),
          static_cast<Eigen::Index>(table.columns())};
}

}  // namespace

Matrix product(ConstTile left, ConstTile right) {
  Matrix out(left.rows, right.columns);
  multiply(left, right, out.tile());
  return out;
}

Matrix best_steps(ConstTile curvature, ConstTile gradients, ConstTile directions) {
  const Matrix back = transposed(directions);
  Matrix own_curvature = product(product(directions, curvature).tile(), back.tile());
  Matrix own_gradients = product(directions, gradients);
  const Eigen::VectorXd scales = seen(own_curvature).diagonal().unaryExpr([](double square) {
    return square > 1e-290 ? 1 / std::sqrt(square) : 0.0;
  });
  const Rows scaled = scales.asDiagonal() * seen(own_curvature) * scales.asDiagonal();
  const Eigen::LDLT<Rows> factors(scaled + ridge * Rows::Identity(scaled.rows(), scaled.cols()));

  Matrix amounts(directions.rows, gradients.columns);
  for (Eigen::Index column = 0; column < seen(amounts).cols() && !amounts.empty(); ++column) {
    const Eigen::VectorXd gradient = scales.cwiseProduct(seen(own_gradients).col(column));
    Eigen::VectorXd step = Eigen::VectorXd::Zero(gradient.size());
    for (int round = 0; round < refinements; ++round)
      step += factors.solve(Eigen::VectorXd(gradient - scaled.lazyProduct(step)));
    seen(amounts).col(column) = scales.cwiseProduct(step);
  }
  return product(back.tile(), amounts.tile());
}

Matrix free_directions(const std::vector<bool>& is_free, std::span<const double> centres) {
  Matrix directions(std::count(is_free.begin(), is_free.end(), true), is_free.size());
  for (std::size_t index = 0, row = 0; index < is_free.size(); ++index) {
    if (!is_free[index]) continue;
    // With the intercept held, a slope turns about 0 and not about the centre.
    if (!is_free[0]) directions(row, 0) = centres[index - 1];
    directions(row++, index) = 1;
  }
  return directions;
}

}  // namespace baum
