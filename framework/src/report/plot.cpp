#include "report/plot.hpp"

#include <array>

#include "report/html.hpp"

namespace baum::report {
namespace {

constexpr double tick_length = 4;
constexpr double line_height = 17;
constexpr double right_margin = 22;
constexpr Pen rule{ink, 0.8};

double widest(const std::vector<Tick>& ticks) {
  double width = 0;
  for (const Tick& tick : ticks) width = std::max(width, width_of(tick.label));
  return width;
}

}  // namespace

Plot::Plot(const Axis& x, const Axis& y, const Legend& legend, const Layout& layout)
    : x_(x.padded(0)), y_(y.padded(0)), layout_(layout) {
  const double count = std::max(layout.height / 42, 2.5);
  std::vector<Tick> ticks = y_.choose_ticks(count);
  // Labels that outgrow a fixed margin are given as distances from the first.
  if (layout.left > 0 && !y_.ticks && widest(ticks) > layout.left - 24) {
    const double origin = ticks[0].value;
    y_.title = cat(shorten(y_.title, 6), " − ", significant(origin, 13));
    ticks = Axis{"", y_.scale, y_.least - origin, y_.most - origin}.choose_ticks(count);
    for (Tick& tick : ticks) tick.value += origin;
  }
  corner_ = {layout.left > 0 ? layout.left : widest(ticks) + 32, 8};
  opposite_.x = layout.width - right_margin;
  draw_legend(legend);
  opposite_.y = corner_.y + layout.height;
  bottom_ = opposite_.y + 5;
  draw_y_axis(ticks);
  if (layout.shows_x) draw_x_axis();
}

void Plot::draw_legend(const Legend& legend) {
  constexpr std::size_t longest_name = 56;
  constexpr double swatch = 14;
  Point next{corner_.x, 9};
  for (const Key& key : legend) {
    const std::string name = shorten(key.name, longest_name);
    if (next.x > corner_.x && next.x + swatch + width_of(name) > opposite_.x)
      next = {corner_.x, next.y + line_height};
    frame_.line(std::array{next, Point{next.x + swatch, next.y}},
                {key.colour, key.is_dashed ? 1.5 : 4, key.is_dashed});
    frame_.text({next.x + swatch + 5, next.y}, name, Anchor::start);
    next.x += swatch + width_of(name) + 16;
    corner_.y = next.y + line_height;
  }
}

void Plot::draw_y_axis(const std::vector<Tick>& ticks) {
  if (!ticks.empty()) frame_.line(std::array{corner_, Point{corner_.x, opposite_.y}}, rule);
  for (const Tick& tick : ticks) {
    const double y = placed({x_.least, tick.value}).y;
    frame_.line(std::array{Point{corner_.x - tick_length, y}, Point{corner_.x, y}}, rule);
    frame_.text({corner_.x - tick_length - 3, y}, tick.label, Anchor::end);
  }
  const double middle = (corner_.y + opposite_.y) / 2;
  if (ticks.empty())
    return frame_.text({corner_.x - tick_length - 3, middle}, y_.title, Anchor::end);
  frame_.text({9, middle}, shorten(y_.title, static_cast<std::size_t>(layout_.height / 5.5)),
              Anchor::middle, ink, -90);
}

void Plot::draw_x_axis() {
  const double length = opposite_.x - corner_.x;
  std::vector<Tick> ticks = x_.choose_ticks(length / 70);
  if (widest(ticks) > 50) ticks = x_.choose_ticks(length / (widest(ticks) + 45));
  const bool is_slanted =
      x_.ticks && (widest(ticks) + 4) * static_cast<double>(ticks.size()) > length;
  const auto stride = static_cast<std::size_t>(static_cast<double>(ticks.size()) * 11 / length) + 1;
  frame_.line(std::array{Point{corner_.x, opposite_.y}, opposite_}, rule);
  for (std::size_t index = 0; index < ticks.size(); index += stride) {
    const double x = placed({ticks[index].value, y_.least}).x;
    const double half = width_of(ticks[index].label) / 2;
    frame_.line(std::array{Point{x, opposite_.y}, Point{x, opposite_.y + tick_length}}, rule);
    frame_.text({is_slanted ? x : std::min(x, layout_.width - half), opposite_.y + 13},
                ticks[index].label, is_slanted ? Anchor::end : Anchor::middle, ink,
                is_slanted ? -55 : 0);
  }
  bottom_ = opposite_.y + (is_slanted ? 0.82 * widest(ticks) + 36 : 42);
  frame_.text({corner_.x + length / 2, bottom_ - 10}, shorten(x_.title, 60));
}

Point Plot::placed(Point point) const {
  return {corner_.x + x_.share(point.x) * (opposite_.x - corner_.x),
          opposite_.y - y_.share(point.y) * (opposite_.y - corner_.y)};
}

Points Plot::placed(Points points) const {
  for (Point& point : points) point = placed(point);
  return points;
}

std::string Plot::svg() const {
  Canvas whole = frame_;
  whole.inset(marks_, corner_, opposite_);
  return whole.svg(layout_.width, bottom_, cat(y_.title, " against ", x_.title));
}

Points staircase(std::span<const double> heights, double first, double width) {
  Points points;
  for (std::size_t bin = 0; bin < heights.size(); ++bin) {
    const double left = first + static_cast<double>(bin) * width;
    if (bin > 0 && std::abs(heights[bin] - points.back().y) <= 1e-4 * heights[bin]) {
      points.back().x = left + width;
    } else {
      points.insert(points.end(), {{left, heights[bin]}, {left + width, heights[bin]}});
    }
  }
  return points;
}

std::string heat_map(const Matrix& values, const Axis& x, Axis y) {
  const auto rows = static_cast<double>(values.rows());
  if (y.ticks) {
    for (Tick& tick : *y.ticks) tick.value = rows - 1 - tick.value;
  }
  Plot plot(x, y, {}, {.height = std::max(13 * rows, 80.0)});
  const double top = std::ranges::max(values.flat());
  for (std::size_t row = 0; row < values.rows(); ++row) {
    for (std::size_t column = 0; column < values.columns(); ++column) {
      const Point centre{static_cast<double>(column), rows - 1 - static_cast<double>(row)};
      if (const double shade = std::sqrt(values(row, column) / top); shade > 0.02)
        plot.box({centre.x - 0.5, centre.y - 0.5}, {centre.x + 0.5, centre.y + 0.5}, "#08457e",
                 shade);
    }
  }
  return plot.svg();
}

}  // namespace baum::report
