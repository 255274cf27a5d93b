#include <cmath>

#include "conformance/sampler_law.hpp"

namespace baum::conformance {
namespace {

constexpr std::size_t size = 3000;

/// The example's emission, data that it drew, and weights that mostly point at the true states.
class Bench {
 public:
  explicit Bench(const Subject& subject)
      : emission(make_part<Emission>(subject)), weights(states(), size) {
    std::vector<State> truth;
    for (std::size_t n = 0; n < size; ++n) {
      truth.push_back(static_cast<State>(random.below(states())));
      weights(truth[n], n) = 0.5 + 0.5 * random.uniform();
    }
    columns = draw_columns(*emission, truth, random);
    const Dataset data({.observations = columns}, std::vector{size});
    emission->adapt(data.summarise(data.observations()));
    emission->refresh();
  }

  std::size_t states() const { return emission->states().size(); }
  Block all() const { return {columns, 0, size}; }

  /// Gives each state the observations of the next.
  void swap_weights() {
    const std::span<double> flat = weights.flat();
    std::rotate(flat.begin(), flat.begin() + size, flat.end());
  }

  /// Calls `visit(first, count)` for blocks of many sizes that cover the data.
  template <typename Visit>
  void in_blocks(const Visit& visit) {
    for (std::size_t first = 0, count = 1; first < size;
         first += count, count = 1 + random.below(70)) {
      visit(first, count = std::min(count, size - first));
    }
  }

  Matrix densities(const Emission& of, const Block& block) const {
    GuardedTile out(states(), block.size());
    of.log_densities(block, out.tile());
    Matrix table = out.written("log_densities");
    for (const double value : table.flat()) {
      if (std::isnan(value) || value == HUGE_VAL) broken(cat("log_densities gave ", value));
    }
    return table;
  }

  std::vector<double> statistics(const Emission& of) const {
    std::vector<double> sums(of.statistics_size() + 64);
    of.accumulate(all(), weights.tile(), std::span(sums).first(of.statistics_size()));
    for (std::size_t index = 0; index < sums.size(); ++index) {
      if (!std::isfinite(sums[index]))
        broken(cat("accumulate made statistic ", index, ' ', sums[index]));
      if (index >= of.statistics_size() && sums[index] != 0)
        broken("accumulate wrote past statistics_size()");
    }
    sums.resize(of.statistics_size());
    return sums;
  }

  /// Returns the statistics as the update left them.
  std::vector<double> update(Emission& of) const {
    std::vector<double> sums = statistics(of);
    Update report;
    of.update(sums, report);
    for (const double value : values_of(of)) {
      if (!std::isfinite(value)) broken(cat("update made a parameter ", value));
    }
    of.refresh();
    return sums;
  }

  double objective(const Emission& of) const {
    const Matrix table = densities(of, all());
    double total = of.log_prior();
    for (std::size_t cell = 0; cell < table.flat().size(); ++cell) {
      if (weights.flat()[cell] > 0) total += weights.flat()[cell] * table.flat()[cell];
    }
    return total;
  }

