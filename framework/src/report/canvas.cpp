#include "report/canvas.hpp"

#include <array>
#include <cmath>

#include "report/html.hpp"

namespace baum::report {
namespace {

/// To a tenth of a pixel. What lies very far outside is drawn nearer, and clipped all the same.
std::string pixels(double value) {
  const auto tenths = std::llround(10 * std::clamp(value, -1e5, 1e5));
  std::string text = std::to_string(std::abs(tenths) / 10);
  if (tenths % 10 != 0) (text += '.') += static_cast<char>('0' + std::abs(tenths) % 10);
  return tenths < 0 ? '-' + text : text;
}

std::string pixels(Point point) { return cat(pixels(point.x), ' ', pixels(point.y)); }

bool is_finite(Point point) { return !std::isnan(point.x + point.y); }

std::string opacity_of(double opacity) {
  return opacity < 1 ? cat(" opacity=\"", decimals(opacity, 2), '"') : "";
}

}  // namespace

std::string_view colour(std::size_t index) {
  static constexpr std::array<std::string_view, colour_count> colours = {
      "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
      "#d55e00", "#5d3a9b", "#b8ae1c", "#8c564b", "#444444"};
  return index < colours.size() ? colours[index] : grey;
}

double width_of(std::string_view text) {
  double width = 0;
  for (const char byte : text) {
    const auto code = static_cast<unsigned char>(byte);
    width += code < 0x80 ? 6.4 : code < 0xc0 ? 0 : code < 0xe3 ? 8 : 12;
  }
  return width;
}

/// A point that is not a number breaks the line.
void Canvas::trace(std::span<const Point> points) {
  markup_ += "<path d=\"";
  for (bool is_down = false; const Point point : points) {
    if (is_finite(point)) (markup_ += is_down ? ' ' : 'M') += pixels(point);
    is_down = is_finite(point);
  }
}

void Canvas::stroke(const Pen& pen) {
  markup_ +=
      cat("\" fill=\"none\" stroke=\"", pen.colour, "\" stroke-width=\"", pixels(pen.width), '"',
          pen.is_dashed ? " stroke-dasharray=\"4 3\"" : "", opacity_of(pen.opacity), "/>");
}

void Canvas::line(std::span<const Point> points, const Pen& pen) {
  trace(points);
  stroke(pen);
}

void Canvas::curve(Point from, Point first_pull, Point second_pull, Point to, const Pen& pen) {
  trace({&from, 1});
  markup_ += cat('C', pixels(first_pull), ' ', pixels(second_pull), ' ', pixels(to));
  stroke(pen);
}

void Canvas::polygon(std::span<const Point> points, std::string_view fill, double opacity) {
  trace(points);
  markup_ += cat("\" fill=\"", fill, '"', opacity_of(opacity), "/>");
}

void Canvas::box(Point corner, Point opposite, std::string_view fill, double opacity) {
  polygon(std::array{corner, Point{opposite.x, corner.y}, opposite, Point{corner.x, opposite.y}},
          fill, opacity);
}

// A line of no length with round ends is the shortest way to write a dot.
void Canvas::dots(std::span<const Point> points, std::string_view fill, double radius) {
  markup_ += "<path stroke-linecap=\"round\" d=\"";
  for (const Point point : points) {
    if (is_finite(point)) markup_ += cat('M', pixels(point), "h0");
  }
  stroke({fill, 2 * radius});
}

void Canvas::text(Point place, std::string_view words, Anchor anchor, std::string_view fill,
                  double degrees) {
  static constexpr std::array anchors = {"start", "middle", "end"};
  markup_ += cat("<text transform=\"translate(", pixels(place), ')',
                 degrees != 0 ? cat("rotate(", pixels(degrees), ')') : "",
                 "\" y=\"4\" text-anchor=\"", anchors[static_cast<std::size_t>(anchor)],
                 "\" fill=\"", fill, "\">", escape(words), "</text>");
}

void Canvas::inset(const Canvas& other, Point corner, Point opposite) {
  const Point size{opposite.x - corner.x, opposite.y - corner.y};
  markup_ += cat("<svg x=\"", pixels(corner.x), "\" y=\"", pixels(corner.y), "\" width=\"",
                 pixels(size.x), "\" height=\"", pixels(size.y), "\" viewBox=\"", pixels(corner),
                 ' ', pixels(size), "\">", other.markup_, "</svg>");
}

std::string Canvas::svg(double width, double height, const std::string& label) const {
  return cat(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" aria-label=\"", escape(label),
      "\" width=\"", pixels(width), "\" height=\"", pixels(height), "\" viewBox=\"0 0 ",
      pixels({width, height}),
      "\" font-family=\"Helvetica, Arial, sans-serif\" font-size=\"12\" stroke-linejoin=\"round\">",
      markup_, "</svg>");
}

}  // namespace baum::report
