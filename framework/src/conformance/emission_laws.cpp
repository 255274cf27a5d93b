#include <cmath>

#include "conformance/emission_bench.hpp"
#include "conformance/sampler_law.hpp"

namespace baum::conformance {
namespace {

using Bench = EmissionBench;
constexpr std::size_t size = Bench::size;

/// Calls `visit(first, count)` for blocks of many sizes that cover the data.
template <typename Visit>
void in_blocks(Random& random, const Visit& visit) {
  for (std::size_t first = 0, count = 1; first < size;
       first += count, count = 1 + random.below(70)) {
    visit(first, count = std::min(count, size - first));
  }
}

void blocks_agree(const Subject& subject) {
  Bench bench(subject);
  const Matrix whole = bench.densities(*bench.emission, bench.all());
  in_blocks(bench.random, [&](std::size_t first, std::size_t count) {
    const Block block = bench.all().slice(first, count);
    const Matrix part = bench.densities(*bench.emission, block);
    for (std::size_t state = 0; state < part.rows(); ++state) {
      expect_equal(
          part.row(state), whole.row(state).subspan(first, count),
          cat("the log densities of a block of ", count, ", against the same rows in one call"));
    }
    if (const auto* chosen = dynamic_cast<const ChosenDensities*>(bench.emission.get())) {
      const std::array states = {static_cast<State>(part.rows() - 1), State{0}};
      std::array<double, 2> out{};
      chosen->chosen_log_densities(block.slice(0, 1), states, out);
      expect_equal(out, std::array{part(states[0], 0), part(0, 0)}, "`chosen_log_densities`");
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
    in_blocks(bench.random, [&](std::size_t first, std::size_t count) {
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
  Emission& emission = *bench.emission;
  std::vector<double> kept = bench.statistics(emission);
  Update report;
  emission.update(kept, report);
  emission.refresh();
  const std::string law =
      "update must leave its statistics as a new pass would give them, or online_em goes wrong";
  if (!report.is_gradual) return expect_equal(kept, bench.statistics(emission), law, 1e-7);
  // Such statistics depend on the parameters, so a new pass may differ. They must still be spent.
  const std::unique_ptr<Emission> again = emission.clone();
  again->update(kept, report);
  expect_same_parameters(*again, emission, "after a second update from the same statistics; " + law,
                         1e-6);
}

void updates_ascend(const Subject& subject) {
  Bench bench(subject);
  if (bench.emission->parameters().empty()) skip("it has no parameters");
  const double at_truth = bench.objective(*bench.emission);
  bench.ascend(*bench.emission->clone());
  bench.swap_weights();
  if (const double reached = bench.ascend(*bench.emission); reached < at_truth - 0.01 * size) {
    broken(cat("with the states' data exchanged, updates stop at a weighted log-likelihood of ",
               reached, ", and the true parameters give ", at_truth,
               "; does `refresh` rebuild what the densities use?"));
  }
}

void frozen_tables_are_honoured(const Subject& subject) {
  Bench bench(subject);
  bench.swap_weights();
  expect_frozen_held<Emission>(*bench.emission, [&](Emission& copy) {
    under("with one table frozen", [&] { bench.ascend(copy); });
  });
}

void degenerate_data_is_safe(const Subject& subject) {
  Bench bench(subject);
  const auto survives = [&] {
    const std::unique_ptr<Emission> copy = bench.emission->clone();
    bench.update(*copy);
    bench.update(*copy);
    bench.densities(*copy, bench.all());
  };
  std::ranges::fill(bench.weights.row(0), 0);
  under("when a state has no data (below negligible_weight, keep its values)", survives);
  bench.weights(0, 0) = 1;
  under("when a state's data is a single value (hold the parameter at a floor)", survives);

  for (const double value : {0.0, -1.0, 1e6, -1e6}) {
    for (Column& column : bench.columns) {
      if (!column.is_symbolic() && column.spec.admits(value)) column.reals[0] = value;
    }
    under(cat("on the value ", value, " (to refuse it, set ColumnSpec::least or most)"),
          [&] { bench.densities(*bench.emission, bench.all()); });
  }
}

void tables_are_filled_and_checked(const Subject& subject) {
  const Bench bench(subject);
  const auto make = [&](const Setting& block) {
    return subject.registry.make<Emission>(block, {{bench.emission->states()}});
  };
  const auto shape_of = [](const Emission& emission) {
    const std::vector<ColumnSpec> specs = emission.columns({});
    return specs.size() + (specs[0].symbols ? specs[0].symbols->size() : 0);
  };
  const std::vector<const Parameter*> tables = bench.emission->view_parameters();
  Setting bare = subject.example;
  for (const Parameter* table : tables) {
    bare.erase(table->name);
    if (table->shape != Shape::by_state) continue;
    Matrix wider(table->values.rows(), table->values.columns() + 1,
                 table->domain == Domain::positive ? 1 : 0);
    for (std::size_t row = 0; row < wider.rows(); ++row)
      std::ranges::copy(table->values.row(row), wider.row(row).begin());
    Setting block = subject.example;
    block.set(table->name, Setting::table(wider));
    try {
      if (shape_of(*make(block)) != shape_of(*bench.emission) && tables.size() == 1) continue;
    } catch (const InputError&) {
      continue;
    }
    broken(
        cat(table->name,
            " is accepted with a column too many; give Parameter its width, or see common_width"));
  }
  under("with no parameter given", [&] {
    const std::unique_ptr<Emission> blank = make(bare);
    bench.adapt(*blank);
    bench.densities(*blank, bench.all());
  });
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
               "the log densities after a save and a load (is every table in `parameters`?)", 0);
}

void missing_values_work(const Subject& subject) {
  Bench bench(subject);
  const std::size_t width = bench.columns.size();
  const std::unique_ptr<Emission> without = bench.emission->clone();
  const Matrix weights = bench.weights;
  bench.weights.tile().slice(0, size / 3).fill(0);
  bench.update(*without);
  bench.weights = weights;

  for (std::size_t cell = 0; cell < width * (size / 3); ++cell)
    bench.remove(cell % width, cell / width);
  under("with whole rows missing (NaN, or missing_symbol)", [&] {
    const Matrix table = bench.densities(*bench.emission, bench.all().slice(0, 9));
    expect_equal(table.flat(), std::vector<double>(table.flat().size()), "the log densities");
    const std::unique_ptr<Emission> with = bench.emission->clone();
    bench.update(*with);
    expect_same_parameters(*with, *without, "after an update, against one without those rows");
  });
  under("with one column of a row missing", [&] {
    expect_marginal_densities(*bench.emission);
    for (std::size_t row = 0; row < size; row += 2) bench.remove(row / 2 % width, row);
    bench.ascend(*bench.emission);
  });
}

void keep_whole(Emission& emission, Snapshot& snapshot) {
  for (Parameter* table : emission.parameters()) snapshot.keep(table->values);
  emission.keep(snapshot);
}

void checkpoints_are_whole(const Subject& subject) {
  EmissionBench bench(subject);
  bench.adapt(*bench.emission);
  const std::unique_ptr<Emission> restored = bench.emission->clone();
  bench.swap_weights();
  bench.update(*bench.emission);
  Snapshot stored;
  keep_whole(*bench.emission, stored);
  Snapshot restoring(stored.bytes());
  keep_whole(*restored, restoring);
  restored->refresh();
  for (Emission* own : {bench.emission.get(), restored.get()}) bench.update(*own);
  if (restored->saved() != bench.emission->saved())
    broken("`update` changes something besides the parameters, which `keep` must cover");
}

}  // namespace

const std::vector<Law>& emission_laws() {
  static const std::vector<Law> laws = {
      {"the sampler matches the density", sampler_matches_density},
      {"any split into blocks gives the same values", blocks_agree},
      {"merged statistics equal one pass", statistics_merge},
      {"statistics stay right after an update has moved their centre", statistics_follow_an_update},
      {"an update never lowers its objective, and updates reach the top", updates_ascend},
      {"an update honours frozen tables", frozen_tables_are_honoured},
      {"empty states, single values and odd values are safe", degenerate_data_is_safe},
      {"tables that are left out are filled in, and those of the wrong width refused",
       tables_are_filled_and_checked},
      {"save, load and clone are exact", saving_and_copying_are_exact},
      {"a checkpoint holds all that an update changes", checkpoints_are_whole},
      {"missing values work", missing_values_work},
  };
  return laws;
}

}  // namespace baum::conformance
