#include "search.hpp"

#include <cmath>

#include "step.hpp"

namespace baum::viterbi {

void Search::run(const Problem& problem, const Batch& batch, const Cut* cut,
                 std::span<Found> results) {
  const Transition& transition = problem.model.transition();
  lanes_.load(problem, batch, cut);
  evidence_.shape(transition.inner_size(), lanes_, StepTable::Keep::last_chunk);
  scores_.shape(transition.inner_size(), lanes_, StepTable::Keep::all);
  for (std::size_t lane = 0; lane < lanes_.used(); ++lane) {
    found_[lane] = &results[lanes_.sequence(lane)];
    *found_[lane] = {std::vector<State>(lanes_.length(lane) - lanes_.window(lane).core_first)};
  }
  go_forward(transition);
  trace_back(transition);
}

void Search::go_forward(const Transition& transition) {
  const std::vector<double> start = transition.start_weights();
  const std::vector<double> end = transition.end_weights();
  for (std::size_t state = 0; state < start.size(); ++state) {
    const double log_start = std::log(start[state]);
    for (std::size_t lane = 0; lane < lanes_.width(); ++lane) {
      scores_.step(0)(state, lane) = lanes_.window(lane).is_first ? log_start : 0;
    }
  }
  totals_.fill(0);
  const std::vector<SeamMark> marks = seam_marks(lanes_.windows());
  auto mark = marks.begin();
  for (std::size_t step = 0, live = lanes_.used(); live > 0; ++step) {
    if (evidence_.starts_chunk(step)) lanes_.log_evidence(step, evidence_.chunk(step));
    if (step > 0)
      transition.max_forward(scores_.step(step - 1), lanes_.covariates(step), scores_.step(step));
    for (; mark != marks.end() && mark->step == step; ++mark) {
      Found& found = *found_[mark->lane];
      std::vector<double>& scores = mark->is_end ? found.scores_at_end : found.scores_at_first;
      scores.resize(start.size());
      copy_lane(scores_.step(step), mark->lane, scores);
      found.log_gain +=
          (mark->is_end ? 1 : -1) * (totals_[mark->lane] + *std::ranges::max_element(scores));
    }
    absorb(scores_.step(step), evidence_.step(step), totals_.data());
    while (live > 0 && lanes_.length(live - 1) == step + 1) finish_lane(--live, end);
  }
}

void Search::finish_lane(std::size_t lane, std::span<const double> end) {
  Found& found = *found_[lane];
  const bool is_last = lanes_.window(lane).is_last;
  const ConstTile last = scores_.step(lanes_.length(lane) - 1);
  double best = log_zero;
  for (std::size_t state = 0; state < last.rows; ++state) {
    const double score =
        last(state, lane) + (is_last && end[state] != 1 ? std::log(end[state]) : 0);
    if (score > best) {
      best = score;
      found.states.back() = static_cast<State>(state);
    }
  }
  if (best == log_zero) found.impossible_step = first_impossible_step(lane);
  if (is_last) found.log_gain += totals_[lane] + best;
}

std::size_t Search::first_impossible_step(std::size_t lane) {
  for (std::size_t step = 0; step < lanes_.length(lane); ++step) {
    const ConstTile scores = scores_.step(step);
    std::size_t state = 0;
    while (state < scores.rows && scores(state, lane) == log_zero) ++state;
    if (state == scores.rows) return step;
  }
  return lanes_.length(lane);
}

void Search::trace_back(const Transition& transition) {
  std::array<State, most_lanes> states{};
  std::array<State*, most_lanes> paths{};
  std::array<std::size_t, most_lanes> firsts{};
  std::size_t begun = 0;
  for (std::size_t step = lanes_.steps(); step-- > lanes_.first_counted_step();) {
    if (begun > 0) {
      transition.best_predecessors(scores_.step(step), lanes_.covariates(step + 1),
                                   std::span(states).first(lanes_.width()));
    }
    for (; begun < lanes_.used() && lanes_.length(begun) == step + 1; ++begun) {
      paths[begun] = found_[begun]->states.data();
      firsts[begun] = lanes_.window(begun).core_first;
      states[begun] = found_[begun]->states.back();
    }
    for (std::size_t lane = 0; lane < begun; ++lane) {
      if (step >= firsts[lane]) paths[lane][step - firsts[lane]] = states[lane];
    }
  }
}

}  // namespace baum::viterbi
