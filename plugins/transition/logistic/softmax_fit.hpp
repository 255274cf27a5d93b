#pragma once

#include <array>

#include "baum/base/matrix.hpp"

namespace baum::logistic {

/// Newton's method for the moves that leave one state, with staying as the reference.
///
/// Its statistics are how often the state moved, and the slope and the curvature of their
/// log-likelihood at the present coefficients. Feature 0 is 1.
///
/// A step is cut to what is sure to gain, which with far covariates can be next to nothing. The
/// rest of it is then put on trial: the next pass adds up the exact gain at some multiples, as the
/// last statistics.
class SoftmaxFit {
 public:
  static constexpr std::array multiples = {1 / 16.0, 0.25, 1.0, 4.0, 32.0};

  SoftmaxFit(std::size_t states, std::size_t features) : others_(states - 1), features_(features) {}

  std::size_t statistics_size() const {
    return 1 + others_ * features_ + pairs(others_) * pairs(features_) + multiples.size();
  }
  /// The products of every two rows of `features`, in `scratch`.
  ConstTile products_of(ConstTile features, Scratch<double>& scratch) const;
  /// `uses` and `probabilities` have a row for each state entered.
  void add(std::size_t from, ConstTile uses, ConstTile probabilities, ConstTile features,
           ConstTile products, std::span<double> statistics) const;

  /// Changes have a row for each state entered, and a column for each feature.
  struct Step {
    Matrix changes;
    double gain = 0;
    Matrix trial;  ///< Empty if there is none.
    /// Whether Newton's step would move some logit far. A gain may then be tiny only because a far
    /// covariate supplies all the curvature, which ends once its move is certain.
    bool is_long = false;
  };
  /// A step that cannot lower the likelihood, if the features stay from `least` to `most`. It is
  /// made of the rows of `directions`, or of the last `trial`. The statistics are left as if taken
  /// after it.
  Step climb(std::size_t from, std::span<double> statistics, const Matrix& trial,
             ConstTile directions, std::span<const double> least,
             std::span<const double> most) const;

 private:
  static std::size_t pairs(std::size_t count) { return count * (count + 1) / 2; }
  Matrix curvature_in(std::span<const double> statistics) const;

  std::size_t others_;
  std::size_t features_;
};

}  // namespace baum::logistic
