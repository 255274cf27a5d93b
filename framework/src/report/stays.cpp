#include <map>

#include "report/portrait.hpp"

namespace baum::report {
namespace {

constexpr double most_points = 80;

/// How many stays have each length.
using Stays = std::map<std::size_t, double>;

/// The share of the stays that last at least so long.
Points survival_of(const Stays& stays) {
  if (stays.empty()) return {};
  double all = 0;
  for (const auto& [length, count] : stays) all += count;
  const auto longest = static_cast<double>(stays.rbegin()->first);
  const double growth = std::pow(longest, 1 / most_points);
  Points points;
  for (double left = all; const auto& [steps, count] : stays) {
    const auto length = static_cast<double>(steps);
    if (points.empty() || length >= growth * points.back().x || length == longest)
      points.push_back({length, left / all});
    left -= count;
  }
  return points;
}

}  // namespace

std::string stay_figure(const Portrait& portrait) {
  if (portrait.decoded == nullptr || portrait.shares.size() == 1) return "";
  std::vector<Stays> lengths(portrait.coloured.size());
  for (const Paths& paths : portrait.decoded->paths) {
    for_each_segment(paths.front().states, [&](const Segment& segment) {
      if (const std::size_t place = portrait.places[segment.state]; place < lengths.size())
        ++lengths[place][segment.end - segment.start];
    });
  }
  Axis x{"length of stay, in steps", Axis::Scale::whole, 1, 2};
  Axis y{"share that last so long", Axis::Scale::logarithmic, 0.1, 1};
  std::vector<Points> curves;
  for (const Stays& own : lengths) {
    for (const Point point : curves.emplace_back(survival_of(own))) {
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
