// The data along its steps, above its decoded states and their probabilities.

#include <numeric>

#include "report/portrait.hpp"

namespace baum::report {
namespace {

constexpr std::size_t most_tracks = 2;
constexpr std::size_t most_panels = 2;
constexpr std::size_t least_steps = 150;
constexpr std::size_t most_bins = 850;
constexpr std::size_t probes_per_bin = 32;
constexpr std::size_t most_symbols = 8;
constexpr std::size_t symbol_bins = 120;
constexpr double margin = 84;

/// Consecutive sequences end to end. A long one is known only at evenly spaced steps, its probes.
class Track {
 public:
  Track(const Portrait& portrait, const Decoded& decoded, std::span<const std::size_t> sequences)
      : portrait_(portrait),
        data_(decoded.data.subset(sequences)),
        stride_(data_.steps() / (most_bins * probes_per_bin) | 1) {
    for (std::size_t index = 0, before = 0; index < sequences.size(); ++index) {
      starts_.push_back(before);
      const Symbols& path = decoded.paths[sequences[index]].front().states;
      for (std::size_t step = rows_.size() * stride_ - before; step < path.size();
           step += stride_) {
        rows_.push_back(data_[index].first + step);
        places_.push_back(portrait.places[path[step]]);
      }
      before += path.size();
    }
    bins_ = std::min(rows_.size(), most_bins);
  }

  std::string draw() const {
    std::string markup;
    for (const std::size_t column : portrait_.produced(most_panels)) {
      const Column& own = data_.observations()[column];
      markup += own.is_symbolic() ? symbol_panel(own) : number_panel(own);
    }
    Matrix decoded(rows_.size(), portrait_.coloured.size() + 1);
    for (std::size_t probe = 0; probe < rows_.size(); ++probe) decoded(probe, places_[probe]) = 1;
    Legend legend = portrait_.legend();
    if (legend.size() < portrait_.shares.size()) legend.push_back({"the others", grey});
    markup += stacked(decoded, {"decoded", Axis::Scale::linear, 0, 1, std::vector<Tick>()}, legend,
                      {wide, 18, margin, false});
    markup +=
        stacked(posteriors(),
                {"posterior", Axis::Scale::linear, 0, 1, {{{0, "0"}, {0.5, "0.5"}, {1, "1"}}}}, {},
                {wide, 80, margin});
    const std::string first = quote(data_.name(0));
    return figure(markup,
                  cat(data_.size() == 1 ? "Sequence " + first
                                        : cat("Sequences ", first, " to ",
                                              quote(data_.name(data_.size() - 1)), ", end to end"),
                      ": the data, the decoded states, and each state's probability given the "
                      "whole sequence.",
                      is_thinned() ? cat(" Each column of pixels stands for about ",
                                         count_of((data_.steps() + bins_ / 2) / bins_, "step"), '.')
                                   : ""),
                  true);
  }

 private:
  bool is_thinned() const { return bins_ < data_.steps(); }
  double length() const { return static_cast<double>(data_.steps()); }
  Axis x_axis() const { return {"step", Axis::Scale::whole, -0.5, length() - 0.5}; }
  double middle_of(std::size_t bin, std::size_t bins) const {
    return (static_cast<double>(bin) + 0.5) * length() / static_cast<double>(bins) - 0.5;
  }

  std::string finish(Plot& plot, const Axis& y) const {
    for (const std::size_t start : std::span(starts_).subspan(1)) {
      const double x = static_cast<double>(start) - 0.5;
      plot.line({{x, y.least}, {x, y.most}}, {ink, 0.6});
    }
    return plot.svg();
  }

  /// A row for each probe, and a column for each colour.
  Matrix posteriors() const {
    const Transition& transition = portrait_.model().transition();
    Matrix table(rows_.size(), portrait_.coloured.size() + 1);
    const auto probe = [&](std::size_t sequence, std::size_t first, ConstTile piece) {
      const std::size_t offset = starts_[sequence] + first;
      for (std::size_t at = (offset + stride_ - 1) / stride_; at * stride_ < offset + piece.rows;
           ++at) {
        std::ranges::fill(table.row(at), 0);
        for (State inner = 0; const double probability : piece.row(at * stride_ - offset))
          table(at, portrait_.places[transition.outer(inner++)]) += probability;
      }
    };
    portrait_.setup.inference->marginals(portrait_.problem(data_), Marginals::smoothed, probe);
    return table;
  }

  /// Each bin's means of the columns, one on another.
  std::string stacked(const Matrix& table, const Axis& y, const Legend& legend,
                      const Plot::Layout& layout) const {
    Matrix tops(table.columns(), bins_);
    for (std::size_t probe = 0; probe < table.rows(); ++probe) {
      double below = 0;
      for (std::size_t place = 0; place < table.columns(); ++place)
        tops(place, probe * bins_ / table.rows()) += below += table(probe, place);
    }
    Plot plot(x_axis(), y, legend, layout);
    const std::vector<double> totals(tops.row(tops.rows() - 1).begin(), tops.flat().end());
    // Each is drawn over the taller ones, so that no seam shows between them.
    for (std::size_t place = std::min(tops.rows(), portrait_.shares.size()); place-- > 0;) {
      std::ranges::transform(
          tops.row(place), totals, tops.row(place).begin(),
          [](double top, double total) { return std::round(400 * top / total) / 400; });
      Points outline = staircase(tops.row(place), -0.5, length() / static_cast<double>(bins_));
      outline.insert(outline.end(), {{length() - 0.5, 0}, {-0.5, 0}});
      plot.polygon(outline, portrait_.colour_at(place));
    }
    return finish(plot, y);
  }

