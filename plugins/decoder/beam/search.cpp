#include "search.hpp"

#include <bit>
#include <numeric>

#include "rows.hpp"

namespace baum::beam {
namespace {

constexpr std::size_t bins = 512;

/// For a score of 0 or less: 64 bins for each doubling of its distance from the best.
std::size_t bin_of(double score) {
  const auto bits = std::bit_cast<std::uint64_t>(1 - score) - std::bit_cast<std::uint64_t>(1.0);
  return std::min<std::size_t>(bits >> 46, bins - 1);
}

double greatest(std::span<const double> scores) {
  return std::reduce(scores.begin(), scores.end(), log_zero,
                     [](double a, double b) { return a > b ? a : b; });
}

}  // namespace

void Search::start(const Transition& transition) {
  reached_.clear();
  scores_.clear();
  double weight = 0;
  double log_weight = 0;
  for (State state = 0; const double own : transition.start_weights()) {
    if (own > 0) {
      if (own != weight) log_weight = std::log(weight = own);  // most starts are even
      reached_.push_back(state);
      scores_.push_back(log_weight);
    }
    ++state;
  }
  best_.assign(transition.inner_size(), log_zero);
  from_.assign(transition.inner_size(), Trail::none);
}

template <typename EdgesOf>
void Search::follow_edges(const EdgesOf& edges_of) {
  thread_local Scratch<State> scratch;
  State* const reached = scratch.room_for(best_.size() + 1);
  std::size_t count = 0;
  for (std::uint32_t place = 0; place < live_.size(); ++place) {
    const Live live = live_[place];
    const EdgeLists::List edges = edges_of(place);
    for (std::size_t edge = 0; edge < edges.size(); ++edge) {
      const State to = edges.states[edge];
      const double score = live.score + edges.log_weights[edge];
      const double best = best_[to];
      reached[count] = to;
      count += best == log_zero ? 1 : 0;
      // Which way is better cannot be predicted, so only a tie takes a branch.
      const std::array ways = {from_[to], static_cast<double>(place)};
      from_[to] = ways[score > best ? 1 : 0];
      best_[to] = std::max(best, score);
      if (score == best && live.state < live_[static_cast<std::size_t>(ways[0])].state)
        from_[to] = place;
    }
  }
  reached_.assign(reached, reached + count);
}

template <typename EdgesOf>
void Search::follow_rows(const EdgesOf& edges_of) {
  for (std::uint32_t place = 0; place < live_.size(); ++place)
    follow_row(live_[place].score, edges_of(place).log_weights, place, best_, from_.data());
  reached_.resize(best_.size());
  std::ranges::iota(reached_, 0);
}

void Search::expand(const Model& model, const EdgeLists* fixed, std::size_t step) {
  if (fixed == nullptr) {
    own_edges_.clear();
    for (const Live& live : live_)
      own_edges_.add_leaving(model.transition(), live.state, lanes_.covariates(step));
  }
  const auto edges_of = [&](std::size_t place) {
    return fixed != nullptr ? (*fixed)[live_[place].state] : own_edges_[place];
  };
  std::size_t full = 0;
  while (full < live_.size() && edges_of(full).size() == best_.size()) ++full;
  full == live_.size() && std::ranges::is_sorted(live_, {}, &Live::state) ? follow_rows(edges_of)
                                                                          : follow_edges(edges_of);
  scores_.resize(reached_.size());
  for (std::size_t index = 0; index < reached_.size(); ++index)
    scores_[index] = std::exchange(best_[reached_[index]], log_zero);
}

double Search::absorb(std::size_t step) {
  top_ = log_zero;
  if (reached_.empty()) return 0;
  evidence_.resize(reached_.size());
  lanes_.log_evidence(step, reached_, evidence_);
  sums_.resize(scores_.size());
  const auto add = [&] {
    std::ranges::transform(scores_, evidence_, sums_.begin(), std::plus());
    top_ = greatest(sums_);
  };
  add();
  double aside = 0;
  if (std::abs(top_) > outlying_log) {
    aside = set_aside_outlier(as_tile(std::span(scores_), scores_.size()),
                              as_tile(std::span(evidence_), evidence_.size()));
    add();
  }
  scores_.swap(sums_);
  return aside;
}

// Selection by comparisons mispredicts every other branch, so a histogram first finds the few
// scores that lie near the cut.
Search::Cut Search::find_cut(const Limits& limits) {
  const double least = std::max(-limits.margin, std::numeric_limits<double>::lowest());
  std::size_t within = 0;
  for (const double score : scores_) within += score >= least ? 1 : 0;
  if (within <= limits.width) return {least, within};

  std::array<std::uint32_t, bins> counts{};
  for (const double score : scores_) ++counts[bin_of(score)];
  std::size_t bin = 0;
  std::size_t room = limits.width;
  while (counts[bin] < room) room -= counts[bin++];
  ranked_.clear();
  std::ranges::copy_if(scores_, std::back_inserter(ranked_),
                       [=](double score) { return bin_of(score) == bin; });
  const std::span<double> kept = std::span(ranked_).first(room);
  std::nth_element(kept.data(), &kept.back(), ranked_.data() + ranked_.size(), std::greater());
  return {kept.back(), static_cast<std::size_t>(std::ranges::count(kept, kept.back()))};
}

bool Search::prune(const Limits& limits) {
  Cut cut = find_cut(limits);
  live_.resize(scores_.size());
  std::size_t kept = 0;
  std::size_t possible = 0;
  for (std::size_t index = 0; index < scores_.size(); ++index) {
    const double score = scores_[index];
    live_[kept] = {reached_[index], score};
    kept += score > cut.least ? 1 : 0;
    possible += score > log_zero ? 1 : 0;
    if (score == cut.least && cut.ties > 0) ++kept, --cut.ties;
  }
  live_.resize(kept);
  trail_.begin_step();
  for (const Live& live : live_)
    trail_.add(live.state, static_cast<std::uint32_t>(from_[live.state]));
  return kept < possible;
}

Search::Result Search::run(const Problem& problem, std::size_t sequence, const Limits& limits) {
  const Transition& transition = problem.model.transition();
  const EdgeLists* const fixed =
      problem.data.covariates().empty() ? &problem.model.leaving() : nullptr;
  const Batch batch{{Window::whole(problem.data, sequence)}};
  lanes_.load(problem, batch);
  trail_.clear();

  Result result;
  double total = 0;
  for (std::size_t& step = result.last_step; step < lanes_.steps(); ++step) {
    step == 0 ? start(transition) : expand(problem.model, fixed, step);
    total += absorb(step);
    if (step + 1 == lanes_.steps() && transition.can_end() && top_ > log_zero) {
      const std::vector<double> end = transition.end_weights();
      for (std::size_t index = 0; index < scores_.size(); ++index)
        scores_[index] += std::log(end[reached_[index]]);
      top_ = greatest(scores_);
      if (top_ == log_zero) return {{}, result.has_dropped, lanes_.steps()};
    }
    const double best = top_;
    if (best == log_zero) return result;
    total += best;
    for (double& score : scores_) score -= best;
    result.has_dropped |= prune(limits);
  }
  const auto last = std::ranges::min_element(
      live_, {}, [](const Live& live) { return std::pair(-live.score, live.state); });
  std::vector<State> states = trail_.path_to(static_cast<std::uint32_t>(last - live_.begin()));
  if (const std::span<const State> outer = transition.outer_states(); !outer.empty())
    std::ranges::transform(states, states.begin(), [&](State inner) { return outer[inner]; });
  result.path = {states, total};
  return result;
}

}  // namespace baum::beam
