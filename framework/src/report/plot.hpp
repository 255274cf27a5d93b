#pragma once

#include "baum/base/matrix.hpp"
#include "report/axis.hpp"
#include "report/canvas.hpp"

namespace baum::report {

inline constexpr double narrow = 470;
inline constexpr double wide = 960;

struct Key {
  std::string name;
  std::string_view colour;
  bool is_dashed = false;
};
using Legend = std::vector<Key>;

/// Marks between two axes, under a legend.
class Plot {
 public:
  struct Layout {
    double width = narrow;
    double height = 200;  ///< Of the space between the axes.
    double left = 0;      ///< The margin, for plots that must line up; 0 fits it to the labels.
    bool shows_x = true;
  };

  Plot(const Axis& x, const Axis& y, const Legend& legend, const Layout& layout);
  Plot(const Axis& x, const Axis& y, const Legend& legend = {}) : Plot(x, y, legend, Layout()) {}

  void line(const Points& points, const Pen& pen) { marks_.line(placed(points), pen); }
  void dots(const Points& points, std::string_view fill, double radius = 2) {
    marks_.dots(placed(points), fill, radius);
  }
  void polygon(const Points& points, std::string_view fill, double opacity = 1) {
    marks_.polygon(placed(points), fill, opacity);
  }
  void box(Point corner, Point opposite, std::string_view fill, double opacity = 1) {
    marks_.box(placed(corner), placed(opposite), fill, opacity);
  }

  std::string svg() const;

 private:
  Point placed(Point point) const;
  Points placed(Points points) const;
  void draw_legend(const Legend& legend);
  void draw_x_axis();
  void draw_y_axis(const std::vector<Tick>& ticks);

  Axis x_;
  Axis y_;
  Layout layout_;
  Point corner_{};  ///< Top left of the space between the axes.
  Point opposite_{};
  double bottom_ = 0;
  Canvas frame_;
  Canvas marks_;
};

/// The outline of bins of equal width from `first` on, at those heights.
Points staircase(std::span<const double> heights, double first, double width);

/// A table of probabilities as shades, with a row for each of `y`'s names from the top.
std::string heat_map(const Matrix& values, const Axis& x, Axis y);

}  // namespace baum::report
