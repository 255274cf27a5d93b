#pragma once

#include <array>

#include "conformance/law.hpp"

namespace baum::conformance {

/// The example's emission, data that it drew, and weights that point at the true states.
class EmissionBench {
 public:
  static constexpr std::size_t size = 3000;

  explicit EmissionBench(const Subject& subject);

  std::size_t states() const { return emission->states().size(); }
  /// Valid until the next call.
  Block all() const {
    blocks_.open(columns, std::array{Sequence{0, size}});
    return blocks_.all();
  }
  void adapt(Emission& to) const;
  /// Gives each state the observations of the next.
  void swap_weights();
  void remove(std::size_t column, std::size_t row);

  Matrix densities(const Emission& of, const Block& block) const;
  std::vector<double> statistics(const Emission& of) const;
  /// Returns the statistics as the update left them.
  Update update(Emission& of) const;
  double objective(const Emission& of) const;
  /// Updates again and again. The objective, which is returned, must never fall and end at a peak.
  double ascend(Emission& of) const;

  Random random{2};
  std::unique_ptr<Emission> emission;
  Matrix weights;
  std::vector<Column> columns;

 private:
  void expect_peak(const Emission& of, double height) const;

  mutable Blocks blocks_;
};

}  // namespace baum::conformance
