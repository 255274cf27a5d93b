// Each state emits normal values.

#include "gaussian.hpp"

#include <cmath>

namespace baum::gaussian {
namespace {

/// Far below any spread that the data could show, so it binds only on a spike at one value.
double variance_floor(const ColumnSummary& column) {
  double deviation = std::max(1e-3 * column.resolution, 1e-15 * std::sqrt(column.variance));
  if (deviation == 0) deviation = column.mean == 0 ? 1e-3 : 1e-3 * std::abs(column.mean);
  return std::max(deviation * deviation, std::numeric_limits<double>::min());
}

}  // namespace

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
                   "If full, a list of matrices, one per state. If tied, one matrix."}},
      .example = "{type: gaussian, means: [[0, 1], [3, -2]], variances: [[1, 0.5], [2, 1]]}",
  };
}

std::unique_ptr<Gaussian> Gaussian::make(const Options& options, const Context& context) {
  const std::string& form = options["covariance"].as_text();
  const bool is_correlated = form == "full" || form == "tied";
  const std::string other = is_correlated ? "variances" : "covariances";
  if (!options[other].is_null()) {
    options[other].refuse(cat("a ", form, " covariance takes ",
                              is_correlated ? "covariances" : "variances", ", not ", other,
                              "; see the key `covariance`"));
  }
  return is_correlated ? make_correlated(options, context) : make_independent(options, context);
}

Gaussian::Gaussian(const Options& options, const Context& context)
    : Emission(context),
      means_("means", Domain::real, Shape::by_state, options["means"], states()) {}

std::vector<double> Gaussian::adapt_means(std::span<const ColumnSummary> columns) {
  floors_ = for_each_column(columns, variance_floor);
  means_.default_to(for_each_column(columns, std::mem_fn(&ColumnSummary::mean)), states());
  return for_each_column(columns, [](const ColumnSummary& column) {
    const double variance = std::max(column.variance, variance_floor(column));
    if (!std::isfinite(variance))
      throw InputError(cat("the values in column ", quote(column.spec.name),
                           " are too large to square; rescale them"));
    return variance;
  });
}

}  // namespace baum::gaussian

BAUM_PLUGIN(baum::gaussian::Gaussian)
