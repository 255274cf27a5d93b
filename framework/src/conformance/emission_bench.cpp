#include "conformance/emission_bench.hpp"

#include <cmath>

#include "conformance/sampler_law.hpp"

namespace baum::conformance {

EmissionBench::EmissionBench(const Subject& subject)
    : emission(make_part<Emission>(subject)), weights(states(), size) {
  std::vector<State> truth;
  for (std::size_t n = 0; n < size; ++n) {
    truth.push_back(static_cast<State>(random.below(states())));
    weights(truth[n], n) = 0.5 + 0.5 * random.uniform();
  }
  columns = draw_columns(*emission, truth, random);
  adapt(*emission);
}

void EmissionBench::adapt(Emission& to) const {
  const Dataset data({.observations = columns}, std::vector{size});
  to.adapt(data.summarise(data.observations()));
  for (const Parameter* parameter : to.view_parameters()) {
    if (parameter->values.empty())
      broken(cat("adapt gave ", parameter->name, " no values; see default_to"));
  }
  to.refresh();
}

void EmissionBench::swap_weights() {
  const std::span<double> flat = weights.flat();
  std::rotate(flat.begin(), flat.begin() + size, flat.end());
}

void EmissionBench::remove(std::size_t column, std::size_t row) {
  make_missing(columns[column], row);
}

Matrix EmissionBench::densities(const Emission& of, const Block& block) const {
  GuardedTile out(states(), block.size());
  of.log_densities(block, out.tile());
  Matrix table = out.written("log_densities");
  for (const double value : table.flat()) {
    if (std::isnan(value) || value == HUGE_VAL) broken(cat("log_densities gave ", value));
  }
  return table;
}

std::vector<double> EmissionBench::statistics(const Emission& of) const {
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

Update EmissionBench::update(Emission& of) const {
  std::vector<double> sums = statistics(of);
  Update report;
  of.update(sums, report);
  for (const Parameter* parameter : of.view_parameters()) {
    for (const double value : parameter->values.flat()) {
      if (!std::isfinite(value) || (parameter->domain == Domain::positive && value <= 0)) {
        broken(cat("update put ", value, " in ", parameter->name));
      }
    }
  }
  of.refresh();
  return report;
}

double EmissionBench::objective(const Emission& of) const {
  const Matrix table = densities(of, all());
  double total = of.log_prior();
  for (std::size_t cell = 0; cell < table.flat().size(); ++cell) {
    if (weights.flat()[cell] > 0) total += weights.flat()[cell] * table.flat()[cell];
  }
  return total;
}

double EmissionBench::ascend(Emission& of) const {
  constexpr double rounding = 1e-9 * size;
  double height = objective(of);
  for (int step = 0; step < 100; ++step) {
    const double before = height;
    const bool has_no_objective = update(of).may_fall;
    height = objective(of);
    if (has_no_objective) break;
    if (height < before - rounding) {
      broken(cat("an update took the weighted log-likelihood from ", significant(before, 10),
                 " down to ", significant(height, 10)));
    }
    if (step > 0 && height < before + rounding / 100) {
      expect_peak(of, height);
      break;
    }
  }
  return height;
}

void EmissionBench::expect_peak(const Emission& of, double height) const {
  for (std::size_t index = 0; index < of.view_parameters().size(); ++index) {
    const Parameter& table = *of.view_parameters()[index];
    if (table.frozen || (table.domain != Domain::real && table.domain != Domain::positive))
      continue;
    for (std::size_t cell = 0; cell < table.values.flat().size(); ++cell) {
      for (const double factor : {0.998, 1.002}) {
        const std::unique_ptr<Emission> nearby = of.clone();
        nearby->parameters()[index]->values.flat()[cell] *= factor;
        nearby->refresh();
        if (objective(*nearby) <= height + 1e-3) continue;
        broken(cat("updates settle short of the top: a slightly ",
                   factor > 1 ? "larger" : "smaller", " value of ", table.name, " in row ",
                   cell / table.values.columns(), ", column ", cell % table.values.columns(),
                   " fits better"));
      }
    }
  }
}

}  // namespace baum::conformance
