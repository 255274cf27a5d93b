#include "baum/algorithm/path_sampling.hpp"

#include <numeric>

#include "baum/algorithm/way_back.hpp"

namespace baum {
namespace {

constexpr std::size_t trail_steps = 1024;

/// Draws paths of one sequence after another.
class Walker {
 public:
  Walker(const Problem& problem, const StepValues& values)
      : problem_(problem),
        values_(values),
        predecessors_(problem.model),
        totals_(problem.model.transition().inner_size()) {}

  void turn_to(std::size_t sequence) {
    if (std::exchange(sequence_, sequence) == sequence) return;
    covariates_.open(problem_.data.covariates(), {&problem_.data[sequence], 1});
    logs_ = {};
  }

  Symbols draw(Uniforms uniforms) {
    const ConstTile filtered = values_.of(sequence_);
    const std::span<const State> outer = problem_.model.transition().outer_states();
    Symbols path(filtered.rows, problem_.model.states().size());
    State state = pick_last(filtered, uniforms.next());
    EdgeLists::List edges{};
    double stay = 0;  // the weight of the edge from `state` itself
    bool is_listed = false;
    for (std::size_t end = filtered.rows; end > 0;) {
      const std::size_t first = end - std::min(end, trail_steps);
      for (std::size_t step = end; step-- > first;) {
        trail_[step - first] = outer.empty() ? state : outer[state];
        if (step == 0) break;
        if (!is_listed) {
          edges = predecessors_.of(state, [&] { return covariates_.at(step, 1); });
          const std::size_t own = edges.find(state, totals_.size());
          stay = own < edges.size() ? edges.weights[own] : 0;
          is_listed = problem_.data.covariates().empty();
        }
        // Paths mostly stay, and behind this branch the next step need not wait to see that they
        // do.
        const double* const marginals = &filtered(step - 1, 0);
        const double total = total_of(edges, marginals);
        const double uniform = uniforms.next();
        const double beyond_stay = uniform * total - stay * marginals[state];
        if (beyond_stay <= 0 && total >= trusted_marginal) continue;
        state = total >= trusted_marginal ? pick(edges, marginals, beyond_stay, state)
                                          : pick_by_logs(edges, step - 1, uniform);
        is_listed = false;
      }
      path.write(first, std::span(trail_).first(end - first));
      values_.touched(end - first);
      end = first;
    }
    return path;
  }

 private:
  double total_of(const EdgeLists::List& edges, const double* marginals) const {
    if (edges.size() == totals_.size())
      return std::transform_reduce(marginals, marginals + edges.size(), edges.weights, 0.0);
    return std::transform_reduce(
        edges.states.begin(), edges.states.end(), edges.weights, 0.0, std::plus(),
        [=](State from, double weight) { return marginals[from] * weight; });
  }

  /// The state, other than `passed`, at which the running total reaches `point`. If rounding keeps
  /// it short, the last that is possible.
  static State pick(const EdgeLists::List& edges, const double* marginals, double point,
                    State passed) {
    State chosen = passed;
    for (std::size_t edge = 0; edge < edges.size(); ++edge) {
      const State from = edges.states[edge];
      const double weight = from == passed ? 0 : marginals[from] * edges.weights[edge];
      chosen = std::min(point, weight) > 0 ? from : chosen;
      point -= weight;
    }
    return chosen;
  }

  State pick_last(ConstTile filtered, double uniform) {
    const EdgeLists::List edges = predecessors_.of_end();
    const double* const marginals = &filtered(filtered.rows - 1, 0);
    const double total = total_of(edges, marginals);
    return total >= trusted_marginal ? pick(edges, marginals, uniform * total, -1)
                                     : pick_by_logs(edges, filtered.rows - 1, uniform);
  }

  [[gnu::noinline]] State pick_by_logs(EdgeLists::List edges, std::size_t step, double uniform) {
    if (logs_.empty()) logs_ = filtered_logs(problem_, sequence_);
    if (!share_back(edges, logs_.row(step), totals_))
      throw ImpossibleSequence(problem_.data, sequence_, step + 1);
    const std::span<double> totals = std::span(totals_).first(edges.size());
    std::partial_sum(totals.begin(), totals.end(), totals.begin());
    return edges.states[std::ranges::lower_bound(totals, uniform * totals.back()) - totals.begin()];
  }

  const Problem& problem_;
  const StepValues& values_;
  Predecessors predecessors_;
  std::vector<double> totals_;
  std::size_t sequence_ = SIZE_MAX;
  Blocks covariates_;
  Matrix logs_;
  std::array<State, trail_steps> trail_;
};

}  // namespace

std::vector<Paths> draw_paths(const Problem& problem, const Inference& inference, std::size_t count,
                              std::uint64_t key) {
  require_memory_for_paths(problem, count);
  std::vector<Paths> results(problem.data.size(), Paths(count));
  for_each_portion(problem, [&](const Problem& portion, std::size_t first) {
    const StepValues values = filtered_values(portion, inference);
    for_each_share(portion, count, [&](std::size_t begin, std::size_t end) {
      Walker walker(portion, values);
      for (std::size_t index = begin; index < end; ++index) {
        const std::size_t sequence = index / count;
        walker.turn_to(sequence);
        results[first + sequence][index % count].states =
            walker.draw({key, (std::uint64_t{portion.data[sequence].id} << 24) + index % count});
      }
    });
  });
  return results;
}

}  // namespace baum
