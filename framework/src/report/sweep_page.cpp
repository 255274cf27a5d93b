#include <map>

#include "baum/experiment/yaml.hpp"
#include "report/html.hpp"
#include "report/pages.hpp"
#include "report/plot.hpp"

namespace baum {
namespace {

using namespace report;

constexpr std::size_t most_rows = 200;
constexpr std::size_t most_axes = 4;
constexpr std::size_t most_criteria = 4;
constexpr std::size_t most_seeds_drawn = 5;
constexpr std::size_t most_points = 200;
/// Closer than this to the best likelihood is as good as there.
constexpr double least_gap = 1e-3;

/// The labels of a variant's values on the axes that `is_named` accepts.
template <typename Named>
std::string name_of(const SweepPlan& plan, std::size_t variant, const Named& is_named) {
  const std::vector<std::size_t> choices = plan.choices(variant * plan.repeats());
  Names parts;
  for (std::size_t axis = 0; axis < plan.axes().size(); ++axis) {
    if (!is_named(axis)) continue;
    const std::string& key = plan.axes()[axis].key;
    const std::string& label = plan.axes()[axis].short_labels[choices[axis]];
    parts.push_back(parse_number(label) ? cat(key.substr(key.rfind('.') + 1), ' ', label) : label);
  }
  return list_of(parts);
}

/// A series for each combination of the other keys, the best ones first.
std::string criterion_figure(const Ranking& ranking, std::size_t axis, const std::string& metric) {
  const SweepPlan& plan = ranking.plan();
  const SweepPlan::Axis& swept = plan.axes()[axis];
  Legend legend;
  std::vector<std::map<std::size_t, Spread>> series;
  Axis y{metric};
  for (const std::size_t variant : ranking.order()) {
    const std::string name =
        name_of(plan, variant, [&](std::size_t other) { return other != axis; });
    const std::size_t place = std::ranges::find(legend, name, &Key::name) - legend.begin();
    if (place == colour_count) continue;
    if (place == legend.size()) legend.push_back({name, colour(place)});
    series.resize(legend.size());
    const Spread own = series[place][plan.choices(variant * plan.repeats())[axis]] =
        ranking.spread(variant, metric);
    for (const double value : {own.mean, own.mean - own.deviation, own.mean + own.deviation})
      y.cover(value);
  }
  if (y.least > y.most) return "";
  y.cover(y.most + 1e-6 * std::abs(y.most));  // differences below this are rounding
  const bool is_ordered = std::ranges::all_of(
      swept.labels, [](const auto& own) { return parse_number(own).has_value(); });
  Plot plot(Axis::of_names(swept.key, swept.short_labels), y.padded(0.08),
            legend.size() > 1 ? legend : Legend());
  for (std::size_t place = 0; place < series.size(); ++place) {
    const auto count = static_cast<double>(series.size());
    const double shift =
        (static_cast<double>(place) - (count - 1) / 2) * std::min(0.08, 0.5 / count);
    Points means;
    Points bars;
    for (const auto& [choice, own] : series[place]) {
      const double x = means.emplace_back(static_cast<double>(choice) + shift, own.mean).x;
      bars.insert(
          bars.end(),
          {{x, own.mean - own.deviation}, {x, own.mean + own.deviation}, {x, std::nan("")}});
    }
    if (is_ordered) plot.line(means, {colour(place), 1.5});
    plot.line(bars, {colour(place), 1.2});
    plot.dots(means, colour(place), means.size() > 50 ? 1.5 : 3.5);
  }
  return figure(plot.svg(), cat(plan.repeats() > 1 ? cat("Means and standard deviations over ",
                                                         plan.repeats(), " seeds.")
                                                   : "",
                                plan.variants() > colour_count * swept.values.size()
                                    ? " Only the best combinations are drawn."
                                    : ""));
}

std::string criterion_figures(const Ranking& ranking) {
  Names metrics = ranking.compared();
  std::erase_if(metrics, [&](const std::string& own) {
    return own != ranking.criterion() && (own == "train.aic" || own == "iterations");
  });
  if (metrics.size() > most_criteria) metrics.resize(most_criteria);
  std::string markup;
  for (std::size_t axis = 0, drawn = 0; axis < ranking.plan().axes().size() && drawn < most_axes;
       ++axis) {
    if (ranking.plan().axes()[axis].values.size() == 1) continue;
    ++drawn;
    for (const std::string& metric : metrics) markup += criterion_figure(ranking, axis, metric);
  }
  return markup;
}

/// Where algorithms are swept, it compares them on the best variant's model.
std::string race_figure(const Ranking& ranking, const std::filesystem::path& folder) {
  const SweepPlan& plan = ranking.plan();
  const auto is_algorithm = [](const SweepPlan::Axis& axis) {
    return axis.key.starts_with("trainer") || axis.key.starts_with("inference");
  };
  const bool has_one_model = plan.axes().empty() || std::ranges::any_of(plan.axes(), is_algorithm);
  const auto varies = [&](std::size_t axis) {
    return !has_one_model || is_algorithm(plan.axes()[axis]);
  };
  const auto fixed_part = [&](std::size_t variant) {
    return name_of(plan, variant, std::not_fn(varies));
  };

  Legend legend;
  std::vector<std::pair<std::size_t, Points>> curves;
  Axis x{"seconds", Axis::Scale::logarithmic};
  Axis likelihoods{"log-likelihood"};
  for (const std::size_t variant : ranking.order()) {
    if (legend.size() == colour_count || fixed_part(variant) != fixed_part(ranking.order().front()))
      continue;
    for (const RunRecord& run :
         ranking.runs_of(variant).first(std::min(plan.repeats(), most_seeds_drawn))) {
      const std::vector<Iterate> history =
          run.error.empty() ? read_history(folder / run.folder) : std::vector<Iterate>();
      Points& curve = curves.emplace_back(legend.size(), Points()).second;
      for (std::size_t index = 0; index < history.size(); index += 1 + index * 8 / most_points)
        curve.push_back({history[index].seconds, history[index].log_likelihood});
      if (!history.empty())
        curve.push_back({history.back().seconds, history.back().log_likelihood});
      for (const Point point : curve) {
        x.cover(point.x);
        likelihoods.cover(point.y);
      }
    }
    legend.push_back({name_of(plan, variant, varies), colour(legend.size())});
  }
  if (x.least >= x.most) return "";
  const Axis gaps{"log-likelihood short of the best", Axis::Scale::logarithmic, least_gap,
                  std::max(likelihoods.most - likelihoods.least, 1.0)};
  Plot plot(x.padded(0.02), (has_one_model ? gaps : likelihoods).padded(),
            plan.axes().empty() ? Legend() : legend, {wide, 280});
  for (auto& [place, curve] : curves) {
    for (Point& point : curve)
      point.y = has_one_model ? std::max(likelihoods.most - point.y, least_gap) : point.y;
    plot.line(curve, {colour(place), 1.4, false, plan.repeats() > 1 ? 0.7 : 1});
    if (!curve.empty()) plot.dots({curve.back()}, colour(place), 3);
  }
  const std::string fixed = fixed_part(ranking.order().front());
  return figure(plot.svg(),
                cat("The restart that gave each model, against the time spent on it, leaving out "
                    "earlier stages",
                    fixed.empty() ? "" : ", with " + fixed, '.',
                    plan.repeats() > 1 ? " There is a line for each seed." : ""),
                true);
}

}  // namespace

std::string sweep_page(const std::string& title, const std::string& account, const Ranking& ranking,
                       const std::filesystem::path& folder) {
  const SweepPlan& plan = ranking.plan();
  Names links;
  std::string failures;
  for (std::size_t listed = 0; const std::size_t variant : ranking.order()) {
    std::string& link = links.emplace_back();
    for (std::size_t run = variant * plan.repeats();
         const RunRecord& own : ranking.runs_of(variant)) {
      if (own.error.empty() && (link.empty() || &own == ranking.best()))
        link = own.folder + "/report.html";
      if (!own.error.empty() && listed++ < most_rows)
        failures += paragraph(shorten(cat(plan.describe(run), ": ", own.error), 1000));
      ++run;
    }
  }
  std::string rows = table(ranking.in_brief(most_rows), links);
  rows += paragraph(cat(
      "Each rank leads to a run's own report.",
      plan.repeats() > 1 ? " Cells have the mean and the standard deviation over the seeds." : "",
      plan.variants() > most_rows ? " ranking.tsv has the rest." : ""));
  for (const std::string& caveat : ranking.caveats()) rows += paragraph(caveat);
  return page(title, facts({{"sweep", account}, {"ranked by", ranking.criterion()}}) +
                         section("Ranking", rows) + section("Failed runs", failures) +
                         section("Criteria", criterion_figures(ranking)) +
                         section("Convergence", race_figure(ranking, folder)) +
                         section("Config", listing(write_yaml(plan.whole()))));
}

}  // namespace baum
