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
    EdgeLists::List edges = predecessors_.of_end();
    for (std::size_t end = filtered.rows; end > 0;) {
      const std::size_t first = end - std::min(end, trail_steps);
      for (std::size_t step = end; step-- > first;) {
        const State state = pick(edges, &filtered(step, 0), step, uniforms.next());
        trail_[step - first] = outer.empty() ? state : outer[state];
        if (step > 0) edges = predecessors_.of(state, [&] { return covariates_.at(step, 1); });
      }
      path.write(first, std::span(trail_).first(end - first));
      values_.touched(end - first);
      end = first;
    }
    return path;
  }

 private:
  State pick(const EdgeLists::List& edges, const double* marginals, std::size_t step,
             double uniform) {
    double* const totals = totals_.data();
    double total = 0;
    for (std::size_t edge = 0; edge < edges.size(); ++edge)
      totals[edge] = total += marginals[edges.states[edge]] * edges.weights[edge];
    if (total < trusted_marginal) total = total_by_logs(edges, step);
    // Counting has no branch to mispredict.
    const double point = uniform * total;
    std::size_t chosen = 0;
    for (std::size_t edge = 0; edge + 1 < edges.size(); ++edge)
      chosen += totals[edge] < point ? 1 : 0;
    return edges.states[chosen];
  }

  [[gnu::noinline]] double total_by_logs(EdgeLists::List edges, std::size_t step) {
    if (logs_.empty()) logs_ = filtered_logs(problem_, sequence_);
    if (!share_back(edges, logs_.row(step), totals_))
      throw ImpossibleSequence(problem_.data, sequence_, step + 1);
    return *(std::partial_sum(totals_.data(), totals_.data() + edges.size(), totals_.data()) - 1);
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
