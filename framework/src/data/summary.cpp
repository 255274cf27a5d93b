#include <cmath>
#include <numeric>

#include "baum/base/kernels.hpp"
#include "baum/data/dataset.hpp"

namespace baum {
namespace {

constexpr std::size_t resolution_sample = 1 << 12;
constexpr std::size_t block_steps = 1024;

/// Of values in order.
double least_gap(std::span<const double> values) {
  double least = 0;
  for (std::size_t index = 1; index < values.size(); ++index) {
    const double gap = values[index] - values[index - 1];
    if (gap > 0 && (least == 0 || gap < least)) least = gap;
  }
  return least;
}

/// Of distinct values in order.
double peak_width(std::span<const double> values) {
  const std::size_t reach =
      std::min(std::max<std::size_t>(values.size() / 32, 4), values.size() - 1);
  double least = HUGE_VAL;
  for (std::size_t first = 0; first + reach < values.size(); ++first)
    least = std::min(least, values[first + reach] - values[first]);
  return reach == 0 ? 0 : least * static_cast<double>(values.size()) / static_cast<double>(reach);
}

/// One column's summary, which grows a block at a time.
class Tally {
 public:
  Tally(const ColumnSpec& spec, std::size_t steps)
      : summary_{spec}, sample_stride_(steps / resolution_sample + 1) {
    if (spec.is_open && spec.symbols) summary_.frequencies.resize(spec.symbols->size());
  }

  void add(const Block& block, std::size_t column) {
    if (block.is_symbolic(column)) {
      summary_.present += block.size() - std::ranges::count(block.symbols(column), missing_symbol);
      for (const Symbol symbol :
           block.symbols(column).first(summary_.spec.is_open ? block.size() : 0)) {
        if (symbol != missing_symbol) ++summary_.frequencies[symbol];
      }
    } else if (block.may_be_missing(column)) {
      present_.assign(block.reals(column).begin(), block.reals(column).end());
      std::erase_if(present_, [](double value) { return std::isnan(value); });
      if (!present_.empty()) add(present_);
    } else {
      add(block.reals(column));
    }
  }

  ColumnSummary finish() {
    if (sample_.empty()) return summary_;
    summary_.mean = sample_[0] + offset_;
    summary_.variance = squares_ / static_cast<double>(summary_.present);
    std::ranges::sort(sample_);
    summary_.median = sample_[sample_.size() / 2];
    summary_.robust_deviation =
        (sample_[3 * sample_.size() / 4] - sample_[sample_.size() / 4]) / 1.349;
    summary_.resolution = least_gap(sample_);
    if (summary_.resolution == 0) summary_.resolution = std::sqrt(summary_.variance);
    sample_.erase(std::unique(sample_.begin(), sample_.end()), sample_.end());
    summary_.peak_width = peak_width(sample_);
    return summary_;
  }

 private:
  // Sums are taken about one of the values, so that a constant column has no variance at all.
  void add(std::span<const double> values) {
    const std::size_t end = summary_.present + values.size();
    while (sample_.size() * sample_stride_ < end)
      sample_.push_back(values[sample_.size() * sample_stride_ - summary_.present]);
    const auto total = [&](const auto& term) {
      return std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(), term);
    };
    const Extent extent = extent_of(values);
    summary_.least = summary_.present == 0 ? extent.least : std::min(summary_.least, extent.least);
    summary_.most = summary_.present == 0 ? extent.most : std::max(summary_.most, extent.most);
    const double origin = sample_[0];
    const auto count = static_cast<double>(values.size());
    const double own = total([=](double x) { return x - origin; }) / count;
    const double share = count / static_cast<double>(end);
    squares_ += total([=](double x) { return (x - origin - own) * (x - origin - own); }) +
                (own - offset_) * (own - offset_) * share * static_cast<double>(summary_.present);
    offset_ += (own - offset_) * share;
    summary_.present = end;
  }

  ColumnSummary summary_;
  std::size_t sample_stride_;
  std::vector<double> sample_;
  std::vector<double> present_;
  double offset_ = 0;  ///< Of the mean from the first value.
  double squares_ = 0;
};

}  // namespace

std::vector<Symbol> ColumnSummary::commonest(std::size_t least_frequency) const {
  std::vector<Symbol> symbols;
  for (Symbol symbol = 0; symbol < std::ssize(frequencies); ++symbol) {
    if (frequencies[symbol] >= least_frequency) symbols.push_back(symbol);
  }
  std::ranges::sort(symbols, [&](Symbol a, Symbol b) {
    return std::tie(frequencies[b], (*spec.symbols)[a]) <
           std::tie(frequencies[a], (*spec.symbols)[b]);
  });
  return symbols;
}

std::vector<ColumnSummary> Dataset::summarise(std::span<const Column> columns) const {
  std::vector<Tally> tallies;
  for (const Column& column : columns) tallies.emplace_back(column.spec, steps_);
  Blocks blocks;
  for (auto next = sequences_.begin(); next != sequences_.end() && !columns.empty();) {
    Sequence run = *next;
    for (++next; next != sequences_.end() && next->first == run.first + run.length; ++next)
      run.length += next->length;
    blocks.open(columns, {&run, 1});
    for (std::size_t first = 0; first < run.length; first += block_steps) {
      const Block block = blocks.at(first, std::min(block_steps, run.length - first));
      for (std::size_t column = 0; column < columns.size(); ++column)
        tallies[column].add(block, column);
    }
  }
  std::vector<ColumnSummary> summaries;
  for (Tally& tally : tallies) summaries.push_back(tally.finish());
  return summaries;
}

}  // namespace baum
