#include "baum/model/marginal.hpp"

#include <array>

#include "model/quadrature.hpp"

namespace baum {
namespace {

constexpr std::size_t most_summed_cells = 10'000'000;
constexpr std::size_t landmarks_per_state = 32;
/// How far the tails are followed, in ranges of the values. Cauchy's are thin enough by then.
constexpr double reach = 1e12;
constexpr double total_tolerance = 1e-5;

/// `masses` has a column for the gap before each point and one for the point, then the last gap.
Tails add_up(const Matrix& masses, std::span<const double> points, std::span<const double> values) {
  const Matrix blank(masses.rows(), values.size());
  Tails tails{blank, blank, blank};
  std::vector<std::size_t> cells;
  for (const double value : values)
    cells.push_back(2 * (std::ranges::lower_bound(points, value) - points.begin()) + 1);
  for (std::size_t state = 0; state < masses.rows(); ++state) {
    const std::span<const double> row = masses.row(state);
    double total = 0;
    for (std::size_t index = 0, cell = 0; index < cells.size(); ++index) {
      while (cell < cells[index]) total += row[cell++];
      tails.below(state, index) = total;
      tails.at(state, index) = row[cell];
    }
    total = 0;
    for (std::size_t index = cells.size(), cell = row.size() - 1; index-- > 0;) {
      while (cell > cells[index]) total += row[cell--];
      tails.above(state, index) = total;
    }
  }
  return tails;
}

/// Sums from `least` up, until it has passed all the values or all the probability.
std::optional<Tails> summed(const Densities& probabilities, std::size_t states, double least,
                            std::span<const double> values) {
  constexpr double negligible = 1e-10;
  for (std::size_t count = 1024; count * states <= most_summed_cells || count == 1024; count *= 4) {
    std::vector<double> points = {least};
    while (points.back() < std::min(values.back(), least + static_cast<double>(count)))
      points.push_back(points.back() + 1);
    const Matrix table = probabilities(points);
    const auto beyond = std::ranges::upper_bound(values, points.back());
    points.insert(points.end(), beyond, values.end());
    Matrix masses(states, 2 * points.size() + 1);
    double most_left = 0;
    for (std::size_t state = 0; state < states; ++state) {
      for (std::size_t point = 0; point < table.columns(); ++point)
        masses(state, 2 * point + 1) = table(state, point);
      most_left = std::max(
          most_left, masses(state, 2 * table.columns()) = std::max(1 - sum(table.row(state)), 0.0));
    }
    if (beyond == values.end() || most_left < negligible) return add_up(masses, points, values);
  }
  return {};
}

std::optional<Tails> integrated(const Densities& densities, const ColumnSpec& spec,
                                std::vector<double> points, std::span<const double> values) {
  points.insert(points.end(), values.begin(), values.end());
  const auto [low, high] = std::ranges::minmax(points);
  const double far = reach * (high > low ? high - low : 1);
  points.push_back(spec.period > 0 ? -spec.period / 2 : std::max(spec.least, low - far));
  points.push_back(spec.period > 0 ? spec.period / 2 : std::min(spec.most, high + far));
  std::ranges::sort(points);
  points.erase(std::unique(points.begin(), points.end()), points.end());
  const Matrix gaps = integrate_between(densities, points);
  if (gaps.empty()) return {};

  const Matrix at_bound = densities(std::array{points[0]});
  Matrix masses(gaps.rows(), 2 * points.size() + 1);
  for (std::size_t state = 0; state < gaps.rows(); ++state) {
    for (std::size_t gap = 0; gap < gaps.columns(); ++gap)
      masses(state, 2 * gap + 2) = gaps(state, gap);
    // What is lacking may be a mass on the lower bound, such as that of exact zeros.
    const double lacking = 1 - sum(gaps.row(state));
    if (std::abs(lacking - at_bound(state, 0)) < total_tolerance) {
      masses(state, 1) = at_bound(state, 0);
    } else if (!(std::abs(lacking) < total_tolerance)) {
      return {};
    }
  }
  return add_up(masses, points, values);
}

}  // namespace

Matrix marginal_densities(const Emission& emission, std::span<const ColumnSpec> columns,
                          std::size_t column, std::span<const double> values) {
  constexpr std::size_t block = 4096;
  const std::size_t most = std::min(block, values.size());
  const Doubles no_reals(most, std::nan(""));
  const std::vector<Symbol, CacheAligned<Symbol>> no_symbols(most, missing_symbol);
  std::vector<Block::Values> probes;
  for (const ColumnSpec& spec : columns) {
    probes.push_back(spec.kind == ColumnKind::symbol
                         ? Block::Values{nullptr, no_symbols.data(), true, &spec.symbols}
                         : Block::Values{no_reals.data(), nullptr, true});
  }
  Matrix table(emission.states().size(), values.size());
  Scratch<double> memory;
  Scratch<double> reals;
  Scratch<Symbol> symbols;
  for (std::size_t first = 0; first < values.size(); first += block) {
    const auto own = values.subspan(first, std::min(block, values.size() - first));
    if (columns[column].kind == ColumnKind::symbol) {
      probes[column] = {.symbols = symbols.room_for(most), .names = &columns[column].symbols};
      std::ranges::copy(own, symbols.room_for(most));
    } else {
      probes[column] = {.reals = reals.room_for(most)};
      std::ranges::copy(own, reals.room_for(most));
    }
    const Tile logs = memory.tile(table.rows(), own.size());
    emission.log_densities({probes, 0, own.size()}, logs);
    for (std::size_t state = 0; state < table.rows(); ++state)
      std::ranges::transform(logs.row(state), &table(state, first),
                             [](double value) { return std::exp(value); });
  }
  return table;
}

bool has_marginals(std::span<const ColumnSpec> columns) {
  return std::ranges::none_of(columns,
                              [](const ColumnSpec& spec) { return spec.is_input || spec.rule; });
}

std::vector<double> typical_values(const Emission& emission, std::span<const ColumnSpec> columns,
                                   std::size_t column, std::size_t each) {
  std::vector<State> states;
  for (State state = 0; state < std::ssize(emission.states()); ++state)
    states.insert(states.end(), each, state);
  Matrix drawn(columns.size(), states.size());
  Random random(0);
  try {
    emission.sample(states, random, drawn.tile());
  } catch (const InputError&) {
    return {};
  }
  std::vector<double> values(drawn.row(column).begin(), drawn.row(column).end());
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  return values;
}

std::optional<Tails> tails_of(const Emission& emission, std::span<const ColumnSpec> columns,
                              std::size_t column, std::span<const double> values) {
  if (!has_marginals(columns)) return {};
  const ColumnSpec& spec = columns[column];
  const Densities densities = [&](std::span<const double> points) {
    return marginal_densities(emission, columns, column, points);
  };
  if (spec.kind != ColumnKind::real)
    return summed(densities, emission.states().size(), std::ceil(std::max(spec.least, 0.0)),
                  values);
  return integrated(densities, spec, typical_values(emission, columns, column, landmarks_per_state),
                    values);
}

std::vector<ColumnSpec> specs_of(std::span<const Column> columns) {
  std::vector<ColumnSpec> specs;
  for (const Column& column : columns) specs.push_back(column.spec);
  return specs;
}

}  // namespace baum
