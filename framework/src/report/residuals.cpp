#include "baum/algorithm/residuals.hpp"

#include "baum/base/special.hpp"
#include "baum/data/excerpts.hpp"
#include "report/portrait.hpp"

namespace baum::report {
namespace {

constexpr std::size_t most_columns = 2;
constexpr std::size_t most_steps = 5000;
/// Steps times states, which bounds the work for a large model.
constexpr std::size_t most_cells = 200'000;
constexpr std::size_t most_lags = 20;
constexpr std::string_view band = "#e4e4e4";

/// `values` are in order.
std::string quantile_figure(std::span<const double> values, const std::string& name) {
  const auto count = static_cast<double>(values.size());
  Points points;
  Points upper;
  Points lower;
  for (std::size_t rank = 0; rank < values.size(); ++rank) {
    const double share = (static_cast<double>(rank) + 0.5) / count;
    const double expected = normal_quantile(share);
    if (!points.empty() && expected - points.back().x < 0.02) continue;
    const double error =
        1.96 * std::sqrt(share * (1 - share) / count) * 2.5066 * std::exp(expected * expected / 2);
    points.push_back({expected, values[rank]});
    upper.push_back({expected, expected + error});
    lower.push_back({expected, expected - error});
  }
  const Axis x =
      Axis{"standard normal quantile", Axis::Scale::linear, points.front().x, -points.front().x}
          .padded();
  Axis y{"residual of " + name, Axis::Scale::linear, x.least, x.most};
  for (const double value : {values.front(), values.back()}) y.cover(value);
  Plot plot(x, y.padded());
  upper.insert(upper.end(), lower.rbegin(), lower.rend());
  plot.polygon(upper, band);
  plot.line({{x.least, x.least}, {x.most, x.most}}, {ink, 0.8});
  plot.dots(points, colour(0));

  const double mean = sum(values) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return figure(plot.svg(),
                cat("The first ", values.size(), " one-step-ahead residuals have mean ",
                    decimals(std::round(100 * mean) / 100 + 0.0, 2), " and standard deviation ",
                    decimals(std::sqrt(squares / count), 2),
                    ". A true model gives 0 and 1, and about 95% of the points in the band."));
}

std::string correlation_figure(const Dataset& data, ConstTile residuals, double mean,
                               std::size_t count) {
  std::vector<double> products(most_lags + 1);
  std::vector<double> pairs(most_lags + 1);
  for (std::size_t first = 0; const Sequence& sequence : data.sequences()) {
    for (std::size_t step = 0; step < sequence.length; ++step) {
      for (std::size_t lag = 0; lag <= std::min(step, most_lags); ++lag) {
        const double product =
            (residuals(first + step, 0) - mean) * (residuals(first + step - lag, 0) - mean);
        if (std::isnan(product)) continue;
        products[lag] += product;
        ++pairs[lag];
      }
    }
    first += sequence.length;
  }
  const double bound = 1.96 / std::sqrt(static_cast<double>(count));
  Axis y{"autocorrelation", Axis::Scale::linear, -1.5 * bound, 1.5 * bound};
  Points points;
  for (std::size_t lag = 1; lag <= most_lags && pairs[lag] > 0; ++lag)
    y.cover(points.emplace_back(static_cast<double>(lag), products[lag] / products[0]).y);
  if (points.empty()) return "";
  const Axis x{"lag", Axis::Scale::whole, 0.3, points.back().x + 0.7};
  Plot plot(x, y.padded());
  plot.box({x.least, -bound}, {x.most, bound}, band);
  plot.line({{x.least, 0}, {x.most, 0}}, {ink, 0.8});
  for (const Point point : points) plot.line({{point.x, 0}, point}, {colour(0), 1.5});
  plot.dots(points, colour(0), 2.5);
  return figure(
      plot.svg(),
      "Their correlation over time. Bars outside the band point to memory that the model lacks.");
}

}  // namespace

std::string residual_figures(const Portrait& portrait) {
  if (portrait.decoded == nullptr) return "";
  // A forecast looks only back, so a sequence may be cut short.
  const Dataset& whole = portrait.decoded->data;
  const std::size_t steps = std::min(most_steps, most_cells / portrait.shares.size());
  Excerpts opening;
  for (std::size_t sequence = 0; sequence < whole.size() && opening.steps() < steps; ++sequence)
    opening.add(whole, sequence, 0, std::min(whole[sequence].length, steps - opening.steps()));
  if (opening.steps() < most_lags) return "";
  const Dataset data = std::move(opening).finish();
  const Matrix residuals = pseudo_residuals(*portrait.setup.inference, portrait.problem(data),
                                            portrait.random, most_columns);

  std::string markup;
  for (std::size_t index = 0; const std::size_t column : portrait.produced(most_columns)) {
    const ConstTile own = residuals.tile().slice(index++, 1);
    std::vector<double> values;
    for (std::size_t row = 0; row < own.rows; ++row) {
      if (!std::isnan(own(row, 0))) values.push_back(own(row, 0));
    }
    if (values.size() < most_lags) continue;
    std::ranges::sort(values);
    markup += quantile_figure(values, portrait.columns[column].name) +
              correlation_figure(data, own, sum(values) / static_cast<double>(values.size()),
                                 values.size());
  }
  return markup;
}

}  // namespace baum::report
