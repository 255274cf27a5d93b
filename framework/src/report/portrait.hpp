#pragma once

#include "baum/experiment/report.hpp"
#include "report/html.hpp"
#include "report/plot.hpp"

// The figures of one model. Each is markup, and empty if there is nothing to show.

namespace baum::report {

/// A model, and what the figures have in common. It refers to `setup`, the model and any `decoded`.
struct Portrait {
  Portrait(const Setup& model_setup, const Model& shown, std::vector<ColumnSpec> specs,
           const Decoded* opening, const Random& stream);

  const Model& model() const { return subject; }
  Problem problem(const Dataset& data) const { return {subject, data, *setup.executor}; }
  Names names_of(std::span<const State> states) const;
  /// The first of the columns that the emission produces.
  std::vector<std::size_t> produced(std::size_t most) const;
  /// The coloured states.
  Legend legend() const;
  std::string_view colour_at(std::size_t place) const {
    return place < coloured.size() ? colour(place) : grey;
  }

  const Setup& setup;  ///< For its algorithms.
  const Model& subject;
  std::vector<ColumnSpec> columns;
  const Decoded* decoded;
  Random random;
  std::optional<LongRun>
      long_run;                ///< Unless it would be slow, or needs covariates that are lacking.
  std::vector<double> shares;  ///< Of the decoded steps, or else in the long run.
  std::vector<State> coloured;
  std::vector<std::size_t>
      places;  ///< Of each state among those. The others share `coloured.size()`.
};

/// The indices of the `most` largest values, in rising order.
std::vector<State> largest(std::span<const double> values, std::size_t most);

std::string convergence_figure(std::span<const Restart> restarts, std::size_t best,
                               const std::string& objective);
std::string chain_figure(const Portrait& portrait);
std::string emission_figures(const Portrait& portrait);
std::string track_figures(const Portrait& portrait);
std::string stay_figure(const Portrait& portrait);
std::string residual_figures(const Portrait& portrait);

}  // namespace baum::report
