// The likeliest path, with a sequence in each vector lane. Ties go to the lowest state.

#include <array>
#include <cmath>

#include "baum/algorithm/lanes.hpp"
#include "baum/base/pool.hpp"
#include "baum/runtime/plugin.hpp"
#include "step.hpp"

namespace baum {
namespace {

class Search {
 public:
  void run(const Problem& problem, const Batch& batch, std::vector<Paths>& results) {
    const Transition& transition = problem.model.transition();
    lanes_.load(problem, batch);
    evidence_.shape(transition.inner_size(), lanes_, StepTable::Keep::last_chunk);
    scores_.shape(transition.inner_size(), lanes_, StepTable::Keep::all);
    for (const std::size_t sequence : batch.sequences) {
      results[sequence].push_back({std::vector<State>(problem.data[sequence].length)});
    }
    go_forward(problem, results);
    trace_back(transition, results);
  }

 private:
  void go_forward(const Problem& problem, std::vector<Paths>& results) {
    const Transition& transition = problem.model.transition();
    const std::vector<double> start = transition.start_weights();
    for (std::size_t state = 0; state < start.size(); ++state) {
      std::ranges::fill(scores_.step(0).row(state), std::log(start[state]));
    }
    log_end_ = transition.end_weights();
    for (double& weight : log_end_) weight = std::log(weight);

    std::array<double, most_lanes> totals{};
    for (std::size_t step = 0, live = lanes_.used(); live > 0; ++step) {
      if (evidence_.starts_chunk(step)) lanes_.log_evidence(step, evidence_.chunk(step));
      if (step > 0) {
        transition.max_forward(scores_.step(step - 1), lanes_.covariates(step), scores_.step(step));
      }
      viterbi::absorb(scores_.step(step), evidence_.step(step), totals.data());
      for (; live > 0 && lanes_.length(live - 1) == step + 1; --live) {
        finish_lane(problem, live - 1, totals[live - 1], results[lanes_.sequence(live - 1)][0]);
      }
    }
  }

  void finish_lane(const Problem& problem, std::size_t lane, double total, Path& path) {
    const ConstTile last = scores_.step(lanes_.length(lane) - 1);
    double best = log_zero;
    for (std::size_t state = 0; state < last.rows; ++state) {
      if (const double score = last(state, lane) + log_end_[state]; score > best) {
        best = score;
        path.states.back() = static_cast<State>(state);
      }
    }
    if (best == log_zero) {
      throw ImpossibleSequence(problem.data, lanes_.sequence(lane), first_impossible_step(lane));
    }
    path.log_probability = total + best;
  }

  std::size_t first_impossible_step(std::size_t lane) {
    for (std::size_t step = 0; step < lanes_.length(lane); ++step) {
      const ConstTile scores = scores_.step(step);
      std::size_t state = 0;
      while (state < scores.rows && scores(state, lane) == log_zero) ++state;
      if (state == scores.rows) return step;
    }
    return lanes_.length(lane);
  }

  void trace_back(const Transition& transition, std::vector<Paths>& results) {
    std::array<State, most_lanes> states{};
    std::array<State*, most_lanes> paths{};
    const std::span<const State> outer = transition.outer_states();
    std::size_t begun = 0;
    for (std::size_t step = lanes_.steps(); step-- > 0;) {
      if (begun > 0) {
        transition.best_predecessors(scores_.step(step), lanes_.covariates(step + 1),
                                     std::span(states).first(lanes_.width()));
      }
      for (; begun < lanes_.used() && lanes_.length(begun) == step + 1; ++begun) {
        paths[begun] = results[lanes_.sequence(begun)][0].states.data();
        states[begun] = paths[begun][step];
      }
      for (std::size_t lane = 0; lane < begun; ++lane) {
        paths[lane][step] = outer.empty() ? states[lane] : outer[states[lane]];
      }
    }
  }

  Lanes lanes_;
  StepTable evidence_;
  StepTable scores_;
  std::vector<double> log_end_;
};

class Viterbi final : public Decoder {
 public:
  static Declaration declaration() {
    return {.name = "viterbi", .summary = "The likeliest path as a whole.", .example = "viterbi"};
  }

  Claim claim() const override { return Claim::likeliest_paths; }

  std::vector<Paths> decode(const Problem& problem, const Inference& /*inference*/) const override {
    std::vector<Paths> results(problem.data.size());
    const std::vector<Batch> batches = plan_batches(problem, 1);
    problem.executor.for_each(batches.size(), [&](std::size_t index) {
      searches_.lend([&](Search& search) { search.run(problem, batches[index], results); });
    });
    return results;
  }

 private:
  Pool<Search> searches_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Viterbi)
