// The regression's keys, columns and tables.

#include "regression.hpp"

#include "baum/model/moments.hpp"
#include "gaussian.hpp"
#include "matrices.hpp"

namespace baum::gaussian {

Declaration Regression::declaration() {
  return {
      .name = "regression",
      .summary =
          "Normal responses, linear in covariates and in their own earlier values. A step that "
          "lacks one of those says nothing about the state.",
      .options = {{"covariates", Type::names, "The columns that the responses depend on."},
                  {"lags", Type::integer, "How many earlier steps of the responses they depend on.",
                   Setting::integer(0), 0, 1000},
                  {.name = "covariance",
                   .help = "The form of the noise: a variance per response, or a matrix.",
                   .fallback = Setting::text("diagonal"),
                   .choices = {"diagonal", "full"}},
                  {"intercepts", Type::table, "A row per state, a column per response."},
                  {"slopes", Type::table,
                   "A row per state: for each response in turn, a slope on each covariate."},
                  {"lag_slopes", Type::table,
                   "A row per state: for each response in turn, a slope on every response one step "
                   "earlier, then two steps earlier..."},
                  {"variances", Type::table, "If diagonal, the same shape as `intercepts`."},
                  {"covariances", Type::table, "If full, a list of matrices, one per state."}},
      .example =
          "{type: regression, covariates: [x], lags: 1, intercepts: [0, 3], slopes: [2, -1], "
          "lag_slopes: [0.8, 0.1], variances: [1, 0.5]}"};
}

Regression::Regression(const Options& options, const Context& context)
    : Copyable(context),
      covariates_(options["covariates"].as_names()),
      lags_(options["lags"].as_integer()),
      is_full_(is_correlated(options)),
      intercepts_("intercepts", Domain::real, Shape::by_state, options["intercepts"], states()),
      slopes_("slopes", Domain::real, Shape::by_state, options["slopes"], states()),
      lag_slopes_("lag_slopes", Domain::real, Shape::by_state, options["lag_slopes"], states()),
      noise_(is_full_ ? read_matrices(options["covariances"], states(), false)
                      : Parameter("variances", Domain::positive, Shape::by_state,
                                  options["variances"], states())) {
  if (covariates_.empty() && lags_ == 0)
    options.values().refuse(
        "a regression needs `covariates` or `lags`; with neither, use gaussian");
  find_width();
}

void Regression::find_width() {
  const auto columns_for = [&](const Parameter* table, std::size_t width) {
    if (table == &slopes_) return width * covariates_.size();
    if (table == &lag_slopes_) return width * width * lags_;
    return table == &noise_ && is_full_ ? width * width : width;
  };
  for (const Parameter* table : {&intercepts_, &noise_, &slopes_, &lag_slopes_}) {
    if (!table->given) continue;
    const std::size_t given = table->values.columns();
    if (width_ == 0) {
      for (width_ = 1; columns_for(table, width_ + 1) <= given && columns_for(table, 1) > 0;)
        ++width_;
    }
    if (columns_for(table, width_) == given) continue;
    throw InputError(
        table->position,
        cat(table->name, " has ", count_of(given, "value"), " for each state, and needs ",
            columns_for(table, width_), " for ", count_of(width_, "response"), ", ",
            count_of(covariates_.size(), "covariate"), " and ", count_of(lags_, "lag")));
  }
}

std::vector<ColumnSpec> Regression::columns(const Names& offered) const {
  Names responses = offered;
  for (const std::string& covariate : covariates_) std::erase(responses, covariate);
  if (responses.empty() && !offered.empty())
    throw InputError("every column is a covariate, which leaves no response; see data.columns");
  std::vector<ColumnSpec> specs = offered_columns(responses, ColumnKind::real, width_);
  const std::size_t width = specs.size();
  for (const std::string& covariate : covariates_)
    specs.push_back({.name = covariate, .is_input = true});
  for (std::size_t index = 0; index < lags_ * width; ++index) {
    specs.push_back({.name = specs[index % width].name,
                     .is_input = true,
                     .lag = index / width + 1,
                     .source_offset = specs.size() - index % width});
  }
  return specs;
}

std::vector<Parameter*> Regression::parameters() {
  std::vector<Parameter*> all = {&intercepts_};
  if (!covariates_.empty()) all.push_back(&slopes_);
  if (lags_ > 0) all.push_back(&lag_slopes_);
  all.push_back(&noise_);
  return all;
}

std::size_t Regression::free_parameters() const {
  const std::size_t mirrored = is_full_ && !noise_.frozen ? width_ * (width_ - 1) / 2 : 0;
  return Emission::free_parameters() - states().size() * mirrored;
}

void Regression::adapt(std::span<const ColumnSummary> columns) {
  width_ = (columns.size() - covariates_.size()) / (lags_ + 1);
  require_memory(64.0 * static_cast<double>(statistics_size()),
                 "the regression's sums of products");
  const auto responses = columns.first(width_);
  for (const ColumnSummary& column : columns)
    starting_variance(column);  // refuses what is too large
  floors_ = for_each_column(responses, variance_floor);
  centres_ = for_each_column(columns.subspan(width_), std::mem_fn(&ColumnSummary::mean));
  intercepts_.default_to(for_each_column(responses, std::mem_fn(&ColumnSummary::mean)), states());
  slopes_.default_to(std::vector<double>(width_ * covariates_.size()), states());
  lag_slopes_.default_to(std::vector<double>(width_ * width_ * lags_), states());
  std::vector<double> noise(is_full_ ? width_ * width_ : width_);
  for (std::size_t column = 0; column < width_; ++column)
    noise[is_full_ ? column * (width_ + 1) : column] = starting_variance(responses[column]);
  noise_.default_to(noise, states());

  slopes_.headings = covariates_;
  lag_slopes_.headings.clear();
  for (std::size_t lag = 1; lag <= lags_; ++lag) lag_slopes_.headings.push_back(cat("lag ", lag));
}

double& Regression::slope(State state, std::size_t response, std::size_t input) {
  const std::size_t count = covariates_.size();
  return input < count ? slopes_.values(state, response * count + input)
                       : lag_slopes_.values(state, response * lags_ * width_ + input - count);
}

void Regression::refresh() {
  coefficients_.assign(states().size(), Matrix(width_, 1 + inputs()));
  covariances_.assign(states().size(), Matrix(width_, width_));
  factors_.clear();
  for (State state = 0; state < std::ssize(states()); ++state) {
    for (std::size_t response = 0; response < width_; ++response) {
      const std::span<double> row = coefficients_[state].row(response);
      row[0] = intercepts_.values(state, response);
      for (std::size_t input = 0; input < inputs(); ++input)
        row[1 + input] = slope(state, response, input);
      covariances_[state](response, response) = noise_.values(state, response);
    }
    if (is_full_) covariances_[state] = Matrix(as_tile(noise_.values.row(state), width_));
    factors_.push_back(factors_of(covariances_[state].tile()));
  }
}

Matrix Regression::coefficients(State state) const {
  Matrix table(width_, side());
  for (std::size_t response = 0; response < width_; ++response) {
    table(response, 0) = intercepts_.values(state, response);
    std::ranges::copy(coefficients_[state].row(response).subspan(1), &table(response, 1 + width_));
  }
  return table;
}

void Regression::save(Setting& block) const {
  Emission::save(block);
  if (is_full_) block.set(noise_.name, save_matrices(noise_, false));
}

}  // namespace baum::gaussian
