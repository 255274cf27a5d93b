#include "baum/base/kernels.hpp"
#include "pass.hpp"

namespace baum::scaled {

void Pass::step_back(std::size_t step) {
  if (step + 1 == lanes_.steps()) return backward_.step(step).fill(0);
  weigh(backward_.step(step + 1), evidence_.step(step + 1), scales_.step(step + 1).data,
        entering_.step(step));
  transition_->backward(entering_.step(step), lanes_.covariates(step + 1), backward_.step(step));
}

// The backward weights share the forward scales, and start from end / likelihood, so that forward
// times backward is the posterior as it stands. They are zero past the end of a lane's sequence.
void Pass::backward(Statistics* statistics) {
  backward_.shape(start_.size(), lanes_, StepTable::Keep::last_chunk);
  entering_.shape(start_.size(), lanes_, StepTable::Keep::last_chunk);
  const FlushSubnormals flush;
  std::size_t begun = 0;
  auto mark = marks_.rbegin();
  if (seams_ != nullptr && !is_exact(0)) return;  // the forward pass gave up
  for (std::size_t step = lanes_.steps(); step-- > 0;) {
    step_back(step);
    for (; begun < lanes_.used() && lanes_.length(begun) == step + 1; ++begun) {
      if (!is_exact(begun)) continue;
      for (std::size_t state = 0; state < end_.size(); ++state) {
        backward_.step(step)(state, begun) = end_weight(begun, state) / likelihoods_[begun];
      }
    }
    for (; mark != marks_.rend() && mark->step == step + 1; ++mark) {
      Matrix& record = mark->is_end ? seams_->backward_before_end : seams_->backward_before_first;
      copy_lane(backward_.step(step), mark->lane, record.row(sequence(mark->lane)));
    }
    if (!forward_.starts_chunk(step)) continue;
    finish_chunk(step, statistics);
    if (step < lanes_.first_counted_step()) break;
  }
  if (statistics != nullptr) count_boundaries(*statistics);
}

void Pass::finish_chunk(std::size_t first, Statistics* statistics) {
  const Tile chunk = forward_.chunk(first);
  const std::size_t moves = std::min(forward_.chunk_steps(), lanes_.steps() - 1 - first);
  const Tile entering = entering_.chunk(first).slice(0, moves * lanes_.width());
  // A move belongs to the window whose core it enters.
  if (statistics != nullptr && moves > 0 && lanes_.keep_cores(first + 1, entering)) {
    transition_->accumulate(chunk.slice(0, entering.columns), entering,
                            lanes_.covariates(first + 1, moves), statistics->transition().moves);
  }
  if (!lanes_.keep_cores(first, chunk)) return;
  multiply_entries(chunk, backward_.chunk(first));
  if (statistics != nullptr) lanes_.accumulate(first, chunk, *statistics);
}

void Pass::count_boundaries(Statistics& statistics) {
  const TransitionCounts counts = statistics.transition();
  for (std::size_t lane = 0; lane < lanes_.used(); ++lane) {
    if (!is_exact(lane)) continue;
    const Window& window = lanes_.window(lane);
    for (std::size_t state = 0; state < start_.size(); ++state) {
      if (window.is_first) counts.start[state] += forward_.step(0)(state, lane);
      if (window.is_last) counts.end[state] += forward_.step(window.core_end - 1)(state, lane);
    }
    statistics.log_likelihood() += log_likelihood(lane);
  }
}

void Pass::emit(const MarginalSink& sink) {
  // All lanes take a stretch of steps in turn, while that stretch is in cache.
  const std::size_t states = start_.size();
  const std::size_t stretch = std::max<std::size_t>(16'384 / (states * lanes_.width()), 4);
  piece_.resize(stretch * states);
  for (std::size_t from = lanes_.first_counted_step(); from < lanes_.steps(); from += stretch) {
    for (std::size_t lane = 0; lane < lanes_.used(); ++lane) {
      const Window& window = lanes_.window(lane);
      const std::size_t first = std::max(from, window.core_first);
      const std::size_t end = std::min(from + stretch, window.core_end);
      if (!is_exact(lane) || first >= end) continue;
      const Tile piece{piece_.data(), end - first, states, states};
      for (std::size_t row = 0; row < piece.rows; ++row) {
        const ConstTile weights = forward_.step(first + row);
        double total = 0;
        for (std::size_t state = 0; state < states; ++state) total += weights(state, lane);
        for (std::size_t state = 0; state < states; ++state)
          piece(row, state) = weights(state, lane) / total;
      }
      sink(window.sequence, window.offset + first, piece);
    }
  }
}

}  // namespace baum::scaled
