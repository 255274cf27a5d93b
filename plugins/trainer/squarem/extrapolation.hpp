#pragma once

#include "baum/model/model.hpp"

namespace baum::squarem {

/// Three successive points of EM, and the parabola through them.
///
/// It runs through the square roots of probabilities and the logarithms of positive parameters, so
/// that however far it is followed, each stays in its domain.
class Extrapolation {
 public:
  /// `model` is at the third point.
  Extrapolation(const Model& model, std::span<const double> first, std::span<const double> second);

  /// How far the steps would add up to, if they went on shrinking as they did. It counts in steps
  /// as long as the first, and ignores the data's units.
  double reach() const { return reach_; }

  /// The model's values that far along. At 1 they are those of the third point.
  std::vector<double> at(const Model& model, double length) const;

 private:
  std::vector<double> origin_;
  std::vector<double> slope_;
  std::vector<double> bend_;
  double reach_ = 1;
};

}  // namespace baum::squarem
