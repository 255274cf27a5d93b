#include "matrices.hpp"

#include <cmath>

#include "covariance.hpp"

namespace baum::gaussian {
namespace {

Matrix read_matrix(const Setting& typed) {
  const std::size_t side = typed_width(typed);
  if (side == 0 || typed.is_map()) typed.refuse("a covariance matrix is a list of rows");
  const Setting rows = typed.is_scalar()
                           ? Setting::list(std::array{typed.as_number()}).placed(typed.position())
                           : typed;
  Matrix matrix =
      Parameter("a covariance matrix", Domain::real, Shape::state_by_state, rows, States(side))
          .values;
  for (std::size_t row = 0; row < side; ++row) {
    for (std::size_t column = 0; column < row; ++column) {
      const double unit =
          std::sqrt(std::abs(matrix(row, row))) * std::sqrt(std::abs(matrix(column, column)));
      if (std::abs(matrix(row, column) - matrix(column, row)) > 1e-8 * unit)
        typed.refuse(cat("this covariance matrix is not symmetric: see row ", row + 1, ", column ",
                         column + 1));
      matrix(column, row) = matrix(row, column);
    }
  }
  if (!factorise(matrix.tile())) typed.refuse("this covariance matrix is not positive definite");
  return matrix;
}

}  // namespace

Parameter read_matrices(const Setting& typed, const States& states, bool is_tied) {
  Parameter matrices("covariances", Domain::real, Shape::by_state, {}, states);
  if (typed.is_null()) return matrices;
  if (!is_tied && (typed.as_table() != nullptr || typed_width(typed) != states.size()))
    typed.refuse(cat("covariances needs a matrix for each of the ",
                     count_of(states.size(), "state"),
                     "; for one between them, set covariance: tied"));
  Matrix matrix;
  for (std::size_t state = 0; state < states.size(); ++state) {
    const Setting& own = is_tied ? typed : typed_row(typed, states, state);
    if (own.is_null())
      typed.refuse(cat("covariances has no matrix for state ", quote(states[state])));
    if (!is_tied || state == 0) matrix = read_matrix(own);
    if (state == 0) matrices.default_to(matrix.flat(), states);
    if (matrix.flat().size() != matrices.values.columns())
      own.refuse("the covariance matrices differ in size");
    std::ranges::copy(matrix.flat(), matrices.values.row(state).begin());
  }
  matrices.given = true;
  matrices.position = typed.position();
  return matrices;
}

std::size_t side_of(const Parameter& matrices) {
  return std::lround(std::sqrt(matrices.values.columns()));
}

Setting save_matrices(const Parameter& matrices, bool is_tied) {
  Setting all = Setting::list();
  for (std::size_t state = 0; state < matrices.values.rows(); ++state) {
    const ConstTile matrix = as_tile(matrices.values.row(state), side_of(matrices));
    Setting rows = Setting::list();
    for (std::size_t row = 0; row < matrix.rows; ++row)
      rows.push_back(Setting::list(matrix.row(row)));
    if (is_tied) return rows;
    all.push_back(std::move(rows));
  }
  return all;
}

}  // namespace baum::gaussian
