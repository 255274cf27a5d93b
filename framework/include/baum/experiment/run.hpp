#pragma once

#include "baum/experiment/tables.hpp"

namespace baum {

/// How a model does on some data.
struct Evaluation {
  std::size_t sequences = 0;
  std::size_t observations = 0;
  double log_likelihood = 0;       ///< Of the observations alone, whatever labels there are.
  std::optional<double> accuracy;  ///< Of the decoder, over the labelled steps.

  double aic(std::size_t free_parameters) const;
  double bic(std::size_t free_parameters) const;
};

struct RunOptions {
  std::filesystem::path folder;  ///< Empty for runs/<name>-<hash>.
  std::string name = "run";
  bool replace = false;  ///< Whether another run in that folder may be overwritten.
};

struct RunResult {
  std::filesystem::path folder;
  Outcome outcome;
  Evaluation train;
  std::optional<Evaluation> test;
  std::size_t segments = 0;  ///< The rows of segments.tsv.
  std::optional<Path> path;  ///< If they are those of one sequence.
  double seconds = 0;
};

/// Trains, evaluates and decodes, and writes the run's folder.
RunResult run(Experiment& experiment, const RunOptions& options);

/// A few lines for people.
std::string summarise(const Experiment& experiment, const RunResult& result);

}  // namespace baum
