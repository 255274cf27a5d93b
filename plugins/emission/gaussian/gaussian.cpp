// Each state emits normal values.

#include "gaussian.hpp"

#include "baum/model/moments.hpp"
#include "regression.hpp"

namespace baum::gaussian {

bool is_correlated(const Options& options) {
  const std::string& form = options["covariance"].as_text();
  const bool has_matrices = form == "full" || form == "tied";
  const std::string other = has_matrices ? "variances" : "covariances";
  if (!options[other].is_null()) {
    options[other].refuse(cat("a ", form, " covariance takes ",
                              has_matrices ? "covariances" : "variances", ", not ", other,
                              "; see the key `covariance`"));
  }
  return has_matrices;
}

Declaration Gaussian::declaration() {
  return {
      .name = "gaussian",
      .summary = "Real values, normal in each state.",
      .options = {{.name = "covariance",
                   .help = "Its form: a variance per column, one for all columns, a matrix per "
                           "state, or one matrix for all states.",
                   .fallback = Setting::text("diagonal"),
                   .choices = {"diagonal", "spherical", "full", "tied"}},
                  {"means", Type::table, "A row per state, a column per column of data."},
                  {"variances", Type::table,
                   "If diagonal, the same shape as `means`. If spherical, one per state."},
                  {"covariances", Type::table,
                   "If full, a list of matrices, one per state. If tied, one matrix."},
                  Prior::option()},
      .example = "{type: gaussian, means: [[0, 1], [3, -2]], variances: [[1, 0.5], [2, 1]]}",
  };
}

std::unique_ptr<Gaussian> Gaussian::make(const Options& options, const Context& context) {
  return is_correlated(options) ? make_correlated(options, context)
                                : make_independent(options, context);
}

Gaussian::Gaussian(const Options& options, const Context& context)
    : Emission(context),
      means_("means", Domain::real, Shape::by_state, options["means"], states()),
      prior_(options["prior"], states()) {}

std::vector<double> Gaussian::adapt_means(std::span<const ColumnSummary> columns) {
  floors_ = for_each_column(columns, variance_floor);
  means_.default_to(for_each_column(columns, std::mem_fn(&ColumnSummary::mean)), states());
  return for_each_column(columns, starting_variance);
}

}  // namespace baum::gaussian

BAUM_PLUGIN(baum::gaussian::Gaussian, baum::gaussian::Regression)
