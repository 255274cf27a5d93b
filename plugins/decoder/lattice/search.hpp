#pragma once

#include "baum/algorithm/decoder.hpp"

namespace baum::lattice {

/// The max-product recursion over positions in a text, where a step may be a span of any length.
/// It serves one thread, and refers to the transition.
class Search {
 public:
  Search(const Transition& transition, std::unique_ptr<SpanDensities::Scanner> scanner);

  Analysis run(std::string_view text);

 private:
  static constexpr std::size_t ring = SpanDensities::longest_span;

  Tile as_column(double* row) const { return {row, states_, 1, 1}; }
  void end_words(ConstTile spans, std::size_t position);
  void enter_words(std::size_t position);
  Analysis trace_back(std::string_view text);

  const Transition& transition_;
  std::unique_ptr<SpanDensities::Scanner> scanner_;
  std::size_t states_;  ///< Inner ones.
  std::size_t width_;
  std::vector<double> log_start_;
  std::vector<double> log_end_;

  /// Where each character that is no space begins and ends.
  std::vector<std::pair<std::size_t, std::size_t>> bytes_;
  /// By character and state, the best score with a word that ends there, and its length less one.
  Tile scores_;
  TileOf<std::uint8_t> lengths_;
  Scratch<double> score_memory_;
  Scratch<std::uint8_t> length_memory_;
  /// For the latest characters, the best scores of entering a word that starts there. They are
  /// held twice over and backwards, so that they always lie as the spans do.
  Matrix entering_;
  Matrix sums_;
  std::vector<std::int32_t> best_rows_;
};

}  // namespace baum::lattice