  Random random{2};
  std::unique_ptr<Emission> emission;
  Matrix weights;
  std::vector<Column> columns;
};

void blocks_agree(const Subject& subject) {
  Bench bench(subject);
  const Matrix whole = bench.densities(*bench.emission, bench.all());
  bench.in_blocks([&](std::size_t first, std::size_t count) {
    const Block block = bench.all().slice(first, count);
    const Matrix part = bench.densities(*bench.emission, block);
    for (std::size_t state = 0; state < part.rows(); ++state) {
      expect_equal(
          part.row(state), whole.row(state).subspan(first, count),
          cat("the log densities of a block of ", count, ", against the same rows in one call"));
    }
    if (const auto* direct = dynamic_cast<const DirectProbabilities*>(bench.emission.get())) {
      GuardedTile out(bench.states(), count);
      direct->probabilities(block, out.tile());
      const Matrix logs = logarithms(out.written("probabilities"));
      expect_equal(logs.flat(), part.flat(), "the logarithms of `probabilities`");
      if (*std::ranges::max_element(logs.flat()) > 1e-12)
        broken("`probabilities` gave a value above 1");
    }
  });
}

void statistics_merge(const Subject& subject) {
  Bench bench(subject);
  const std::vector<double> whole = bench.statistics(*bench.emission);
  std::vector<double> merged(whole.size());
  for (double& weight : bench.weights.flat()) weight /= 2;
  for (int half = 0; half < 2; ++half) {
    bench.in_blocks([&](std::size_t first, std::size_t count) {
      bench.emission->accumulate(bench.all().slice(first, count),
                                 bench.weights.tile().slice(first, count), merged);
    });
  }
  expect_equal(
      merged, whole,
      "accumulate must add, in proportion to the weights. Over blocks at half weight, twice");
}

void statistics_follow_an_update(const Subject& subject) {
  Bench bench(subject);
  bench.swap_weights();
  const std::vector<double> kept = bench.update(*bench.emission);
  expect_equal(
      kept, bench.statistics(*bench.emission),
      "update must leave its statistics as a new pass would give them, or online_em goes wrong",
      1e-7);
}

void updates_ascend(const Subject& subject) {
  Bench bench(subject);
  const double at_truth = bench.objective(*bench.emission);
  const auto ascend = [&](Emission& emission) {
    double objective = bench.objective(emission);
    for (int step = 0; step < 50; ++step) {
      const double before = objective;
      bench.update(emission);
      objective = bench.objective(emission);
      if (objective < before - 1e-9 * size) {
        broken(cat("an update took the weighted log-likelihood from ", significant(before, 10),
                   " down to ", significant(objective, 10)));
      }
    }
    return objective;
  };
  ascend(*bench.emission->clone());
  bench.swap_weights();
  if (const double reached = ascend(*bench.emission); reached < at_truth - 0.01 * size) {
    broken(cat("with the states' data exchanged, updates stop at a weighted log-likelihood of ",
               reached, ", and the true parameters give ", at_truth,
               "; does `refresh` rebuild what the densities use?"));
  }
}

void frozen_and_empty_keep_their_values(const Subject& subject) {
  Bench bench(subject);
  expect_frozen_held<Emission>(*bench.emission, [&](Emission& copy) { bench.update(copy); });
  std::ranges::fill(bench.weights.row(0), 0);
  try {
    bench.update(*bench.emission);
    bench.densities(*bench.emission, bench.all());
  } catch (const Verdict& verdict) {
    broken(cat("when a state has no data, ", verdict.reason,
               "; below negligible_weight, keep its values"));
  }
}

void saving_and_copying_are_exact(const Subject& subject) {
  const Bench bench(subject);
  const Matrix before = bench.densities(*bench.emission, bench.all());
  const std::unique_ptr<Emission> copy = bench.emission->clone();
  bench.update(*copy);
  expect_equal(bench.densities(*bench.emission, bench.all()).flat(), before.flat(),
               "the log densities after a clone was updated", 0);
  expect_equal(bench.densities(*reloaded(subject, *copy), bench.all()).flat(),
               bench.densities(*copy, bench.all()).flat(),
               "the log densities after a save and a load", 0);
}

void missing_values_work(const Subject& subject) {
  Bench bench(subject);
  const auto remove = [](Column& column, std::size_t row) {
    column.has_missing = true;
    column.is_symbolic() ? void(column.symbols[row] = missing_symbol)
                         : void(column.reals[row] = NAN);
  };
  const std::unique_ptr<Emission> without = bench.emission->clone();
  const Matrix weights = bench.weights;
  bench.weights.tile().slice(0, size / 3).fill(0);
  bench.update(*without);
  bench.weights = weights;

  for (Column& column : bench.columns) {
    for (std::size_t row = 0; row < size / 3; ++row) remove(column, row);
  }
  try {
    const Matrix table = bench.densities(*bench.emission, bench.all().slice(0, 9));
    expect_equal(table.flat(), std::vector<double>(table.flat().size()),
                 "the log densities of missing values");
    bench.update(*bench.emission);
    expect_equal(values_of(*bench.emission), values_of(*without),
                 "the update, against one without those rows");
    for (std::size_t row = 0; row < size; row += 2)
      remove(bench.columns[row / 2 % bench.columns.size()], row);
    bench.densities(*bench.emission, bench.all());
    if (bench.columns.size() > 1) bench.update(*bench.emission);
  } catch (const Verdict& verdict) {
    broken(cat("with values missing (NaN, or missing_symbol), ", verdict.reason));
  }
}

}  // namespace

const std::vector<Law>& emission_laws() {
  static const std::vector<Law> laws = {
      {"the sampler matches the density", sampler_matches_density},
      {"any split into blocks gives the same values", blocks_agree},
      {"merged statistics equal one pass", statistics_merge},
      {"statistics stay right after an update has moved their centre", statistics_follow_an_update},
      {"an update never lowers its objective, and updates reach the top", updates_ascend},
      {"frozen parameters, and states with no data, are safe in an update",
       frozen_and_empty_keep_their_values},
      {"save, load and clone are exact", saving_and_copying_are_exact},
      {"missing values work", missing_values_work},
  };
  return laws;
}

}  // namespace baum::conformance
