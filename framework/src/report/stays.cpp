#include "report/portrait.hpp"

namespace baum::report {
namespace {

constexpr double most_points = 80;

/// The share of the stays that last at least so long.
Points survival_of(std::vector<std::size_t> lengths) {
  std::ranges::sort(lengths);
  Points points;
  const auto count = static_cast<double>(lengths.size());
  const double growth =
      lengths.empty() ? 1 : std::pow(static_cast<double>(lengths.back()), 1 / most_points);
  for (std::size_t index = 0; index < lengths.size(); ++index) {
    const auto length = static_cast<double>(lengths[index]);
    const bool is_new = index == 0 || lengths[index] > lengths[index - 1];
    if (is_new &&
        (points.empty() || length >= growth * points.back().x || lengths[index] == lengths.back()))
      points.push_back({length, 1 - static_cast<double>(index) / count});
  }
  return points;
}

}  // namespace

std::string stay_figure(const Portrait& portrait) {
  if (portrait.decoded == nullptr || portrait.shares.size() == 1) return "";
  std::vector<std::vector<std::size_t>> lengths(portrait.coloured.size());
  for (const Paths& paths : portrait.decoded->paths) {
    for_each_segment(paths.front().states, [&](const Segment& segment) {
      if (const std::size_t place = portrait.places[segment.state]; place < lengths.size())
        lengths[place].push_back(segment.end - segment.start);
    });
  }
  Axis x{"length of stay, in steps", Axis::Scale::whole, 1, 2};
  Axis y{"share that last so long", Axis::Scale::logarithmic, 0.1, 1};
  std::vector<Points> curves;
  for (std::vector<std::size_t>& own : lengths) {
    for (const Point point : curves.emplace_back(survival_of(std::move(own)))) {
      x.cover(point.x);
      y.cover(point.y);
    }
  }
  // Only a plain chain has geometric stays, which are straight lines here.
  const Transition& transition = portrait.model().transition();
  const bool is_geometric = transition.outer_states().empty() && transition.covariates().empty();
  Legend legend = portrait.legend();
  if (is_geometric && portrait.long_run) legend.push_back({"model", ink, true});
  Plot plot(x.padded(0.03), y.padded(), legend);
  for (std::size_t place = 0; place < curves.size(); ++place) {
    plot.dots(curves[place], colour(place), 2.5);
    if (!is_geometric || !portrait.long_run) continue;
    const double staying = 1 - 1 / portrait.long_run->stays[portrait.coloured[place]];
    const double end =
        staying < 1 ? std::min(x.most, 1 + std::log(y.least / 2) / std::log(staying)) : x.most;
    plot.line({{1, 1}, {end, std::pow(staying, end - 1)}}, {colour(place), 1.2, true});
  }
  return figure(plot.svg(),
                "The decoded stays, with those that a sequence's ends cut short. A decoder passes "
                "over brief visits, so its stays tend to be longer than the model's.");
}

}  // namespace baum::report
