#pragma once

#include <cstddef>
#include <optional>

namespace baum {

/// How a model does on some data.
struct Evaluation {
  std::size_t sequences = 0;
  std::size_t observations = 0;
  double log_likelihood = 0;       ///< Of the observations alone, whatever labels there are.
  std::optional<double> accuracy;  ///< Of the decoder, over the labelled steps.
  /// Of a decoder that finds words in the steps' joined text: by their bounds, and by labels too.
  std::optional<double> segment_f1;
  std::optional<double> labelled_f1;

  double aic(std::size_t free_parameters) const;
  double bic(std::size_t free_parameters) const;
};

}  // namespace baum
