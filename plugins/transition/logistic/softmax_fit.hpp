#pragma once

#include "baum/base/matrix.hpp"

namespace baum::logistic {

/// Newton's method for the moves that leave one state, with staying as the reference.
///
/// Its statistics are how often the state moved, and the slope and the curvature of their
/// log-likelihood at the present coefficients. Feature 0 is 1.
class SoftmaxFit {
 public:
  SoftmaxFit(std::size_t states, std::size_t features) : others_(states - 1), features_(features) {}

  std::size_t statistics_size() const {
    return 1 + others_ * features_ + pairs(others_) * pairs(features_);
  }
  /// The products of every two rows of `features`, in `scratch`.
  ConstTile products_of(ConstTile features, Scratch<double>& scratch) const;
  /// `uses` and `probabilities` have a row for each state entered.
  void add(std::size_t from, ConstTile uses, ConstTile probabilities, ConstTile features,
           ConstTile products, std::span<double> statistics) const;

  struct Step {
    Matrix changes;  ///< A row for each state entered, a column for each feature.
    double gain = 0;
  };
  /// A step that cannot lower the likelihood, if the features stay from `least` to `most`. It is
  /// made of the rows of `directions`. The statistics are left as if taken after it.
  Step climb(std::size_t from, std::span<double> statistics, ConstTile directions,
             std::span<const double> least, std::span<const double> most) const;

 private:
  static std::size_t pairs(std::size_t count) { return count * (count + 1) / 2; }
  Matrix curvature_in(std::span<const double> statistics) const;

  std::size_t others_;
  std::size_t features_;
};

}  // namespace baum::logistic
