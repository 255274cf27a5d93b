#include "baum/algorithm/simulation.hpp"

#include <numeric>

#include "baum/algorithm/future.hpp"
#include "baum/base/log.hpp"

namespace baum {
namespace {

constexpr std::size_t sampled_steps = 1 << 15;
constexpr State ended = -1;

/// Draws the inner chain.
class ChainWalker {
 public:
  explicit ChainWalker(const Transition& transition)
      : transition_(transition),
        start_(transition.start_weights()),
        end_(transition.end_weights()),
        choices_(transition.inner_size()) {
    std::partial_sum(start_.begin(), start_.end(), start_.begin());
  }

  State first(Random& random) const { return static_cast<State>(random.pick(start_)); }

  State next(State from, const Block& covariates, Random& random) {
    Choices& choices = choices_[from];
    if (choices.edges.empty() || covariates.width() > 0) {
      choices.edges.clear();
      choices.totals.clear();
      transition_.successors(from, covariates, choices.edges);
      if (transition_.can_end()) choices.edges.push_back({ended, end_[from]});
      if (choices.edges.empty()) choices.edges.push_back({ended, 1});
      for (const Edge& edge : choices.edges) {
        choices.totals.push_back(edge.weight +
                                 (choices.totals.empty() ? 0 : choices.totals.back()));
      }
    }
    return choices.edges[random.pick(choices.totals)].to;
  }

 private:
  struct Choices {
    std::vector<Edge> edges;
    std::vector<double> totals;
  };

  const Transition& transition_;
  std::vector<double> start_;
  std::vector<double> end_;
  std::vector<Choices> choices_;
};

/// Draws the observations of a piece whose states and covariates are known.
class Emitter {
 public:
  explicit Emitter(const Model& model)
      : emission_(model.emission()),
        specs_(emission_.columns({})),
        rows_(specs_.size() + model.transition().covariates().size()) {
    for (std::size_t row = 0; row < rows_; ++row) {
      if (row >= specs_.size() || specs_[row].is_covariate()) covariate_rows_.push_back(row);
      if (row < specs_.size()) longest_lag_ = std::max(longest_lag_, specs_[row].lag);
    }
    past_ = Matrix(longest_lag_, specs_.size());
  }

  /// `covariates` has those of each step in turn.
  void fill(Sampled& piece, std::span<const double> covariates, Random& random) {
    piece.observations = Matrix(rows_, piece.states.size());
    for (std::size_t cell = 0; cell < covariates.size(); ++cell)
      piece.observations(covariate_rows_[cell % covariate_rows_.size()],
                         cell / covariate_rows_.size()) = covariates[cell];
    const Tile own = piece.observations.tile().band(0, specs_.size());
    if (longest_lag_ == 0) return emission_.sample(piece.states, random, own);
    for (std::size_t n = 0; n < own.columns; ++n)
      draw_one(piece.states[n], piece.steps[n], random, own.slice(n, 1));
  }

 private:
  void draw_one(State state, std::size_t step, Random& random, Tile column) {
    for (std::size_t row = 0; row < specs_.size(); ++row) {
      if (const std::size_t lag = specs_[row].lag; lag > 0)
        column(row, 0) = step < lag
                             ? std::nan("")
                             : past_((step - lag) % longest_lag_, row - specs_[row].source_offset);
    }
    emission_.sample({&state, 1}, random, column);
    for (std::size_t row = 0; row < specs_.size(); ++row)
      past_(step % longest_lag_, row) = column(row, 0);
  }

  const Emission& emission_;
  std::vector<ColumnSpec> specs_;
  std::size_t rows_;
  std::vector<std::size_t> covariate_rows_;
  std::size_t longest_lag_ = 0;
  Matrix past_;  ///< A ring of the latest steps.
};

}  // namespace

void sample(const Model& model, std::size_t sequences, std::size_t length, Random& random,
            const std::function<void(const Sampled&)>& sink, const Dataset* covariates) {
  Progress progress("sampling", static_cast<double>(sequences) * static_cast<double>(length));
  const auto pass_on = [&](const Sampled& piece) {
    sink(piece);
    progress.advance(static_cast<double>(piece.states.size()));
  };
  sample(
      model, sequences, [=](std::size_t /*sequence*/) { return length; }, random, pass_on,
      covariates);
}

void sample(const Model& model, std::size_t sequences,
            const std::function<std::size_t(std::size_t)>& length_of, Random& random,
            const std::function<void(const Sampled&)>& sink, const Dataset* covariates) {
  model.require_complete();
  const Names given_names = Collector(model.covariate_request()).covariates();
  for (const ColumnSpec& spec : model.emission().columns({})) {
    if (!spec.is_input && std::ranges::contains(given_names, spec.name))
      throw InputError(
          cat("cannot sample: ", quote(spec.name), " is both an observation and a covariate"));
  }
  Future future(model, covariates);
  if (future.sequences() > 1 && future.sequences() != sequences) {
    throw InputError(covariates->position(0).at(0), cat("the covariates have ", future.sequences(),
                                                        " sequences, for a sample of ", sequences));
  }
  Emitter emitter(model);
  Sampled piece;
  std::vector<double> given;
  const auto emit = [&] {
    emitter.fill(piece, std::exchange(given, {}), random);
    sink(piece);
    piece = {};
  };

  ChainWalker walker(model.transition());
  for (std::size_t sequence = 0; sequence < sequences; ++sequence) {
    const std::size_t length = length_of(sequence);
    future.open(sequence, length);
    State state = walker.first(random);
    for (std::size_t step = 0; step < length && state != ended; ++step) {
      piece.states.push_back(model.transition().outer(state));
      piece.steps.push_back(step);
      for (const Block& row : {future.inputs(step), future.covariates(step)}) {
        for (std::size_t column = 0; column < row.width(); ++column)
          given.push_back(row.value(column, 0));
      }
      if (piece.states.size() == sampled_steps) emit();
      state = walker.next(state, future.covariates(std::min(step + 1, length - 1)), random);
    }
  }
  if (!piece.states.empty()) emit();
}

}  // namespace baum
