#pragma once

#include <cmath>

#include "baum/base/text.hpp"

namespace baum::report {

struct Tick {
  double value;
  std::string label;
};

struct Axis {
  enum class Scale : std::uint8_t { linear, whole, logarithmic };

  /// The names stand at 0, 1, 2...
  static Axis of_names(std::string title, const Names& names);

  /// Widens it to take in a value, if that can be drawn.
  void cover(double value);
  /// With that share of its length added at each end.
  Axis padded(double share = 0.05) const;
  /// From 0 at its start to 1 at its end.
  double share(double value) const;
  /// Round values, about so many.
  std::vector<Tick> choose_ticks(double count) const;

  std::string title;
  Scale scale = Scale::linear;
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  std::optional<std::vector<Tick>> ticks;  ///< If unset, they are chosen.
};

}  // namespace baum::report
