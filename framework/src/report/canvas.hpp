#pragma once

#include <span>

#include "baum/base/text.hpp"

namespace baum::report {

struct Point {
  double x;
  double y;
};
using Points = std::vector<Point>;

struct Pen {
  std::string_view colour;
  double width = 1.5;
  bool is_dashed = false;
  double opacity = 1;
};

inline constexpr std::size_t colour_count = 10;
inline constexpr std::string_view ink = "#222";
inline constexpr std::string_view grey = "#aaa";
/// Okabe and Ito's colours, which colour-blind readers tell apart, and then a few more.
std::string_view colour(std::size_t index);

enum class Anchor : std::uint8_t { start, middle, end };

/// About how wide a text is drawn.
double width_of(std::string_view text);

/// SVG in pixels, from the top left. It carries its own styles, so it can be copied out of a page.
class Canvas {
 public:
  void line(std::span<const Point> points, const Pen& pen);
  void curve(Point from, Point first_pull, Point second_pull, Point to, const Pen& pen);
  void polygon(std::span<const Point> points, std::string_view fill, double opacity = 1);
  void box(Point corner, Point opposite, std::string_view fill, double opacity = 1);
  void dots(std::span<const Point> points, std::string_view fill, double radius);
  /// `place` is at the middle of its height.
  void text(Point place, std::string_view words, Anchor anchor = Anchor::middle,
            std::string_view fill = ink, double degrees = 0);
  /// Shows what of `other` lies within a box.
  void inset(const Canvas& other, Point corner, Point opposite);

  std::string svg(double width, double height, const std::string& label) const;

 private:
  void trace(std::span<const Point> points);
  void stroke(const Pen& pen);

  std::string markup_;
};

}  // namespace baum::report
