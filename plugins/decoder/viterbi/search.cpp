#include "search.hpp"

#include <cmath>
#include <cstring>

#include "step.hpp"

namespace baum::viterbi {

void Search::run(const Problem& problem, const Batch& batch, std::span<Finding> findings,
                 const EdgeTable* edges, const Task& task) {
  edges_ = edges;
  task_ = task;
  const std::size_t states = problem.model.transition().inner_size();
  load(problem, batch, findings, states, task.scores != nullptr ? 0 : states);
  scores_.shape(states, lanes_, kept_chunks_);
  start_front(front_, [](double weight) { return std::log(weight); });
  for (double& weight : end_) weight = weight == 1 ? 0 : std::log(weight);
  go_forward();
  if (task.scores != nullptr) return;
  now_.fill(0);
  go_back();
}

void Search::advance(Run run) {
  if (scores_.starts_chunk(run.first)) lanes_.log_evidence(run.first, scores_.chunk(run.first));
  edges_ == nullptr ? advance_by_operators(run)
                    : advance_by_edges(*edges_, front_, scores_.step(run.first),
                                       run.end - run.first, divisors_.logs.data());
  if (task_.scores == nullptr) return;
  if (const auto first = completed_chunk(run))
    hand_over(*first, scores_.chunk(*first), *task_.scores);
}

void Search::advance_by_operators(Run run) {
  Tile scores = scores_.step(run.first);
  ConstTile absorbed = scores;
  for (std::size_t step = run.first; step < run.end;
       ++step, absorbed.data = scores.data += scores.columns) {
    absorb(front_, scores, divisors_.logs.data());
    if (step + 1 < lanes_.steps())
      transition_->max_forward(absorbed, lanes_.covariates(step + 1), front_);
  }
}

void Search::read_front(std::size_t lane, std::span<double> out) const {
  for (std::size_t state = 0; state < states_; ++state) out[state] = front_(state, lane);
}

double Search::finish_lane(std::size_t lane) {
  const bool ends = lanes_.window(lane).reaches_end;
  const ConstTile last = scores_.step(lanes_.length(lane) - 1);
  double best = log_zero;
  State best_state = 0;
  for (std::size_t state = 0; state < states_; ++state) {
    const double score = last(state, lane) + (ends ? end_[state] : 0);
    best_state = score > best ? static_cast<State>(state) : best_state;
    best = std::max(best, score);
  }
  lasts_[lane] = best_state;
  return best;
}

void Search::retreat(Run run, LaneRange joining) {
  const std::span<State> now = std::span(now_).first(lanes_.width());
  ConstTile scores = scores_.step(run.end - 1);
  for (std::size_t step = run.end; step-- > run.first; scores.data -= scores.columns) {
    if (edges_ != nullptr) {
      trace_by_edges(*edges_, scores, now.first(lanes_.used()));
    } else if (step + 1 < lanes_.steps()) {
      transition_->best_predecessors(scores, lanes_.covariates(step + 1), now);
    }
    for (; joining.first < joining.end; ++joining.first) now[joining.first] = lasts_[joining.first];
    State* const kept = &trail_[step % trail_steps * now.size()];
    // Copies of a fixed size need no call.
    if (now.size() == 1) *kept = now[0];
    for (std::size_t lane = 0; lane + widest_vector <= now.size(); lane += widest_vector)
      std::memcpy(kept + lane, &now[lane], widest_vector * sizeof(State));
    if (step % trail_steps == 0 || step == back_to_) write_trail(step);
  }
}

void Search::read_posterior(std::size_t /*step*/, std::size_t lane, std::span<double> out) const {
  std::ranges::fill(out, 0);
  out[now_[lane]] = 1;
}

void Search::write_trail(std::size_t first) {
  const std::size_t width = lanes_.width();
  const std::size_t end = std::min(first - first % trail_steps + trail_steps, lanes_.steps());
  const TileOf<State> by_step{&trail_[first % trail_steps * width], end - first, width, width};
  const TileOf<State> by_lane{width == 1 ? by_step.data : by_lane_.data(), width, end - first,
                              end - first};
  if (width > 1) transpose(by_step, by_lane);
  const std::span<const State> outer = transition_->outer_states();
  for (std::size_t lane = 0; lane < lanes_.used(); ++lane) {
    const Window& window = lanes_.window(lane);
    const std::size_t from = std::max(first, window.core_first);
    if (from >= std::min(end, window.core_end)) continue;
    const std::span<State> states =
        by_lane.row(lane).subspan(from - first, std::min(end, window.core_end) - from);
    if (!outer.empty())
      std::ranges::transform(states, states.begin(), [&](State inner) { return outer[inner]; });
    task_.results[window.sequence][0].states.write(window.offset + from, states);
  }
}

std::vector<double> Searches::run(const Problem& problem, const Search::Task& task) const {
  // For so few lanes and edges, going edge by edge is quicker than a call per step.
  constexpr std::size_t few_lanes = 4;
  constexpr std::size_t few_edges = 36;
  const Model& model = problem.model;
  const std::size_t states = model.transition().inner_size();
  const bool is_sparse = states >= 16 && model.has_few_edges(states * states / 8);
  const auto search = [&](const Batch& batch, std::span<Finding> findings, Statistics* /*none*/) {
    const bool by_edges =
        is_sparse || (batch.windows.size() <= few_lanes && model.has_few_edges(few_edges));
    pool_.lend([&](Search& own) {
      own.run(problem, batch, findings, by_edges ? &model.edges() : nullptr, task);
    });
  };
  const Reach reach = task.scores != nullptr ? Reach::forward : Reach::back;
  std::vector<double> best = cutter_.solve(problem, reach, search).log_weights;
  require_possible(problem, best);
  return best;
}

}  // namespace baum::viterbi
