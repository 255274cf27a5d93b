#include "baum/algorithm/draws.hpp"

#include <cmath>
#include <numeric>

namespace baum {
namespace {

constexpr std::size_t shortest_half = 4;
/// Longer series are averaged in blocks first, which keeps the variance of their mean.
constexpr std::size_t longest_series = 1024;

/// One cell's draws, with each chain cut in two: a row for each half, less its own mean.
struct Halves {
  Halves(ConstTile column, std::size_t chains, std::size_t block)
      : rows(2 * chains, column.rows / chains / 2 / block) {
    const std::size_t each = column.rows / chains;
    const auto length = static_cast<double>(rows.columns());
    const double origin = column(0, 0);
    std::vector<double> means;
    for (std::size_t half = 0; half < rows.rows(); ++half) {
      const std::size_t first = half / 2 * each + half % 2 * (each / 2);
      for (std::size_t draw = 0; draw < rows.columns() * block; ++draw)
        rows(half, draw / block) += (column(first + draw, 0) - origin) / static_cast<double>(block);
      means.push_back(sum(rows.row(half)) / length);
      for (double& value : rows.row(half)) value -= means.back();
    }
    const auto count = static_cast<double>(means.size());
    const double mean = sum(means) / count;
    within = covariance(0) * length / (length - 1);
    pooled = covariance(0);
    for (const double own : means) pooled += (own - mean) * (own - mean) / (count - 1);
  }

  double covariance(std::size_t lag) const {
    double total = 0;
    for (std::size_t half = 0; half < rows.rows(); ++half) {
      const std::span<const double> later = rows.row(half).subspan(lag);
      total += std::transform_reduce(later.begin(), later.end(), rows.row(half).begin(), 0.0);
    }
    return total / static_cast<double>(rows.flat().size());
  }

  double r_hat() const { return pooled > 0 ? std::sqrt(pooled / within) : 1; }

  /// By Geyer's rule: correlations count in pairs, for as long as those are positive and falling.
  double variance_of_mean() const {
    const auto correlation = [&](std::size_t lag) {
      return lag == 0 ? 1 : 1 - (within - covariance(lag)) / pooled;
    };
    double time = -1;
    double pair = 2;
    for (std::size_t lag = 0; lag + 1 < rows.columns() && pair > 0; lag += 2) {
      pair = std::clamp(correlation(lag) + correlation(lag + 1), 0.0, pair);
      time += 2 * pair;
    }
    return pooled * std::max(time, 0.5) / static_cast<double>(rows.flat().size());
  }

  Matrix rows;
  double within = 0;
  double pooled = 0;  ///< The variance, with that between the halves.
};

double quantile(std::span<double> values, double share) {
  const double place = share * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(place);
  std::nth_element(values.begin(), below, values.end());
  if (below + 1 == values.end()) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()), place - std::floor(place));
}

std::string cell_name(const Parameter& table, const States& states, const Names& headings,
                      std::size_t cell) {
  const std::size_t width = table.values.columns();
  const std::size_t column = cell % width;
  const std::string row = table.shape == Shape::over_states ? "" : states[cell / width] + ',';
  if (table.name_column) return row + table.name_column(column);
  if (table.shape == Shape::matrix_by_state)
    return cat(row, states[column / states.size()], ',', states[column % states.size()]);
  if (table.shape != Shape::by_state) return row + states[column];
  if (headings.size() == width && !headings[column].empty()) return row + headings[column];
  return width == 1 ? states[cell] : cat(row, column);
}

}  // namespace

void Draws::require_room(const Model& model, std::size_t count) {
  if (count == 0) return;
  require_memory(16.0 * static_cast<double>(count) * static_cast<double>(model.values().size()),
                 count_of(count, "draw"));
}

Draws::Draws(const Model& model, std::size_t chain_count, std::size_t each) : chains(chain_count) {
  require_room(model, chains * each);
  values = Matrix(chains * each, model.values().size());
  iterations.resize(values.rows());
}

Interval interval_of(ConstTile column, std::size_t chains, double level) {
  std::vector<double> values;
  for (std::size_t row = 0; row < column.rows; ++row) values.push_back(column(row, 0));
  const auto count = static_cast<double>(values.size());
  const double mean = sum(values) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);

  Interval interval{.mean = mean,
                    .deviation = std::sqrt(squares / std::max(count - 1, 1.0)),
                    .lower = quantile(values, (1 - level) / 2),
                    .median = quantile(values, 0.5),
                    .upper = quantile(values, (1 + level) / 2),
                    .effective_draws = std::nan(""),
                    .r_hat = std::nan("")};
  if (column.rows / chains < 2 * shortest_half) return interval;
  const Halves halves(column, chains, 1);
  interval.r_hat = halves.r_hat();
  const std::size_t block = halves.rows.columns() / longest_series + 1;
  interval.effective_draws =
      halves.pooled > 0
          ? halves.pooled / (block == 1 ? halves : Halves(column, chains, block)).variance_of_mean()
          : count;
  return interval;
}

double worst_r_hat(const Draws& draws) {
  double worst = 1;
  if (draws.per_chain() < 2 * shortest_half) return worst;
  for (std::size_t cell = 0; cell < draws.values.columns(); ++cell)
    worst = std::max(worst, Halves(draws.values.tile().slice(cell, 1), draws.chains, 1).r_hat());
  return worst;
}

Names headings_of(const Parameter& table, const Model& model, const Dataset& data) {
  if (!table.headings.empty()) return table.headings;
  if (table.shape == Shape::state_by_state) return model.states().vocabulary()->names();
  if (std::ranges::contains(model.transition().view_parameters(), &table)) return {};
  const Names observed = data.observed_names();
  const Column& first = data.observations()[0];
  return observed.size() == 1 && first.is_symbolic() ? first.spec.symbols->names() : observed;
}

std::vector<NamedCell> free_cells(const Model& model, const Dataset& data) {
  std::vector<NamedCell> cells;
  std::size_t first = 0;
  for (const auto& [path, table] : model.parameters()) {
    const Names headings = headings_of(*table, model, data);
    for (std::size_t cell = 0; cell < table->values.flat().size() && !table->frozen; ++cell) {
      if (table->allows(0, cell))
        cells.push_back(
            {first + cell, cat(path, '[', cell_name(*table, model.states(), headings, cell), ']')});
    }
    first += table->values.flat().size();
  }
  return cells;
}

}  // namespace baum
