#include "baum/algorithm/trainer.hpp"

#include <array>
#include <numeric>

#include "baum/base/log.hpp"

namespace baum {
namespace {

constexpr int most_passes = 500;

/// Gelman and Rubin's statistic, above which chains are taken to disagree.
constexpr double doubtful_r_hat = 1.1;

void require_transitions(const Model& model, const Training& training) {
  const Dataset& data = training.data;
  std::array counts = {static_cast<double>(data.size()), static_cast<double>(data.steps())};
  training.executor.sum_over_processes(counts);
  const auto learns_moves = [](const Parameter* parameter) {
    return parameter->name != "start" && parameter->name != "end" && !parameter->frozen;
  };
  if (counts[1] > counts[0] || model.states().size() == 1 ||
      std::ranges::none_of(model.transition().view_parameters(), learns_moves)) {
    return;
  }
  throw InputError(
      training.overview().position(0).at(0),
      "every sequence is one step long, so there are no transitions to learn from. To "
      "read a text file's lines as one sequence, set data.join_lines=true; in a table, "
      "check data.sequence; to split words into letters, set data.split=characters");
}

/// Each further stage is recorded as one more restart.
void train_while_growing(const Trainer& trainer, Training training, Outcome& outcome) {
  training.goes_on = true;
  std::size_t longest = 0;
  for (const Sequence& sequence : training.data.sequences())
    longest = std::max(longest, sequence.length);
  for (const std::string& bytes : training.executor.exchange(to_bytes(longest)))
    longest = std::max(longest, from_bytes<std::size_t>(bytes));
  while (outcome.model.transition().grow(longest)) {
    outcome.model.refresh();
    const std::vector<Restart> earlier = std::move(outcome.restarts);
    outcome = trainer.train(std::move(outcome.model), training);
    outcome.follow(earlier);
  }
}

void reorder(Draws& draws, const std::vector<std::size_t>& cells) {
  std::vector<double> before;
  for (std::size_t draw = 0; draw < draws.values.rows(); ++draw) {
    const std::span<double> row = draws.values.row(draw);
    before.assign(row.begin(), row.end());
    std::ranges::transform(cells, row.begin(), [&](std::size_t cell) { return before[cell]; });
  }
}

/// Names the states that had the numbers `former` before they were put in `order`.
template <typename Range>
std::string name_states(const States& states, const std::vector<std::size_t>& order,
                        const Range& former) {
  const std::set<State> wanted(former.begin(), former.end());
  Names names;
  for (std::size_t state = 0; state < order.size(); ++state) {
    if (wanted.contains(static_cast<State>(order[state]))) names.push_back(states[state]);
  }
  return cat(names.size() == 1 ? "state " : "states ", list_of(names));
}

void give_notices(const Outcome& outcome, const std::vector<std::size_t>& order) {
  const States& states = outcome.model.states();
  const Update& update = outcome.last_update;
  if (!update.empty.empty()) {
    log_notice(cat("no data falls to ", name_states(states, order, update.empty),
                   ", whose emission keeps its earlier values"));
  }
  if (!update.floored.empty()) {
    log_notice(cat("the data of ", name_states(states, order, update.floored),
                   " has no spread, so a parameter is held at a floor"));
  }
  const auto collapsed = std::ranges::count_if(outcome.restarts, [&](const Restart& restart) {
    return restart.floors > outcome.chosen().floors;
  });
  if (2 * collapsed > std::ssize(outcome.restarts)) {
    log_notice(
        cat(collapsed, " of ", outcome.restarts.size(),
            " restarts collapsed a state onto one repeated value and were passed over; fewer "
            "states may suit this data, or give the means if such a state is real"));
  }
  if (outcome.chosen().stop_reason == "objective_fell") {
    log_notice("training stopped because its objective fell, which an exact update never allows");
  }
  if (const double worst = outcome.draws ? worst_r_hat(*outcome.draws) : 1;
      worst > doubtful_r_hat) {
    log_notice(cat("the draws have not settled (r_hat is up to ", decimals(worst, 2),
                   "), so their intervals are unsure; raise trainer.max_iterations, or try fewer "
                   "states"));
  }
}

}  // namespace

void Outcome::follow(const std::vector<Restart>& earlier) {
  for (Restart& restart : restarts) restart.goes_on = true;
  best += earlier.size();
  restarts.insert(restarts.begin(), earlier.begin(), earlier.end());
}

Trainer::~Trainer() = default;

Outcome fit(const Trainer& trainer, Model model, const Training& training) {
  if (trainer.learns()) {
    if (training.memory.is_null()) require_transitions(model, training);
    model.adapt(training.overview());
  }
  model.require_complete();
  Outcome outcome = trainer.train(std::move(model), training);
  if (trainer.learns()) train_while_growing(trainer, training, outcome);
  std::vector<std::size_t> order(outcome.model.states().size());
  std::ranges::iota(order, 0);
  if (training.data.labels().empty()) order = outcome.model.sort_states();
  if (outcome.draws && !std::ranges::is_sorted(order))
    reorder(*outcome.draws, outcome.model.reordered_cells(order));
  trainer.conclude(outcome, training);
  give_notices(outcome, order);
  return outcome;
}

Statistics expect_everywhere(const Model& model, const Dataset& data, const Training& training) {
  Statistics statistics;
  together(training.executor, [&] {
    statistics = data.size() == 0 ? Statistics(model)
                                  : training.inference.expect({model, data, training.executor});
  });
  training.executor.sum_over_processes(statistics.flat());
  return statistics;
}

double score_everywhere(const Model& model, const Dataset& data, const Training& training) {
  double own = 0;
  together(training.executor, [&] {
    if (data.size() > 0) own = sum(training.inference.score({model, data, training.executor}));
  });
  return total_of(training.executor, own);
}

Update update_fully(Model& model, double default_pseudocount,
                    const std::function<Statistics(const Model&)>& gather) {
  const auto within = [](double share) {
    return [share](double a, double b) {
      return std::abs(a - b) <= share * std::abs(a) + negligible_weight;
    };
  };
  std::vector<double> before;
  for (int pass = 1;; ++pass) {
    Update update{default_pseudocount};
    Statistics statistics = gather(model);
    model.update(statistics, update);
    bool goes_on = update.unfinished;
    if (update.is_gradual) {
      std::vector<double> after = model.values();
      goes_on |= !std::ranges::equal(before, after, within(1e-10));
      if (pass == most_passes && !std::ranges::equal(before, after, within(1e-3)))
        log_notice(cat("some parameters were still changing after ", most_passes,
                       " passes over the labelled data"));
      before = std::move(after);
    }
    if (!goes_on || pass == most_passes) return update;
  }
}

}  // namespace baum
