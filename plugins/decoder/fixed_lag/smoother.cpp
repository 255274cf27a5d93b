#include "smoother.hpp"

#include <cmath>
#include <numeric>

#include "baum/base/kernels.hpp"
#include "log_smoother.hpp"

namespace baum::fixed_lag {
namespace {

constexpr std::size_t lanes = 128;
constexpr std::size_t block_steps = 512;
constexpr double missed_share = 1e-9;

enum Memory : std::uint8_t {
  for_filtered,
  for_gains,
  for_smoothed,
  for_ratios,
  for_spare,
  for_ends
};

/// Multiplies each row of `table` by that row of one column.
void scale_rows(Tile table, ConstTile column) {
  for (std::size_t row = 0; row < table.rows; ++row) {
    for (const double factor = column(row, 0); double& value : table.row(row)) value *= factor;
  }
}

/// Whole vectors are quicker than odd lanes, but lanes past the end would have no covariates.
std::size_t lanes_for(std::size_t steps, const Past& past) {
  const bool may_pad = steps > 1 && !past.has_covariates();
  return std::min(lanes,
                  may_pad ? (steps + widest_vector - 1) / widest_vector * widest_vector : steps);
}

void set_identity(Tile square) {
  square.fill(0);
  for (std::size_t row = 0; row < square.rows; ++row) square(row, row) = 1;
}

}  // namespace

void Smoother::prepare(const Past& past, std::size_t first, std::size_t steps) {
  const std::size_t states = past.filtered.columns;
  filtered_ = memory_[for_filtered].tile(states, steps + widest_vector);
  gains_ = memory_[for_gains].tile(states, steps + widest_vector);
  filtered_.slice(steps, widest_vector).fill(0);
  gains_.slice(steps, widest_vector).fill(0);
  transpose(past.filtered.band(first, steps), filtered_.slice(0, steps));
  for (std::size_t step = 1; step < steps; step += lanes) {
    const std::size_t count = lanes_for(steps - step, past);
    const Tile own = gains_.slice(step, count);
    transition_.forward(filtered_.slice(step - 1, count), past.covariates->at(first + step, count),
                        own);
    divide_entries(filtered_.slice(step, count), own, trusted_marginal, own);
  }
}

void Smoother::smooth_apart(const Past& past, std::size_t first, std::size_t lag, Tile out) {
  for (std::size_t column = 0; column < out.columns; column += lanes) {
    const std::size_t count = lanes_for(out.columns - column, past);
    const Tile ratios = memory_[for_ratios].tile(out.rows, count);
    const Tile carried = memory_[for_spare].tile(out.rows, count);
    ConstTile later = gains_.slice(column + lag, count);
    for (std::size_t ahead = lag; ahead-- > 0; later = ratios) {
      transition_.backward(later, past.covariates->at(first + column + ahead + 1, count), carried);
      multiply_entries((ahead > 0 ? gains_ : filtered_).slice(column + ahead, count), carried,
                       ahead > 0 ? ratios : out.slice(column, count));
    }
  }
}

// The lanes are the states at the anchor, which is the step after the last one to decide.
void Smoother::smooth_through_anchor(std::size_t lag, Tile out) {
  const std::size_t states = out.rows;
  const std::size_t anchor = out.columns;
  Tile now = memory_[for_ratios].flat_tile(states, states);
  Tile next = memory_[for_spare].flat_tile(states, states);
  const Tile at_anchor = memory_[for_ends].flat_tile(anchor, states);  // smoothed over predicted
  const Block none;
  at_anchor.fill(0);
  set_identity(now);
  for (std::size_t step = anchor; step < anchor + lag; ++step, std::swap(now, next)) {
    scale_rows(now, gains_.slice(step, 1));
    if (step >= lag) add_rows(now, &at_anchor(step - lag, 0));
    transition_.forward(now, none, next);
  }
  set_identity(now);
  for (std::size_t step = anchor; step-- > 0; std::swap(now, next)) {
    transition_.backward(now, none, next);
    for (std::size_t state = 0; state < states; ++state) {
      const std::span<const double> row = next.row(state);
      out(state, step) = filtered_(state, step) *
                         std::transform_reduce(row.begin(), row.end(), &at_anchor(step, 0), 0.0);
    }
    if (step > 0) scale_rows(next, gains_.slice(step, 1));
  }
}

std::vector<std::size_t> Smoother::choose(ConstTile smoothed, std::span<State> out) {
  if (!transition_.outer_states().empty()) {
    const Tile folded = memory_[for_spare].tile(model_.states().size(), smoothed.columns);
    fold_inner_rows(transition_, smoothed, folded);
    smoothed = folded;
  }
  find_greatest_rows(smoothed, out.data());
  const Tile totals = memory_[for_ends].flat_tile(1, out.size());
  totals.fill(0);
  add_rows(smoothed, totals.data);
  std::vector<std::size_t> doubtful;
  for (std::size_t place = 0; place < out.size(); ++place) {
    if (!(std::abs(totals(0, place) - 1) < missed_share)) doubtful.push_back(place);
  }
  return doubtful;
}

void Smoother::decide(const Past& past, std::size_t first, std::size_t lag, std::span<State> out) {
  const std::size_t states = past.filtered.columns;
  const FlushSubnormals flush;
  while (!out.empty()) {
    // A step of the anchor's sweeps costs about as much as this many lanes.
    const std::size_t dearer = 2 * states + 32;
    const std::size_t anchored = std::min(out.size(), lag);
    const bool has_anchor =
        (anchored + lag) * dearer < 2 * anchored * lag && !past.has_covariates();
    const std::size_t count =
        has_anchor ? anchored : std::min(out.size(), std::max(lag, block_steps));
    prepare(past, first, count + lag);
    const Tile smoothed =
        (lag == 0 ? filtered_ : memory_[for_smoothed].tile(states, count + widest_vector))
            .slice(0, count);
    has_anchor ? smooth_through_anchor(lag, smoothed) : smooth_apart(past, first, lag, smoothed);
    if (const auto doubtful = choose(smoothed, out.first(count)); !doubtful.empty())
      LogSmoother(model_, past).decide(first, doubtful, lag, out);
    first += count;
    out = out.subspan(count);
  }
}

bool Smoother::decide_last(const Past& past, std::span<State> out) {
  const std::size_t states = past.filtered.columns;
  const std::size_t last = past.filtered.rows - 1;
  const std::size_t first = last + 1 - out.size();
  std::vector<double> carried = transition_.end_weights();
  const double total =
      std::inner_product(carried.begin(), carried.end(), &past.filtered(last, 0), 0.0);
  if (total < trusted_marginal) return LogSmoother(model_, past).decide_last(out);
  if (out.empty()) return true;

  const FlushSubnormals flush;
  for (double& weight : carried) weight /= total;
  const Tile ratios = memory_[for_ratios].flat_tile(states, 1);
  for (std::size_t end = out.size(); end > 0;) {
    const std::size_t begin = end - std::min(end, block_steps);
    const std::size_t before = begin > 0 ? 1 : 0;  // a gain needs the step before it
    prepare(past, first + begin - before, end - begin + before);
    for (std::size_t step = end; step-- > begin;) {
      const std::size_t column = step - begin + before;
      for (std::size_t state = 0; state < states; ++state) {
        ratios(state, 0) = step > 0 ? gains_(state, column) * carried[state] : 0;
        filtered_(state, column) *= carried[state];
      }
      if (step > 0)
        transition_.backward(ratios, past.covariates->at(first + step, 1),
                             as_tile(std::span(carried), states));
    }
    if (!choose(filtered_.slice(before, end - begin), out.subspan(begin, end - begin)).empty())
      return LogSmoother(model_, past).decide_last(out);
    end = begin;
  }
  return true;
}

}  // namespace baum::fixed_lag
