#include "search.hpp"

#include <cmath>

#include "baum/base/kernels.hpp"

namespace baum::lattice {

Search::Search(const Transition& transition, std::unique_ptr<SpanDensities::Scanner> scanner)
    : transition_(transition),
      scanner_(std::move(scanner)),
      states_(transition.inner_size()),
      width_((states_ + widest_vector - 1) / widest_vector * widest_vector),
      log_start_(transition.start_weights()),
      log_end_(transition.end_weights()),
      entering_(2 * ring, width_),
      sums_(ring, width_),
      best_rows_(width_) {
  for (auto* const weights : {&log_start_, &log_end_})
    take_logarithms(as_tile(std::span(*weights), 1));
}

void Search::enter_words(std::size_t position) {
  const std::span<double> row = entering_.row(ring - 1 - position % ring);
  if (position == 0) {
    std::ranges::copy(log_start_, row.begin());
  } else {
    transition_.max_forward(as_column(&scores_(position - 1, 0)), {}, as_column(row.data()));
  }
  std::ranges::copy(row, row.data() + ring * width_);
}

void Search::end_words(ConstTile spans, std::size_t position) {
  const Tile sums = sums_.tile().band(0, spans.rows);
  if (const std::span<const State> outer = transition_.outer_states(); !outer.empty()) {
    for (std::size_t row = 0; row < spans.rows; ++row)
      std::ranges::transform(outer, &sums(row, 0), [&](State state) { return spans(row, state); });
    spans = sums;
  }
  add_entries(spans, entering_.tile().band(ring - 1 - position % ring, spans.rows), sums);
  find_greatest_rows(sums, best_rows_.data());
  double* const scores = &scores_(position, 0);
  for (std::size_t state = 0; state < states_; ++state)
    scores[state] = sums(best_rows_[state], state);
  std::ranges::copy(best_rows_, &lengths_(position, 0));
}

Analysis Search::run(std::string_view text) {
  const auto most = static_cast<std::size_t>(
      std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; }));
  if (most * width_ > score_memory_.capacity())
    require_memory(9.0 * static_cast<double>(most * width_),
                   cat("a line of ", most, " characters"));
  scores_ = score_memory_.flat_tile(most, width_);
  lengths_ = length_memory_.flat_tile(most, width_);
  bytes_.clear();
  scanner_->cut();
  for (std::string_view rest = text; !rest.empty() && bytes_.size() < most;) {
    const std::size_t first = text.size() - rest.size();
    const char32_t letter = take_character(rest);
    if (is_space(letter)) {
      scanner_->cut();
      continue;
    }
    enter_words(bytes_.size());
    end_words(scanner_->next(letter), bytes_.size());
    bytes_.emplace_back(first, text.size() - rest.size());
  }
  return bytes_.empty() ? Analysis{{}, 0} : trace_back(text);
}

Analysis Search::trace_back(std::string_view text) {
  Analysis analysis;
  State state = 0;
  for (State last = 0; last < static_cast<State>(states_); ++last) {
    const double score = scores_(bytes_.size() - 1, last) + log_end_[last];
    if (score <= analysis.log_probability) continue;
    analysis.log_probability = score;
    state = last;
  }
  if (analysis.log_probability == log_zero) return analysis;
  analysis.words.reserve(bytes_.size() * 3 / 4 + 1);
  for (std::size_t end = bytes_.size(); end > 0;) {
    const std::size_t start = end - 1 - lengths_(end - 1, state);
    const std::size_t first = bytes_[start].first;
    analysis.words.push_back(
        {text.substr(first, bytes_[end - 1].second - first), transition_.outer(state)});
    if (start > 0)
      transition_.best_predecessors(as_column(&scores_(start - 1, 0)), {}, {&state, 1});
    end = start;
  }
  std::ranges::reverse(analysis.words);
  return analysis;
}

}  // namespace baum::lattice
