// Each state's distribution of each column, from the densities alone.

#include <numeric>

#include "baum/model/marginal.hpp"
#include "report/portrait.hpp"

namespace baum::report {
namespace {

constexpr std::size_t most_columns = 6;
constexpr std::size_t most_bars = 60;
constexpr std::size_t most_symbols = 30;
constexpr std::size_t most_symbol_rows = 30;
constexpr std::size_t curve_points = 240;

/// Values of a column, each with its decoded state.
struct Seen {
  Seen(const Portrait& portrait, std::size_t column) {
    if (portrait.decoded == nullptr) return;
    const Dataset& data = portrait.decoded->data;
    const Column& own = data.observations()[column];
    const std::size_t stride = data.steps() / (2 * Decoded::steps) | 1;
    for (std::size_t sequence = 0; sequence < data.size(); ++sequence) {
      for (std::size_t step = 0; step < data[sequence].length; step += stride) {
        const std::size_t row = data[sequence].first + step;
        if (own.is_symbolic() ? own.symbols[row] == missing_symbol
                              : !std::isfinite(own.numbers()[row]))
          continue;
        const double value = own.is_symbolic() ? own.symbols[row] : own.numbers()[row];
        values.push_back(own.spec.period > 0 ? std::remainder(value, own.spec.period) : value);
        states.push_back(portrait.decoded->paths[sequence].front().states[step]);
      }
    }
  }

  std::vector<double> values;
  std::vector<State> states;
};

std::string symbol_figure(const Portrait& portrait, std::size_t column) {
  const ColumnSpec& spec = portrait.columns[column];
  if (!spec.symbols) return "";  // an open vocabulary, and no data to take words from
  std::vector<double> numbers(spec.symbols->size());
  std::ranges::iota(numbers, 0);
  const Matrix table =
      marginal_densities(portrait.model().emission(), portrait.columns, column, numbers);
  const std::vector<State> states = largest(portrait.shares, most_symbol_rows);
  std::vector<double> peaks(numbers.size());
  for (const State state : states)
    std::ranges::transform(peaks, table.row(state), peaks.begin(),
                           [](double a, double b) { return std::max(a, b); });
  const std::vector<State> symbols = largest(peaks, most_symbols);
  Names names;
  for (const Symbol symbol : symbols) names.push_back((*spec.symbols)[symbol]);
  const Axis x = Axis::of_names(spec.name == "value" ? "symbol" : spec.name, names);
  const std::string caption = symbols.size() < numbers.size()
                                  ? cat("Each state's probability of the ", most_symbols,
                                        " likeliest of ", numbers.size(), " symbols")
                                  : "Each state's probability of each symbol";

  Matrix shown(states.size(), symbols.size());
  for (std::size_t cell = 0; cell < shown.flat().size(); ++cell)
    shown.flat()[cell] = table(states[cell / symbols.size()], symbols[cell % symbols.size()]);
  if (shown.flat().size() > most_bars || states.size() > colour_count)
    return figure(heat_map(shown, x, Axis::of_names("state", portrait.names_of(states))),
                  caption + "; darker is likelier.");
  Plot plot(x, {.title = "probability", .least = 0, .most = 1.05 * std::ranges::max(peaks)},
            portrait.legend());
  const double width = 0.76 / static_cast<double>(states.size());
  for (std::size_t state = 0; state < shown.rows(); ++state) {
    for (std::size_t symbol = 0; symbol < shown.columns(); ++symbol) {
      const double left = static_cast<double>(symbol) - 0.38 + width * static_cast<double>(state);
      plot.box({left, 0}, {left + 0.92 * width, shown(state, symbol)}, colour(state));
    }
  }
  return figure(plot.svg(), caption + '.');
}

/// Bins over the bulk of some values, so that a few far ones do not squeeze the rest.
struct Bins {
  Bins(std::vector<double> values, const ColumnSpec& spec) {
    std::ranges::sort(values);
    const double low = values[values.size() / 100];
    const double high = values[values.size() - 1 - values.size() / 100];
    first = std::max(values.front(), low - (high - low) / 2);
    double length = std::min(values.back(), high + (high - low) / 2) - first;
    if (length == 0)
      length = spec.kind == ColumnKind::count ? 0 : std::max(std::abs(first) / 10, 1e-300);
    count =
        std::clamp<std::size_t>(static_cast<std::size_t>(1.6 * std::sqrt(values.size())), 8, 60);
    width = length / static_cast<double>(count) * (1 + 1e-9);
    if (spec.kind != ColumnKind::count) return;
    first = std::floor(first) - 0.5;
    width = std::max(std::round(width), 1.0);
    count = static_cast<std::size_t>((length + 1.5) / width) + 1;
  }

  double end() const { return first + static_cast<double>(count) * width; }

  /// The density of the values for which `is_taken(index)`, as a part of them all.
  template <typename Taken>
  std::vector<double> heights(std::span<const double> values, const Taken& is_taken) const {
    std::vector<double> all(count);
    for (std::size_t index = 0; index < values.size(); ++index) {
      const double bin = std::floor((values[index] - first) / width);
      if (bin >= 0 && bin < static_cast<double>(count) && is_taken(index))
        all[static_cast<std::size_t>(bin)] += 1 / (width * static_cast<double>(values.size()));
    }
    return all;
  }

