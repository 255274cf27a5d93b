#include "ranking.hpp"

#include <cmath>

namespace baum::viterbi {

Ranking::Ranking(const Problem& problem, const StepValues& scores)
    : problem_(problem), values_(scores), predecessors_(problem.model) {}

EdgeLists::List Ranking::edges_into(State state, std::size_t step) {
  return predecessors_.of(state, [&] { return covariates_.at(step, 1); });
}

void Ranking::trim() {
  waiting_.resize(wanted_);
  bound_ = waiting_.back().loss;
}

// Trimming only when twice enough are waiting keeps its cost constant for each offer.
void Ranking::offer(const Detour& detour) {
  waiting_.push_back(detour);
  if (detour.parent > 0) std::ranges::push_heap(waiting_, std::greater(), &Detour::loss);
  if (waiting_.size() < 2 * wanted_) return;
  std::ranges::nth_element(waiting_, waiting_.begin() + static_cast<std::ptrdiff_t>(wanted_ - 1),
                           {}, &Detour::loss);
  trim();
  if (detour.parent > 0) std::ranges::make_heap(waiting_, std::greater(), &Detour::loss);
}

inline State Ranking::step_back(const EdgeLists::List& edges, std::size_t step, std::size_t rank,
                                double loss) {
  const double* const scores = &scores_(step, 0);
  double best = log_zero;
  double second = log_zero;
  std::size_t chosen = 0;
  for (std::size_t edge = 0; edge < edges.size(); ++edge) {
    const double score = scores[edges.states[edge]] + edges.log_weights[edge];
    chosen = score > best ? edge : chosen;
    second = std::max(second, std::min(best, score));
    best = std::max(best, score);
  }
  if (loss + (best - second) < bound_) {
    for (std::size_t edge = 0; edge < edges.size(); ++edge) {
      const double lost = loss + (best - (scores[edges.states[edge]] + edges.log_weights[edge]));
      if (lost < bound_ && edge != chosen) offer({lost, rank, step, edges.states[edge]});
    }
  }
  return edges.states[chosen];
}

Symbols Ranking::follow_best() {
  best_.resize(scores_.rows);
  EdgeLists::List edges = predecessors_.of_end();
  State listed = -1;
  for (std::size_t step = scores_.rows; step-- > 0; values_.touched(1)) {
    const State state = step_back(edges, step, 0, 0);
    best_[step] = state;
    // Paths mostly stay, and behind this branch the next step need not wait to see that they do.
    if (step == 0 || state == listed) continue;
    edges = edges_into(state, step);
    if (problem_.data.covariates().empty()) listed = state;
  }
  const std::span<const State> outer = problem_.model.transition().outer_states();
  Symbols path(best_.size(), problem_.model.states().size());
  if (outer.empty()) path.write(0, best_);
  for (std::size_t step = 0; step < best_.size() && !outer.empty(); ++step)
    path.set(step, outer[best_[step]]);
  return path;
}

std::size_t Ranking::follow(const Detour& detour, std::size_t rank, Symbols& path) {
  stretch_.clear();
  std::size_t first = detour.step + 1;
  for (State state = detour.state; state != best_[first - 1];) {
    stretch_.push_back(problem_.model.transition().outer(state));
    if (--first == 0) break;
    state = step_back(edges_into(state, first), first - 1, rank, detour.loss);
  }
  std::ranges::reverse(stretch_);
  path.write(first, stretch_);
  return first;
}

Paths Ranking::best_paths(std::size_t sequence, double best_log_probability, std::size_t count) {
  scores_ = values_.of(sequence);
  covariates_.open(problem_.data.covariates(), {&problem_.data[sequence], 1});
  waiting_.clear();
  wanted_ = count - 1;
  bound_ = wanted_ > 0 ? HUGE_VAL : 0;
  Paths paths;
  paths.reserve(std::min<std::size_t>(count, 64));
  paths.push_back({follow_best(), best_log_probability});

  // Where a path has joined the best one, its further detours are the best one's own.
  std::ranges::sort(waiting_, {}, &Detour::loss);  // which makes it a heap too
  if (waiting_.size() >= wanted_ && wanted_ > 0) trim();
  const std::vector<Detour> from_best = waiting_;
  std::vector<std::size_t> parted = {scores_.rows};  // the step before which each path is the best
  while (paths.size() < count && !waiting_.empty()) {
    std::ranges::pop_heap(waiting_, std::greater(), &Detour::loss);
    const Detour detour = waiting_.back();
    waiting_.pop_back();
    if (--wanted_ == 0) bound_ = 0;

    Symbols path = paths[detour.parent].states;
    if (const std::size_t first = parted[detour.parent]; first <= detour.step)
      path.write(first, paths[0].states.unpacked(first, detour.step + 1 - first));
    parted.push_back(follow(detour, paths.size(), path));
    for (const Detour& further : from_best) {
      if (!(detour.loss + further.loss < bound_)) break;
      if (further.step + 1 < parted.back())
        offer({detour.loss + further.loss, paths.size(), further.step, further.state});
    }
    paths.push_back({std::move(path), best_log_probability - detour.loss});
  }
  return paths;
}

}  // namespace baum::viterbi
