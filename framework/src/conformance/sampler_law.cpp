// Whether draws follow the density, for any mix of discrete and continuous columns.
//
// Each column is cut into cells that hold equal shares of the draws. The density is integrated over
// groups of cells by importance sampling, and must give each the share of the draws that fell
// there.

#include "conformance/sampler_law.hpp"

#include <cmath>
#include <numeric>

namespace baum::conformance {
namespace {

constexpr std::size_t draw_count = 60'000;
constexpr std::size_t probe_count = 200'000;
constexpr std::size_t draws_per_cell = 500;
constexpr std::size_t groups = 6;
constexpr double standard_errors = 5.5;

/// With some words for an open column.
std::vector<ColumnSpec> filled_specs(const Emission& emission) {
  std::vector<ColumnSpec> specs = emission.columns({});
  for (ColumnSpec& spec : specs) {
    if (spec.is_open)
      spec.symbols =
          std::make_shared<const Vocabulary>(Names{"the", "The", "dog", "Dogs", "3.5", "猫", ""});
  }
  return specs;
}

std::vector<Column> to_columns(const Emission& emission, ConstTile values) {
  std::vector<Column> columns;
  for (const ColumnSpec& spec : filled_specs(emission)) {
    const std::span<const double> row = values.row(columns.size());
    Column& column = columns.emplace_back(Column{spec});
    if (column.is_symbolic() && !spec.symbols)
      broken("with the example, `columns` must list the symbols");
    for (const double value : row) {
      const bool is_valid = column.is_symbolic()
                                ? value >= 0 && value < static_cast<double>(spec.symbols->size())
                                : std::isfinite(value) && spec.admits(value);
      if (!is_valid) broken(cat("sample drew ", value, ", which its own column does not admit"));
      column.is_symbolic() ? column.symbols.push_back(static_cast<Symbol>(value))
                           : column.reals.push_back(value);
    }
  }
  return columns;
}

/// Inputs are random, or with `holds_inputs` the same throughout.
Matrix draw(const Emission& emission, std::span<const State> states, Random& random,
            bool holds_inputs) {
  const std::vector<ColumnSpec> specs = emission.columns({});
  GuardedTile out(specs.size(), states.size());
  for (std::size_t row = 0; row < specs.size(); ++row) {
    if (!specs[row].is_input) continue;
    const double held = any_value(specs[row], random);
    for (std::size_t n = 0; n < states.size(); ++n)
      out.tile()(row, n) = holds_inputs ? held : any_value(specs[row], random);
  }
  emission.sample(states, random, out.tile());
  return out.written("sample");
}

bool can_sample(const Emission& emission) {
  Random random(0);
  try {
    draw(emission, std::array{State{0}}, random, true);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

/// One column's values, as repeated values (atoms) and intervals between the others.
class Cells {
 public:
  Cells(std::span<const double> draws, bool is_discrete) {
    std::vector<double> sorted(draws.begin(), draws.end());
    std::ranges::sort(sorted);
    std::vector<double> others;
    for (auto first = sorted.begin(); first != sorted.end();) {
      const auto last = std::upper_bound(first, sorted.end(), *first);
      if (is_discrete || last - first > 4) {
        add({*first, *first, static_cast<double>(last - first)});
      } else {
        others.insert(others.end(), first, last);
      }
      first = last;
    }
    atoms_ = cells_.size();
    // The far tails are left out: a density may be unbounded there, or vary too much to integrate.
    for (std::size_t at = draws_per_cell / 4; at + 5 * draws_per_cell / 4 < others.size();
         at += draws_per_cell) {
      add({others[at], others[at + draws_per_cell], draws_per_cell});
    }
    if (cells_.empty()) skip("the draws are too few and scattered to test");
  }

  /// The group that holds `value`, or `groups` if none does.
  std::size_t group_of(double value) const {
    for (const auto part : {std::span(cells_).first(atoms_), std::span(cells_).subspan(atoms_)}) {
      const auto cell = std::ranges::lower_bound(part, value, {}, &Cell::high);
      if (cell == part.end() || value < cell->low) continue;
      const auto index = static_cast<std::size_t>(&*cell - cells_.data());
      if (cells_.size() <= groups) return index;
      return static_cast<std::size_t>(groups * (totals_[index] - cell->draws / 2) / totals_.back());
    }
    return groups;
  }

  /// Draws a value from the cells, and divides `weight` by its density there.
  double probe(Random& random, double& weight) const {
    const Cell& cell = cells_[random.pick(totals_)];
    weight *= (cell.low == cell.high ? 1 : cell.high - cell.low) * totals_.back() / cell.draws;
    return cell.low + (cell.high - cell.low) * random.uniform();
  }

 private:
  struct Cell {
    double low;
    double high;
    double draws;
  };

  void add(Cell cell) {
    totals_.push_back(cell.draws + (cells_.empty() ? 0 : totals_.back()));
    cells_.push_back(cell);
  }

  std::vector<Cell> cells_;
  std::vector<double> totals_;
  std::size_t atoms_ = 0;
};

/// The mean weight that falls in each region, with its variance. Region 0 is all the cells. Each
/// column then has one for each group, and one for lying on the same side as the column before it.
struct Shares {
  Shares(const std::vector<Cells>& cells, std::optional<std::size_t> absent, const Matrix& values,
         std::span<const double> weights)
      : means(1 + cells.size() * (groups + 1)), variances(means.size()) {
    const auto count = static_cast<double>(weights.size());
    std::vector<std::size_t> found(cells.size());
    for (std::size_t n = 0; n < weights.size(); ++n) {
      for (std::size_t column = 0; column < cells.size(); ++column)
        found[column] = column == absent ? 0 : cells[column].group_of(values(column, n));
      if (std::ranges::contains(found, groups)) continue;
      const auto add = [&](std::size_t region) {
        means[region] += weights[n] / count;
        variances[region] += weights[n] * weights[n] / count;
      };
      add(0);
      for (std::size_t column = 0; column < cells.size(); ++column) {
        add(1 + column * (groups + 1) + found[column]);
        if (column > 0 && (2 * found[column] < groups) == (2 * found[column - 1] < groups))
          add((column + 1) * (groups + 1));
      }
    }
    for (std::size_t region = 0; region < means.size(); ++region) {
      variances[region] = std::max(variances[region] - means[region] * means[region], 0.0) / count;
    }
  }

  std::vector<double> means;
  std::vector<double> variances;
};

void test_moments(const KnownMoments& moments, State state, const Matrix& draws) {
  for (std::size_t column = 0; column < draws.rows(); ++column) {
    const double mean = moments.mean(state, column);
    if (std::isnan(mean)) continue;
    for (const int power : {1, 2}) {
      const double claimed = power == 1 ? mean : moments.variance(state, column);
      double total = 0;
      double squares = 0;
      for (const double draw : draws.row(column)) {
        const double term = power == 1 ? draw : (draw - mean) * (draw - mean);
        total += term;
        squares += (term - claimed) * (term - claimed);
      }
      if (std::isinf(claimed) || std::abs(total / draw_count - claimed) <=
                                     standard_errors * std::sqrt(squares) / draw_count)
        continue;
      broken(cat("in state ", state, ", column ", column,
                 ", KnownMoments::", power == 1 ? "mean" : "variance", " gives ", claimed,
                 " and the draws have ", total / draw_count));
    }
  }
}

/// With `absent` set, that column is missing, and the others must have their marginal density.
void test_state(const Emission& emission, State state, std::optional<std::size_t> absent,
                Random& random) {
  const Matrix draws = draw(emission, std::vector(draw_count, state), random, true);
  std::vector<Cells> cells;
  for (const Column& column : to_columns(emission, draws.tile())) {
    cells.emplace_back(draws.row(cells.size()), column.spec.kind != ColumnKind::real);
  }
  Matrix probes(cells.size(), probe_count);
  std::vector<double> weights(probe_count, 1);
  for (std::size_t column = 0; column < cells.size(); ++column) {
    for (std::size_t n = 0; n < probe_count; ++n) {
      double unused = 1;
      probes(column, n) = cells[column].probe(random, column == absent ? unused : weights[n]);
    }
  }
  std::vector<Column> probed = to_columns(emission, probes.tile());
  for (std::size_t n = 0; absent && n < probe_count; ++n) make_missing(probed[*absent], n);
  GuardedTile out(emission.states().size(), probe_count);
  emission.log_densities(Blocks(probed, {0, probe_count}).all(), out.tile());
  const Matrix densities = out.written("log_densities");
  for (std::size_t n = 0; n < probe_count; ++n) weights[n] *= std::exp(densities(state, n));

  const Shares seen(cells, absent, draws, std::vector<double>(draw_count, 1));
  const Shares integrated(cells, absent, probes, weights);
  for (std::size_t region = 0; region < seen.means.size(); ++region) {
    const double noise =
        standard_errors * std::sqrt(seen.variances[region] + integrated.variances[region]);
    if (std::abs(seen.means[region] - integrated.means[region]) <= noise + 1e-3) continue;
    broken(cat("in state ", state, ", a region that holds ",
               significant(100 * seen.means[region], 3), "% of the draws of `sample` has ",
               significant(100 * integrated.means[region], 3),
               "% of the density of `log_densities`",
               region > 0 ? ""
               : cells.size() == 1
                   ? "; is a normalising constant missing?"
                   : "; is a normalising constant missing, or do the columns share draws?"));
  }
  if (const auto* moments = dynamic_cast<const KnownMoments*>(&emission))
    test_moments(*moments, state, draws);
}

}  // namespace

std::vector<Column> draw_columns(const Emission& emission, std::span<const State> states,
                                 Random& random) {
  if (can_sample(emission))
    return to_columns(emission, draw(emission, states, random, false).tile());
  const std::vector<ColumnSpec> specs = filled_specs(emission);
  Matrix values(specs.size(), states.size());
  for (std::size_t row = 0; row < specs.size(); ++row) {
    for (double& value : values.row(row)) value = any_value(specs[row], random);
  }
  return to_columns(emission, values.tile());
}

void sampler_matches_density(const Subject& subject) {
  const auto emission = make_part<Emission>(subject);
  if (!can_sample(*emission)) skip("it cannot sample");
  Random random(1);
  for (State state = 0; state < static_cast<State>(emission->states().size()); ++state) {
    test_state(*emission, state, std::nullopt, random);
  }
}

void expect_marginal_densities(const Emission& emission) {
  const std::vector<ColumnSpec> specs = emission.columns({});
  if (std::ranges::count(specs, false, &ColumnSpec::is_input) < 2 || !can_sample(emission)) return;
  Random random(1);
  for (std::size_t absent = 0; absent < specs.size(); ++absent) {
    if (!specs[absent].is_input) test_state(emission, 0, absent, random);
  }
}

}  // namespace baum::conformance
