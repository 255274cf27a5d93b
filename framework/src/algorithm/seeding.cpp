#include "baum/algorithm/seeding.hpp"

#include <optional>
#include <utility>

#include "algorithm/clustering.hpp"

namespace baum {
namespace {

struct Plan {
  std::size_t window =
      1;  ///< Steps that go to one state together; 0 cuts sequences in equal parts.
  double stay = 0.9;
};

/// Genomes want states that last thousands of steps, and letters want states that alternate.
Plan choose_plan(const Problem& problem, std::size_t restart) {
  const std::size_t states = problem.model.states().size();
  const double even = 1 / static_cast<double>(states);
  std::size_t longest = 0;
  for (const Sequence& sequence : problem.data.sequences()) {
    longest = std::max(longest, sequence.length);
  }
  std::vector<Plan> plans = {{1, 0.8}, {1, even / 3}};
  for (std::size_t window = 10; window < 10 * longest && window <= 10'000 &&
                                3 * states * std::min(window, longest) <= problem.data.steps();
       window *= 10) {
    plans.push_back({window, 1 - 1 / static_cast<double>(window)});
  }
  plans.push_back({1, even});
  // Zeros that the user gave, or a graph, often mean states that come in order, as in a
  // left-to-right model.
  if (!problem.model.transition().treats_states_alike() ||
      std::ranges::any_of(problem.model.transition().view_parameters(),
                          [](const Parameter* table) { return !table->forbidden.empty(); })) {
    plans.insert(plans.begin(), {0, 0.9});
  }
  return plans[restart % plans.size()];
}

/// Rough probabilities of the states at each step, made without the model.
class Guess {
 public:
  Guess(const Problem& problem, const Plan& plan, Random& random)
      : data_(problem.data), states_(problem.model.states().size()) {
    const bool is_symbolic = std::ranges::all_of(data_.observations(), &Column::is_symbolic);
    // A probability that starts at zero never recovers, so every state gets some of every step.
    spread_ = is_symbolic ? 0.2 : 0.01;
    if (plan.window == 1 && is_symbolic) {
      // Single symbols have no distances to cluster by, so each leans to the states at random.
      leanings_ = Matrix(data_.observations()[0].spec.symbols->size(), states_);
      for (double& leaning : leanings_.flat()) leaning = 0.05 + random.exponential();
    } else if (plan.window > 0) {
      clusters_.emplace(problem, plan.window, random);
    }
    for (const ColumnSummary& labels : data_.summarise(data_.labels())) {
      const double labelled =
          static_cast<double>(labels.present) / static_cast<double>(data_.steps());
      if (!clusters_ && labelled > 0) unlabelled_weight_ = labelled;
    }
  }

  /// Fills a column of `weights` for each step from `first` on.
  void fill(const Sequence& sequence, std::size_t first, Tile weights) {
    weights.fill(unlabelled_weight_ * spread_ / static_cast<double>(states_));
    for (std::size_t n = 0; n < weights.columns; ++n) {
      const std::size_t step = first + n;
      const std::size_t row = sequence.first + step;
      if (!data_.labels().empty() && data_.labels()[0].symbols[row] != missing_symbol) {
        weights(data_.labels()[0].symbols[row], n) += 1;
      } else if (!leanings_.empty()) {
        const auto leaning = leanings_.row(std::max(data_.observations()[0].symbols[row], 0));
        const double scale = unlabelled_weight_ / sum(leaning);
        for (std::size_t state = 0; state < states_; ++state)
          weights(state, n) = scale * leaning[state];
      } else {
        const std::size_t state =
            clusters_ ? clusters_->state_at(sequence, step) : step * states_ / sequence.length;
        weights(state, n) += unlabelled_weight_ * (1 - spread_);
      }
    }
  }

 private:
  const Dataset& data_;
  std::size_t states_;
  double spread_ = 0;
  double unlabelled_weight_ = 1;
  Matrix leanings_;
  std::optional<WindowClusters> clusters_;
};

/// Not if what the user gave already tells the states apart, since a guess could exchange their
/// roles. With that frozen it cannot, and every other restart tries.
bool should_guess_states(const Emission& emission, std::size_t restart) {
  if (!emission.treats_states_alike()) return false;
  const std::vector<const Parameter*> tables = emission.view_parameters();
  return !tables.front()->given || (tables.front()->frozen && restart % 2 == 1 &&
                                    !std::ranges::all_of(tables, &Parameter::given));
}

void for_each_guess(const Problem& problem, Guess& guess, const VisitWeighted& visit) {
  const Emission& emission = problem.model.emission();
  const std::size_t block_steps = std::max<std::size_t>(256, emission.preferred_block());
  Matrix table(emission.states().size(), block_steps);
  Blocks blocks;
  for (const Sequence& sequence : problem.data.sequences()) {
    blocks.open(problem.data.observations(), {&sequence, 1});
    for (std::size_t first = 0; first < sequence.length; first += block_steps) {
      const Tile weights = table.tile().slice(0, std::min(block_steps, sequence.length - first));
      guess.fill(sequence, first, weights);
      visit(blocks.at(first, weights.columns), weights);
    }
  }
}

/// Without `guesses_states`, only the emission's own hidden parts get starting values.
void seed_emission(Emission& emission, const Problem& problem, const Plan& plan, Random& random,
                   bool guesses_states) {
  std::optional<Guess> guess;
  const WeightedData data = [&](const VisitWeighted& visit) {
    for_each_guess(problem, guess ? *guess : guess.emplace(problem, plan, random), visit);
  };
  const std::vector<Parameter*> parameters = emission.parameters();
  std::vector<bool> was_frozen;
  for (Parameter* parameter : parameters) {
    was_frozen.push_back(std::exchange(parameter->frozen, parameter->given));
  }
  if (guesses_states) {
    std::vector<double> statistics(emission.statistics_size());
    data([&](const Block& block, ConstTile weights) {
      emission.accumulate(block, weights, statistics);
    });
    Update update{.least_count = unseen_count};  // the data may be a sample
    emission.update(statistics, update);
    emission.refresh();
  }
  emission.tell_parts_apart(data, random);
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    parameters[index]->frozen = was_frozen[index];
  }
}

}  // namespace

Model seed_model(const Problem& problem, std::size_t restart, Random& random) {
  Model model = problem.model;
  if (!model.needs_guesses()) return model;
  const Plan plan = choose_plan(problem, restart);
  model.transition().initialise(plan.stay, random);
  seed_emission(model.emission(), problem, plan, random,
                should_guess_states(model.emission(), restart));
  model.refresh();
  return model;
}

Model seed_from_labels(const Problem& problem, Random& random) {
  Model model = problem.model;
  seed_emission(model.emission(), problem, {.window = 0}, random, false);
  model.refresh();
  return model;
}

}  // namespace baum
