#include "baum/model/move_table.hpp"

namespace baum {

MoveTable::MoveTable(Transition& owner, const Options& options, const Setting& typed_end)
    : table_("probabilities", owner.can_end() ? Domain::probability : Domain::distribution,
             Shape::state_by_state, options["probabilities"], owner.states()),
      pseudocount_(options) {
  for (std::size_t from = 0; from <= owner.states().size(); ++from)
    firsts_.push_back(from * owner.states().size());
  for (std::size_t from = 0; from < states(); ++from) stays_.emplace_back(from);
  if (!owner.can_end() || !table_.given) return;
  end_with_the_remainder(owner, typed_end);
  for (std::size_t from = 0; from < states(); ++from)
    normalise(owner, from, {&typed_row(options["probabilities"], owner.states(), from)}, typed_end);
}

MoveTable::MoveTable(Transition& owner, const Options& options, const Setting& typed_end,
                     std::vector<std::size_t> firsts, std::span<const State> targets,
                     std::span<const Setting* const> typed)
    : table_("probabilities", Domain::probability, Shape::over_states, {}, owner.states()),
      pseudocount_(options),
      firsts_(std::move(firsts)),
      stays_(states()) {
  for (std::size_t from = 0; from < states(); ++from) {
    for (std::size_t cell = firsts_[from]; cell < firsts_[from + 1]; ++cell) {
      if (targets[cell] == static_cast<State>(from)) stays_[from] = cell - firsts_[from];
    }
  }
  if (typed.empty()) return;
  table_.values = Matrix(1, typed.size());
  table_.given = true;
  for (std::size_t cell = 0; cell < typed.size(); ++cell) {
    table_.values(0, cell) = checked_value(table_, typed[cell]->as_number(), *typed[cell]);
    table_.forbidden.push_back(table_.values(0, cell) == 0);
  }
  if (owner.can_end()) end_with_the_remainder(owner, typed_end);
  for (std::size_t from = 0; from < states(); ++from) {
    const auto own = typed.subspan(firsts_[from], row(from).size());
    if (!own.empty()) normalise(owner, from, {own.begin(), own.end()}, typed_end);
  }
}

// `end: true` with given moves: what each state's moves leave over is its end.
void MoveTable::end_with_the_remainder(Transition& owner, const Setting& typed_end) {
  if (owner.end().given) return;
  std::vector<double> rests;
  for (std::size_t from = 0; from < states(); ++from)
    rests.push_back(sum(row(from)) < 1 - 1e-12 ? 1 - sum(row(from)) : 0);
  if (sum(rests) == 0)
    typed_end.refuse("with `end: true`, some row must sum to less than 1: the rest is its end");
  owner.end() = Parameter("end", Domain::probability, Shape::over_states, Setting::list(rests),
                          owner.states());
}

void MoveTable::normalise(Transition& owner, std::size_t from, std::vector<const Setting*> typed,
                          const Setting& typed_end) {
  if (!typed_end.items().empty()) typed.push_back(&typed_row(typed_end, owner.states(), from));
  double no_end = 0;
  double& end = owner.can_end() ? owner.end().values(0, from) : no_end;
  const double factor =
      normaliser(sum(row(from)) + end, typed,
                 cat("the row of probabilities for state ", quote(owner.states()[from]),
                     owner.can_end() ? ", with its end," : ""));
  for (double& probability : row(from)) probability *= factor;
  end *= factor;
}

std::size_t MoveTable::allowed_moves(std::size_t from) const {
  return table_.allowed_cells(firsts_[from], firsts_[from + 1] - firsts_[from]);
}

void MoveTable::guess(Transition& owner,
                      const std::function<double(std::size_t, std::size_t)>& weight) {
  if (table_.given) return;
  const std::size_t rows = table_.shape == Shape::over_states ? 1 : states();
  table_.values = Matrix(rows, firsts_.back() / rows);
  for (std::size_t from = 0; from < states(); ++from) {
    for (std::size_t cell = firsts_[from]; cell < firsts_[from + 1]; ++cell)
      table_.values.flat()[cell] = table_.allows(0, cell) ? weight(from, cell) : 0;
    if (row(from).empty() && owner.can_end()) owner.end().values(0, from) = 1;
    const double factor = owner.moving_mass(from) / sum(row(from));
    for (double& probability : row(from)) probability *= factor;
  }
}

void MoveTable::guess(Transition& owner, double stay, Random& random) {
  guess(owner, [&](std::size_t from, std::size_t cell) {
    const auto others = static_cast<double>(std::max<std::size_t>(row(from).size() - 1, 1));
    return stays_[from] == cell - firsts_[from] ? stay * others
                                                : (1 - stay) * (0.5 + random.uniform());
  });
}

void MoveTable::update(Transition& owner, const TransitionCounts& counts, Update& update) {
  pseudocount_.estimate(owner.start(), 0, counts.start, update);
  for (std::size_t from = 0; from < states() && !table_.frozen; ++from) {
    const std::span<const double> uses = counts.moves.subspan(firsts_[from], row(from).size());
    Pseudocount::Row own{.first = firsts_[from], .stay = stays_[from]};
    if (owner.can_end() && allowed_moves(from) > 0) {
      own.mass = owner.estimate_end(from, {sum(uses), counts.end[from]},
                                    {pseudocount_.total(table_, own, uses.size(), update),
                                     pseudocount_.in(update, allowed_moves(from))},
                                    update);
    }
    pseudocount_.estimate(table_, own, uses, update);
  }
}

std::size_t MoveTable::free_parameters(const Transition& owner) const {
  std::size_t total = owner.start().free_count();
  // Frozen rows fix the end as well.
  for (std::size_t from = 0; from < states() && !table_.frozen; ++from)
    total += std::max<std::size_t>(allowed_moves(from) + (owner.learns_end(from) ? 1 : 0), 1) - 1;
  return total;
}

double MoveTable::log_prior(const Transition& owner) const {
  const double pseudocount = pseudocount_.under_em();
  double total = owner.start().log_prior(pseudocount) + owner.end().log_prior(pseudocount) +
                 table_.log_prior(pseudocount);
  for (std::size_t from = 0; from < states() && !table_.frozen; ++from) {
    if (const std::optional<std::size_t> stay = stays_[from])
      total += pseudocount_.log_prior_of_stay(table_.values.flat()[firsts_[from] + *stay]);
  }
  return total;
}

}  // namespace baum
