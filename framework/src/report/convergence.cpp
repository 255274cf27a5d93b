#include "report/portrait.hpp"

namespace baum::report {
namespace {

constexpr std::size_t most_points = 20'000;
constexpr std::size_t most_restarts = 200;

/// Every early iteration, and ever fewer of the later ones.
Points curve_of(const Restart& restart, std::size_t most) {
  const double growth =
      std::pow(static_cast<double>(restart.history.size()), 1 / static_cast<double>(most));
  Points points;
  for (const Iterate& iterate : restart.history) {
    const auto x = static_cast<double>(iterate.iteration);
    if (x > 0 &&
        (points.empty() || x >= growth * points.back().x || &iterate == &restart.history.back()))
      points.push_back({x, iterate.objective});
  }
  return points;
}

/// The restarts of one stage. `best` may point outside them.
std::string stage_figure(std::span<const Restart> restarts, const Restart* best,
                         const std::string& objective) {
  const std::size_t shown = std::min(restarts.size(), most_restarts);
  const bool is_sampled = restarts[0].stop_reason == "sampled";
  Axis x{"iteration", Axis::Scale::whole};
  Axis y{objective};
  std::vector<Points> curves;
  for (const Restart& restart : restarts) {
    const bool is_drawn = curves.size() < shown || &restart == best;
    curves.push_back(is_drawn ? curve_of(restart, std::min<std::size_t>(most_points / shown,
                                                                        is_sampled ? 2000 : 150))
                              : Points());
    // A collapsed restart may lie any distance above the others, and the first steps far below.
    if (restart.floors > best->floors || curves.back().empty()) continue;
    for (const Point point : curves.back()) {
      x.cover(point.x);
      if (point.x >= std::min(curves.back().back().x, restarts.size() > 1 ? 3.0 : 1.0))
        y.cover(point.y);
    }
  }
  if (x.most <= 1) return "";
  if (x.most > 40 && !is_sampled) x.scale = Axis::Scale::logarithmic;

  Legend legend;
  if (restarts.size() > 1) legend = {{"chosen", colour(0)}, {"other restarts", grey}};
  if (std::ranges::any_of(restarts, [&](const Restart& own) { return own.floors > best->floors; }))
    legend.push_back({"collapsed", colour(5), true});
  Plot plot(x.padded(0.02), y.padded(), legend, {.height = 240});
  const auto draw = [&](const Restart& restart, const Pen& pen) {
    const Points& curve = curves[&restart - restarts.data()];
    if (curve.empty()) return;
    plot.line(curve, pen);
    plot.dots({curve.back()}, pen.colour, pen.width + 1);
  };
  for (const Restart& restart : restarts)
    draw(restart, restart.floors > best->floors ? Pen{colour(5), 1, true} : Pen{grey, 1});
  draw(*best, {colour(0), is_sampled ? 1.0 : 2.0});

  const double top = best->history.back().objective;
  const auto agreeing = std::ranges::count_if(restarts, [&](const Restart& own) {
    return !own.history.empty() && std::abs(own.history.back().objective - top) < 0.1;
  });
  const auto dropped = std::ranges::count(restarts, "dropped", &Restart::stop_reason);
  std::string caption =
      is_sampled ? "The first chain's draws, and last their mean." : "The climb of the objective.";
  if (restarts.size() > 1) {
    caption =
        cat(agreeing, " of ", restarts.size(), " restarts came within 0.1 of the chosen one",
            dropped > 0 ? cat("; ", dropped, " were dropped early, as they fell behind.") : ".");
  }
  return figure(plot.svg(), best->goes_on ? "The last stage of the fit. " + caption : caption);
}

}  // namespace

std::string convergence_figure(std::span<const Restart> restarts, std::size_t best,
                               const std::string& objective) {
  if (restarts.empty() || restarts[best].history.empty()) return "";
  const auto name_for = [&](const Restart& own) {
    return own.history.back().objective == own.history.back().log_likelihood ? "log-likelihood"
                                                                             : objective;
  };
  const auto starts = restarts.first(std::ranges::count(restarts, false, &Restart::goes_on));
  if (best < starts.size()) return stage_figure(starts, &restarts[best], name_for(restarts[best]));
  const Restart& leader = *std::ranges::min_element(starts, {}, [](const Restart& own) {
    return std::tuple(own.stop_reason == "failed", own.floors,
                      own.history.empty() ? 0 : -own.history.back().objective);
  });
  return stage_figure(starts, &leader, "objective of the first stage") +
         stage_figure(restarts.subspan(best, 1), &restarts[best], name_for(restarts[best]));
}

}  // namespace baum::report
