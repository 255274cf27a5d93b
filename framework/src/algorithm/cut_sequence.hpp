#pragma once

#include "baum/algorithm/windows.hpp"

namespace baum {

/// Whether two vectors of logarithms differ by one constant, to rounding.
bool differ_by_a_constant(std::span<const double> a, std::span<const double> b);

/// One long sequence's seams, and the windows between them.
class CutSequence {
 public:
  /// Windows go on past their cores by a warm-up if `looks_ahead` is set, and else by one step.
  CutSequence(const Window& whole, std::size_t windows, std::size_t warm_up, bool looks_ahead);

  /// Appends the windows that have yet to be worked on, with ids from `next_id` on.
  void add_new_windows(std::size_t& next_id, std::vector<Window>& windows);
  /// Gives each seam that fails a longer warm-up or, once that passes `longest`, removes it. Adds
  /// the ids of the windows that are thereby void to `retired`, and returns how many seams failed.
  /// If `longest` is 0, one failure removes them all.
  std::size_t mend(std::span<const Finding> findings, std::size_t longest,
                   std::vector<std::size_t>& retired);

  std::size_t sequence() const { return whole_.sequence; }
  double log_weight(std::span<const Finding> findings) const;

 private:
  static constexpr std::size_t unworked = SIZE_MAX;

  /// A window, by the seam that it starts with.
  struct Part {
    std::size_t first;
    std::size_t warm_up;
    std::size_t id = unworked;
    bool is_hopeless = false;
  };

  Window whole_;
  bool looks_ahead_;
  std::vector<Part> parts_;
};

}  // namespace baum
