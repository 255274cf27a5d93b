#include "baum/model/parameter.hpp"

#include <cmath>

namespace baum {

void Parameter::default_to(std::span<const double> row, const States& states) {
  if (given) return;
  values = Matrix(shape == Shape::over_states ? 1 : states.size(), row.size());
  for (std::size_t state = 0; state < values.rows(); ++state) {
    std::ranges::copy(row, values.row(state).begin());
  }
}

std::size_t Parameter::allowed_cells(std::size_t first, std::size_t count) const {
  if (forbidden.empty()) return count;
  std::size_t allowed = 0;
  for (std::size_t cell = first; cell < first + count; ++cell) allowed += allows(0, cell) ? 1 : 0;
  return allowed;
}

std::size_t Parameter::free_count() const {
  if (frozen) return 0;
  if (domain == Domain::count) return values.flat().size() - std::ranges::count(values.flat(), 0.0);
  const auto zeros = static_cast<std::size_t>(std::count(forbidden.begin(), forbidden.end(), true));
  const std::size_t sums = values.rows() * (shape == Shape::matrix_by_state ? values.rows() : 1);
  return values.flat().size() - zeros - (domain == Domain::distribution ? sums : 0);
}

bool Parameter::estimate(std::size_t row, std::span<const double> counts, double pseudocount,
                         double mass) {
  return estimate_cells(row * values.columns(), counts, pseudocount, mass);
}

bool Parameter::estimate_cells(std::size_t first, std::span<const double> counts,
                               double pseudocount, double mass) {
  const std::span<double> probabilities = values.flat().subspan(first, counts.size());
  const auto smoothed = [&](std::size_t column) {
    return allows(0, first + column) ? counts[column] + pseudocount : 0;
  };
  double total = 0;
  for (std::size_t column = 0; column < counts.size(); ++column) total += smoothed(column);
  const bool has_evidence = total >= negligible_weight;
  if (frozen) return has_evidence;

  if (has_evidence) {
    for (std::size_t column = 0; column < counts.size(); ++column) {
      probabilities[column] = smoothed(column) / total * mass;
    }
  } else if (const double kept = sum(probabilities); kept > 0 && std::abs(kept - mass) > 1e-13) {
    for (double& probability : probabilities) probability *= mass / kept;
  }
  return has_evidence;
}

double Parameter::log_prior(double pseudocount) const {
  if (pseudocount == 0 || frozen) return 0;
  double total = 0;
  for (const double probability : values.flat()) {
    if (probability > 0) total += std::log(probability);
  }
  return pseudocount * total;
}

void Parameter::reorder_states(std::span<const std::size_t> order) {
  const Matrix before = values;
  const std::size_t size = order.size();
  const auto former = [&](std::size_t column) {
    if (shape == Shape::matrix_by_state) return order[column / size] * size + order[column % size];
    return shape == Shape::by_state ? column : order[column];
  };
  for (std::size_t row = 0; row < values.rows(); ++row) {
    for (std::size_t column = 0; column < values.columns(); ++column)
      values(row, column) = before(shape == Shape::over_states ? row : order[row], former(column));
  }
}

std::size_t common_width(const std::vector<const Parameter*>& tables) {
  const Parameter* first = nullptr;
  for (const Parameter* table : tables) {
    if (table->values.empty()) continue;
    if (first == nullptr) first = table;
    if (table->values.columns() != first->values.columns()) {
      throw InputError(table->position,
                       cat(table->name, " has ", count_of(table->values.columns(), "column"),
                           " and ", first->name, " has ", first->values.columns()));
    }
  }
  return first == nullptr ? 0 : first->values.columns();
}

Setting Parameter::save() const {
  if (shape == Shape::over_states) return Setting::list(values.flat());
  Setting table = Setting::table(values);
  for (std::size_t row = 0; shape == Shape::matrix_by_state && row < table.items().size(); ++row)
    table.item(row) = Setting::table(Matrix(as_tile(values.row(row), values.rows())));
  return table;
}

}  // namespace baum
