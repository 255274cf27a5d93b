#include "gaps.hpp"

#include <map>
#include <numbers>
#include <numeric>

namespace baum::gaussian {

std::vector<Gap> Gap::find_all(const Block& observations) {
  std::vector<std::size_t> doubtful;
  for (std::size_t column = 0; column < observations.width(); ++column) {
    if (observations.may_be_missing(column)) doubtful.push_back(column);
  }
  std::map<std::vector<std::size_t>, std::vector<std::size_t>> by_missing;
  std::vector<std::size_t> missing;
  for (std::size_t n = 0; n < observations.size() && !doubtful.empty(); ++n, missing.clear()) {
    std::ranges::copy_if(doubtful, std::back_inserter(missing), [&](std::size_t column) {
      return std::isnan(observations.reals(column)[n]);
    });
    if (!missing.empty()) by_missing[missing].push_back(n);
  }
  std::vector<Gap> gaps;
  for (auto& entry : by_missing) {
    Gap& gap = gaps.emplace_back();
    gap.order_.resize(observations.width());
    std::ranges::iota(gap.order_, 0);
    std::stable_partition(gap.order_.begin(), gap.order_.end(), [&](std::size_t column) {
      return !std::ranges::binary_search(entry.first, column);
    });
    gap.present_ = observations.width() - entry.first.size();
    gap.observations_ = std::move(entry.second);
  }
  return gaps;
}

Factors Gap::factors_in_order(ConstTile covariance) const {
  Matrix ordered(order_.size(), order_.size());
  for (std::size_t row = 0; row < order_.size(); ++row) {
    for (std::size_t column = 0; column < order_.size(); ++column)
      ordered(row, column) = covariance(order_[row], order_[column]);
  }
  return factors_of(ordered.tile());
}

void Gap::whiten(const Factors& factors, ConstTile centred, std::size_t n,
                 std::span<double> white) const {
  for (std::size_t row = 0; row < present_; ++row) {
    white[row] = 0;
    for (std::size_t column = 0; column <= row; ++column)
      white[row] += factors.whitener(row, column) * centred(order_[column], n);
  }
}

void Gap::log_densities(ConstTile covariance, ConstTile centred, double* out) const {
  const Factors factors = is_whole() ? Factors() : factors_in_order(covariance);
  double constant = 0;
  for (std::size_t row = 0; row < present_; ++row)
    constant -= 0.5 * std::log(2 * std::numbers::pi) + std::log(factors.root(row, row));
  std::vector<double> white(present_);
  for (const std::size_t n : observations_) {
    whiten(factors, centred, n, white);
    out[n] = constant - 0.5 * std::inner_product(white.begin(), white.end(), white.begin(), 0.0);
  }
}

void Gap::fill(ConstTile covariance, Tile centred, const double* weights, Tile scatter) const {
  const Factors factors = factors_in_order(covariance);
  std::vector<double> white(present_);
  double weight = 0;
  for (const std::size_t n : observations_) {
    whiten(factors, centred, n, white);
    for (std::size_t row = present_; row < order_.size(); ++row)
      centred(order_[row], n) =
          std::inner_product(white.begin(), white.end(), factors.root.row(row).begin(), 0.0);
    weight += weights[n];
  }
  for (std::size_t row = present_; row < order_.size(); ++row) {
    const std::span<const double> own = factors.root.row(row).subspan(present_);
    for (std::size_t other = present_; other <= row; ++other) {
      scatter(order_[row], order_[other]) +=
          weight *
          std::inner_product(own.begin(), own.end(), &factors.root.row(other)[present_], 0.0);
    }
  }
}

}  // namespace baum::gaussian