  double first;
  double width;
  std::size_t count;
};

/// Each coloured state's density times its share, and last the sum over all states.
std::vector<Points> density_curves(const Portrait& portrait, std::size_t column, const Axis& x,
                                   const Seen& seen) {
  const ColumnSpec& spec = portrait.columns[column];
  std::vector<double> grid;
  for (std::size_t point = 0; point < curve_points; ++point) {
    double value = std::lerp(x.least, x.most, (static_cast<double>(point) + 0.5) / curve_points);
    if (spec.kind == ColumnKind::count) value = std::round(value);
    if (spec.admits(value) && (grid.empty() || value > grid.back())) grid.push_back(value);
  }
  const Matrix table =
      marginal_densities(portrait.model().emission(), portrait.columns, column, grid);
  std::vector<double> shares(table.rows(), seen.states.empty() ? 1 : 0);
  for (const State state : seen.states)
    shares[state] += 1 / static_cast<double>(seen.states.size());
  std::vector<Points> curves(portrait.coloured.size() + 1);
  for (std::size_t point = 0; point < grid.size(); ++point) {
    double total = 0;
    for (std::size_t state = 0; state < table.rows(); ++state) {
      const double height = shares[state] * table(state, point);
      total += height;
      if (portrait.places[state] < portrait.coloured.size())
        curves[portrait.places[state]].push_back({grid[point], height});
    }
    curves.back().push_back({grid[point], total});
  }
  return curves;
}

std::string number_figure(const Portrait& portrait, std::size_t column) {
  const ColumnSpec& spec = portrait.columns[column];
  const Emission& emission = portrait.model().emission();
  const Seen seen(portrait, column);
  const bool has_data = !seen.values.empty();
  const std::vector<double> values =
      has_data ? seen.values
      : has_marginals(portrait.columns)
          ? typical_values(emission, portrait.columns, column, 4000 / portrait.shares.size() + 1)
          : seen.values;
  if (values.empty()) return "";
  const Bins bins(values, spec);
  const bool is_count = spec.kind == ColumnKind::count;
  const Axis x =
      Axis{spec.name, is_count ? Axis::Scale::whole : Axis::Scale::linear, bins.first, bins.end()}
          .padded(0.04);
  const std::vector<double> bars =
      bins.heights(seen.values, [](std::size_t /*index*/) { return true; });

  // Where the densities are not those of this column alone, the decoded data stands in for them.
  const bool has_densities =
      is_count ? has_marginals(portrait.columns)
               : tails_of(emission, portrait.columns, column, std::array{values[0]}).has_value() ||
                     !has_data;
  std::vector<Points> curves;
  if (has_densities) curves = density_curves(portrait, column, x, seen);
  for (std::size_t place = 0; !has_densities && place < portrait.coloured.size(); ++place) {
    const auto is_own = [&](std::size_t index) {
      return seen.states[index] == portrait.coloured[place];
    };
    curves.push_back(staircase(bins.heights(values, is_own), bins.first, bins.width));
  }
  const bool has_total = has_densities && has_data && portrait.shares.size() > 1;
  if (has_densities && !has_total) curves.pop_back();

  const double tallest = std::ranges::max(bars);
  Axis y{.title = is_count ? "probability" : "density", .least = 0, .most = tallest};
  for (const Points& curve : curves) {
    for (const Point point : curve) y.cover(has_data ? std::min(point.y, 1.5 * tallest) : point.y);
  }
  y.most *= 1.05;
  Legend legend = portrait.legend();
  if (has_total) legend.push_back({"all states", ink, true});
  Plot plot(x, y, legend);
  Points outline = staircase(bars, bins.first, bins.width);
  outline.insert(outline.end(), {{bins.end(), 0}, {bins.first, 0}});
  plot.polygon(outline, "#e0e0e0");
  if (has_total) plot.line(curves.back(), {ink, 1.1, true});
  for (std::size_t place = 0; place < portrait.coloured.size(); ++place) {
    plot.line(curves[place], {colour(place), is_count ? 1.2 : 1.8});
    if (is_count && has_densities && curves[place].size() <= 60)
      plot.dots(curves[place], colour(place));
  }
  return figure(
      plot.svg(),
      !has_data ? "Each state's distribution."
      : has_densities
          ? "Each state's distribution times its share of the decoded steps, over the data."
          : "The data, and the part of it that is decoded as each state.");
}

}  // namespace

std::string emission_figures(const Portrait& portrait) {
  std::string markup;
  for (const std::size_t column : portrait.produced(most_columns)) {
    markup += portrait.columns[column].kind == ColumnKind::symbol ? symbol_figure(portrait, column)
                                                                  : number_figure(portrait, column);
  }
  if (const std::size_t all = portrait.produced(SIZE_MAX).size();
      all > most_columns && !markup.empty())
    markup += paragraph(cat("These are the first ", most_columns, " of ", all, " columns."));
  return markup;
}

}  // namespace baum::report