  /// A dot for each probe at `heights`, in its state's colour.
  void add_dots(Plot& plot, std::span<const double> heights) const {
    std::vector<Points> dots(portrait_.coloured.size() + 1);
    for (std::size_t probe = 0; probe < heights.size(); ++probe)
      dots[places_[probe]].push_back({static_cast<double>(probe), heights[probe]});
    for (std::size_t place = 0; place < dots.size(); ++place)
      plot.dots(dots[place], portrait_.colour_at(place), heights.size() > 300 ? 1.7 : 2.5);
  }

  std::string number_panel(const Column& column) const {
    const Numbers numbers = column.numbers();
    std::vector<Axis> ranges(bins_);
    std::vector<double> sums(bins_);
    std::vector<double> counts(bins_);
    Axis y{column.spec.name};
    // Every step counts here, so that no spike is lost between the probes.
    for (std::size_t step = 0; const Sequence& sequence : data_.sequences()) {
      for (std::size_t row = sequence.first; row < sequence.first + sequence.length; ++row) {
        const std::size_t bin = step++ * bins_ / data_.steps();
        if (!std::isfinite(numbers[row])) continue;
        ranges[bin].cover(numbers[row]);
        sums[bin] += numbers[row];
        ++counts[bin];
      }
    }
    Points means;
    Points extremes;
    for (std::size_t bin = 0; bin < bins_; ++bin) {
      const double x = middle_of(bin, bins_);
      means.push_back({x, sums[bin] /= counts[bin]});
      for (const double value : {ranges[bin].least, ranges[bin].most}) y.cover(value);
      if (counts[bin] > 0)
        extremes.insert(extremes.end(),
                        {{x, ranges[bin].least}, {x, ranges[bin].most}, {x, std::nan("")}});
    }
    y = y.padded(0.07);
    Plot plot(x_axis(), y, {}, {wide, 130, margin, false});
    if (is_thinned()) plot.line(extremes, {"#ccc", 1.2});
    plot.line(means, {is_thinned() ? ink : grey, 0.8});
    if (!is_thinned()) add_dots(plot, sums);
    return finish(plot, y);
  }

  std::string symbol_panel(const Column& column) const {
    const Vocabulary& alphabet = *column.spec.symbols;
    std::vector<double> counts(alphabet.size());
    for (const std::size_t row : rows_) {
      if (column.symbols[row] != missing_symbol) ++counts[column.symbols[row]];
    }
    const std::vector<Symbol> shown = largest(counts, most_symbols);
    Names names;
    for (const Symbol symbol : shown) names.push_back(shorten(alphabet[symbol], 8));
    const auto place_of = [&](std::size_t row) -> std::size_t {
      return std::ranges::find(shown, column.symbols[row]) - shown.begin();
    };
    const Plot::Layout layout{wide, std::max(16 * static_cast<double>(shown.size() + 1), 64.0),
                              margin, false};
    if (!is_thinned()) {
      if (shown.size() < alphabet.size()) names.emplace_back("others");
      const Axis y = Axis::of_names("symbol", names);
      std::vector<double> heights;
      for (const std::size_t row : rows_)
        heights.push_back(column.symbols[row] == missing_symbol
                              ? std::nan("")
                              : static_cast<double>(place_of(row)));
      Plot plot(x_axis(), y, {}, layout);
      add_dots(plot, heights);
      return finish(plot, y);
    }

    // A band for each symbol, with its share of each window above and below its mean.
    const std::size_t bins = std::min(symbol_bins, rows_.size() / 25);
    Matrix shares(shown.size() + 1, bins);
    for (std::size_t probe = 0; probe < rows_.size(); ++probe)
      shares(place_of(rows_[probe]), probe * bins / rows_.size()) +=
          static_cast<double>(bins) / static_cast<double>(rows_.size());
    double reach = 1e-9;
    for (std::size_t place = 0; place < shown.size(); ++place) {
      const double mean = sum(shares.row(place)) / static_cast<double>(bins);
      for (double& share : shares.row(place)) reach = std::max(reach, std::abs(share -= mean));
    }
    const Axis y = Axis::of_names(cat("share, ±", significant(reach, 1)), names);
    Plot plot(x_axis(), y, {}, {wide, 1.8 * layout.height, margin, false});
    for (std::size_t place = 0; place < shown.size(); ++place) {
      const auto level = static_cast<double>(place);
      for (double& share : shares.row(place)) share = level + share / reach / 2;
      Points outline = staircase(shares.row(place), -0.5, length() / static_cast<double>(bins));
      outline.insert(outline.end(), {{length() - 0.5, level}, {-0.5, level}});
      plot.polygon(outline, "#777");
    }
    return finish(plot, y);
  }

  const Portrait& portrait_;
  Dataset data_;
  std::size_t stride_;
  std::size_t bins_ = 0;
  std::vector<std::size_t> starts_;  ///< Of each sequence, along the track.
  std::vector<std::size_t> rows_;    ///< Of each probe.
  std::vector<std::size_t> places_;  ///< Of each probe's decoded state, among the colours.
};

}  // namespace

std::string track_figures(const Portrait& portrait) {
  if (portrait.decoded == nullptr) return "";
  const Dataset& data = portrait.decoded->data;
  std::string markup;
  for (std::size_t track = 0, next = 0; track < most_tracks && next < data.size(); ++track) {
    std::vector<std::size_t> sequences;
    for (std::size_t steps = 0; steps < least_steps && next < data.size(); ++next)
      steps += data[sequences.emplace_back(next)].length;
    markup += Track(portrait, *portrait.decoded, sequences).draw();
  }
  return markup;
}

}  // namespace baum::report
