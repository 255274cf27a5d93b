#include "support/reference.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

namespace baum::test {
namespace {

/// Entry `kept` is never zero.
Values random_distribution(std::size_t size, double zeros, std::size_t kept, Random& random) {
  Values row(size);
  for (std::size_t index = 0; index < size; ++index) {
    if (index == kept || random.uniform() >= zeros) row[index] = 0.02 + random.exponential();
  }
  const double total = std::accumulate(row.begin(), row.end(), 0.0);
  for (double& value : row) value /= total;
  return row;
}

State draw(Values weights, Random& random) {
  std::partial_sum(weights.begin(), weights.end(), weights.begin());
  return static_cast<State>(random.pick(weights));
}

Setting table(const Rows& rows) {
  Setting list = Setting::list();
  for (const Values& row : rows) list.push_back(Setting::list(row));
  return list;
}

}  // namespace

PlainHmm PlainHmm::random(const Recipe& recipe, Random& random) {
  const std::size_t states = recipe.states;
  PlainHmm hmm{random_distribution(states, recipe.zeros, 0, random)};
  for (std::size_t state = 0; state < states; ++state) {
    hmm.moves.push_back(random_distribution(states, recipe.zeros, random.below(states), random));
    if (recipe.can_end) {
      hmm.end.push_back(0.01 + 0.3 * random.uniform());
      for (double& move : hmm.moves.back()) move *= 1 - hmm.end.back();
    }
    if (!recipe.is_gaussian) {
      hmm.symbols.push_back(
          random_distribution(recipe.width, recipe.zeros, random.below(recipe.width), random));
      continue;
    }
    hmm.means.emplace_back();
    hmm.variances.emplace_back();
    for (std::size_t column = 0; column < recipe.width; ++column) {
      hmm.means.back().push_back(recipe.separation * random.normal());
      hmm.variances.back().push_back(0.5 + random.uniform());
    }
  }
  return hmm;
}

PlainHmm PlainHmm::random(std::size_t most_states, Random& random) {
  return PlainHmm::random({.states = 1 + random.below(most_states),
                           .is_gaussian = random.below(2) == 0,
                           .width = 1 + random.below(5),
                           .zeros = 0.35 * static_cast<double>(random.below(3)),
                           .can_end = random.below(3) == 0,
                           .separation = random.below(3) == 0 ? 25.0 : 1.5},
                          random);
}

Model PlainHmm::model() const {
  Setting block = yaml(cat("{states: ", start.size(), '}'));
  block.set("start", Setting::list(start));
  if (!end.empty()) block.set("end", Setting::list(end));
  block.set("transition", Setting::map()).set("probabilities", table(moves));
  Setting& emission =
      block.set("emission", yaml(means.empty() ? "type: categorical" : "type: gaussian"));
  if (means.empty()) {
    emission.set("probabilities", table(symbols));
  } else {
    emission.set("means", table(means));
    emission.set("variances", table(variances));
  }
  return model_from(block);
}

Values PlainHmm::simulate(std::size_t steps, Random& random, double missing, Walk* walk) const {
  Values values;
  State state = draw(start, random);
  for (std::size_t step = 0; step < steps; ++step, state = draw(moves[state], random)) {
    if (walk != nullptr) walk->push_back(state);
    for (std::size_t column = 0; column < width(); ++column) {
      values.push_back(means.empty() ? draw(symbols[state], random)
                                     : means[state][column] +
                                           std::sqrt(variances[state][column]) * random.normal());
      if (random.uniform() < missing) values.back() = NAN;
    }
  }
  return values;
}

double PlainHmm::log_density(State state, const Values& sequence, std::size_t step) const {
  double total = 0;
  for (std::size_t column = 0; column < width(); ++column) {
    const double x = sequence[step * width() + column];
    if (std::isnan(x)) continue;
    if (means.empty()) return std::log(symbols[state][static_cast<std::size_t>(x)]);
    const double variance = variances[state][column];
    total -= (std::pow(x - means[state][column], 2) / variance +
              std::log(2 * std::numbers::pi * variance)) /
             2;
  }
  return total;
}

double PlainHmm::log_joint(const Walk& walk, const Values& sequence, bool ends) const {
  double total = std::log(start[walk[0]]) + (ends && !end.empty() ? std::log(end[walk.back()]) : 0);
  for (std::size_t step = 0; step < walk.size(); ++step) {
    total += log_density(walk[step], sequence, step);
    if (step > 0) total += std::log(moves[walk[step - 1]][walk[step]]);
  }
  return total;
}

Enumeration::Enumeration(std::size_t state_count, std::size_t steps,
                         const std::function<double(const Walk&)>& log_joint)
    : states(state_count) {
  for (Walk walk(steps);;) {
    paths.emplace_back(walk, log_joint(walk));
    log_best = std::max(log_best, paths.back().second);
    std::size_t step = 0;
    while (step < steps && ++walk[step] == static_cast<State>(states)) walk[step++] = 0;
    if (step == steps) break;
  }
  if (log_best == log_zero) return;
  double total = 0;
  for (const auto& path : paths) total += std::exp(path.second - log_best);
  log_total = log_best + std::log(total);
}

double Enumeration::expect(const std::function<double(const Walk&)>& value) const {
  double total = 0;
  for (const auto& path : paths) total += std::exp(path.second - log_total) * value(path.first);
  return total;
}

Values Enumeration::marginals() const {
  Values table(paths[0].first.size() * states);
  for (const auto& [walk, log_joint] : paths) {
    for (std::size_t step = 0; step < walk.size(); ++step) {
      table[step * states + walk[step]] += std::exp(log_joint - log_total);
    }
  }
  return table;
}

}  // namespace baum::test
