#include "extrapolation.hpp"

#include <cmath>

namespace baum::squarem {
namespace {

double unbounded(Domain domain, double value) {
  if (domain == Domain::real) return value;
  return domain == Domain::positive ? std::log(value) : std::sqrt(value);
}

double bounded(Domain domain, double value) {
  if (domain == Domain::real) return value;
  if (domain == Domain::positive) return std::clamp(std::exp(value), 1e-300, 1e300);
  return domain == Domain::probability ? std::min(value * value, 1 - 1e-12) : value * value;
}

/// The range of each of a table's columns over the states.
std::vector<double> ranges_of(const Matrix& table) {
  const Matrix by_column = transposed(table.tile());
  std::vector<double> ranges;
  for (std::size_t column = 0; column < table.columns(); ++column) {
    const auto [least, most] = std::ranges::minmax(by_column.row(column));
    ranges.push_back(most - least);
  }
  return ranges;
}

}  // namespace

Extrapolation::Extrapolation(const Model& model, std::span<const double> first,
                             std::span<const double> second) {
  double slopes = 0;
  double bends = 0;
  for (const Model::Named& named : model.parameters()) {
    const Parameter* const table = named.second;
    const Domain domain = table->domain;
    const std::vector<double> units =
        domain == Domain::real ? ranges_of(table->values) : std::vector<double>();
    for (std::size_t own = 0; const double third : table->values.flat()) {
      const std::size_t cell = origin_.size();
      const double middle = unbounded(domain, second[cell]);
      origin_.push_back(unbounded(domain, first[cell]));
      slope_.push_back(middle - origin_[cell]);
      bend_.push_back(unbounded(domain, third) - middle - slope_[cell]);
      const double unit = units.empty() ? 1 : units[own++ % units.size()];
      if (unit == 0) continue;
      slopes += slope_[cell] / unit * (slope_[cell] / unit);
      bends += bend_[cell] / unit * (bend_[cell] / unit);
    }
  }
  if (slopes > 0) reach_ = std::sqrt(slopes / bends);
}

std::vector<double> Extrapolation::at(const Model& model, double length) const {
  std::vector<double> values = model.values();
  std::size_t first = 0;
  for (const Model::Named& named : model.parameters()) {
    const Parameter& table = *named.second;
    const std::size_t end = first + table.values.flat().size();
    for (std::size_t cell = first; cell < end; ++cell) {
      if (slope_[cell] == 0 && bend_[cell] == 0) continue;
      values[cell] =
          bounded(table.domain, origin_[cell] + length * (2 * slope_[cell] + length * bend_[cell]));
    }
    const std::size_t width =
        table.shape == Shape::matrix_by_state ? table.values.rows() : table.values.columns();
    for (; table.domain == Domain::distribution && first < end; first += width) {
      const std::span<double> row = std::span(values).subspan(first, width);
      for (const double total = sum(row); double& probability : row) probability /= total;
    }
    first = end;
  }
  return values;
}

}  // namespace baum::squarem
