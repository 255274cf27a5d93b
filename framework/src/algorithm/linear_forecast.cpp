#include "algorithm/linear_forecast.hpp"

#include "baum/base/linear.hpp"

namespace baum {
namespace {

/// The column that holds, one step earlier, what this lagged one does.
std::size_t feeder(std::span<const Column> columns, std::size_t column) {
  const ColumnSpec& spec = columns[column].spec;
  for (std::size_t other = 0; other < columns.size(); ++other) {
    const ColumnSpec& own = columns[other].spec;
    if (own.lag + 1 == spec.lag && other - own.source_offset == column - spec.source_offset)
      return other;
  }
  throw std::logic_error("a LinearResponse skips a lag");
}

}  // namespace

LinearForecast::LinearForecast(const Problem& problem, std::size_t sequence,
                               std::span<const double> states)
    : model_(problem.model), columns_(problem.data.observations()), origin_(columns_.size()) {
  const std::size_t last = problem.data[sequence].first + problem.data[sequence].length - 1;
  Matrix known(1 + columns_.size(), 1);
  known(0, 0) = 1;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    const ColumnSpec& spec = columns_[column].spec;
    const Numbers source = columns_[column - spec.source_offset].numbers();
    std::size_t latest = last;
    while (latest > problem.data[sequence].first && std::isnan(source[latest])) --latest;
    const double level = source[latest];
    origin_[column] = spec.is_covariate() || std::isnan(level) ? 0 : level;
    if (!spec.is_input) responses_.push_back(column);
    if (spec.lag == 0) continue;
    const std::size_t from = feeder(columns_, column);
    known(1 + from, 0) = columns_[from].numbers()[last] - origin_[column];
  }
  if (std::isnan(sum(known.flat()))) {
    throw InputError(
        problem.data.position(sequence),
        cat("sequence ", quote(problem.data.name(sequence)),
            " lacks one of its last values, which the forecast depends on; end it earlier"));
  }
  for (const double probability : states) {
    products_.push_back(product(known.tile(), transposed(known.tile()).tile()));
    for (double& value : products_.back().flat()) value *= probability;
  }
}

Matrix LinearForecast::shift(const Block& inputs) const {
  Matrix map(1 + columns_.size(), 1 + columns_.size());
  map(0, 0) = 1;
  for (std::size_t column = 0, input = 0; column < columns_.size(); ++column) {
    if (columns_[column].spec.is_covariate()) map(1 + column, 0) = inputs.value(input++, 0);
    if (columns_[column].spec.lag > 0) map(1 + column, 1 + feeder(columns_, column)) = 1;
  }
  return map;
}

Matrix LinearForecast::emitted(State state, const Matrix& shift, const Matrix& before) const {
  const auto& emission = dynamic_cast<const LinearResponse&>(model_.emission());
  Matrix coefficients = emission.coefficients(state);
  Matrix map = shift;
  for (std::size_t index = 0; index < responses_.size(); ++index) {
    coefficients(index, 0) -= origin_[responses_[index]];
    for (std::size_t column = 0; column < columns_.size(); ++column)
      coefficients(index, 0) += coefficients(index, 1 + column) * origin_[column];
    std::ranges::copy(product(coefficients.tile().band(index, 1), shift.tile()).flat(),
                      &map(1 + responses_[index], 0));
  }
  Matrix after = product(product(map.tile(), before.tile()).tile(), transposed(map.tile()).tile());
  const Matrix noise = emission.noise_covariance(state);
  for (std::size_t a = 0; a < responses_.size(); ++a) {
    for (std::size_t b = 0; b < responses_.size(); ++b)
      after(1 + responses_[a], 1 + responses_[b]) += before(0, 0) * noise(a, b);
  }
  return after;
}

void LinearForecast::advance(const Block& inputs, const Block& covariates, Outlook& outlook) {
  const Transition& transition = model_.transition();
  const Matrix map = shift(inputs);
  const auto add = [](Matrix& total, double weight, const Matrix& more) {
    for (std::size_t cell = 0; cell < more.flat().size(); ++cell)
      total.flat()[cell] += weight * more.flat()[cell];
  };
  double going_on = 0;
  for (const Matrix& own : products_) going_on += own(0, 0);
  Matrix total(map.rows(), map.rows());
  std::vector<Matrix> entering(products_.size(), total);
  std::vector<Edge> edges;
  for (State from = 0; from < std::ssize(products_); ++from, edges.clear()) {
    transition.successors(from, covariates, edges);
    for (const Edge& edge : edges) add(entering[edge.to], edge.weight / going_on, products_[from]);
  }
  for (State state = 0; state < std::ssize(products_); ++state) {
    products_[state] = emitted(transition.outer(state), map, entering[state]);
    add(total, 1, products_[state]);
  }
  for (std::size_t index = 0; index < responses_.size(); ++index) {
    const std::size_t row = 1 + responses_[index];
    const double mean = total(row, 0) / total(0, 0);
    outlook.means[index] = origin_[responses_[index]] + mean;
    outlook.deviations[index] =
        std::sqrt(std::max(total(row, row) / total(0, 0) - mean * mean, 0.0));
  }
}

}  // namespace baum
