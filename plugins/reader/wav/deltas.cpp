#include "deltas.hpp"

#include <numeric>

namespace baum::wav {
namespace {

/// Least squares is a projection on the polynomial that is orthogonal to all lower ones.
std::vector<double> derivative_weights(std::size_t order, std::size_t width) {
  const double reach = static_cast<double>(width - 1) / 2;
  const double mean_square = reach * (reach + 1) / 3;
  std::vector<double> weights(width);
  for (std::size_t index = 0; index < width; ++index) {
    const double offset = index - reach;
    weights[index] = order == 1 ? offset : (offset * offset - mean_square) / 2;
  }
  const double norm = std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
  for (double& weight : weights) weight /= norm;
  return weights;
}

}  // namespace

void differentiate(const ConstTile& values, std::size_t order, std::size_t width, const Tile& out) {
  const std::vector<double> weights = derivative_weights(order, width);
  std::vector<double> padded;
  out.fill(0);
  for (std::size_t row = 0; row < values.rows; ++row) {
    const std::span<const double> own = values.row(row);
    padded.assign(width / 2, own.front());
    padded.insert(padded.end(), own.begin(), own.end());
    padded.insert(padded.end(), width / 2, own.back());
    for (std::size_t index = 0; index < width; ++index) {
      // The weights sum to 0, so taking differences changes only this: a constant gives exactly 0.
      for (std::size_t frame = 0; frame < own.size(); ++frame)
        out(row, frame) += weights[index] * (padded[frame + index] - own[frame]);
    }
  }
}

}  // namespace baum::wav
