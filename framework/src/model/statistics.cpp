#include "baum/model/statistics.hpp"

#include "baum/model/model.hpp"

namespace baum {

Statistics::Statistics(const Model& model)
    : emission_size_(model.emission().statistics_size()),
      moves_size_(model.transition().statistics_size()),
      inner_size_(model.transition().inner_size()),
      values_(emission_size_ + moves_size_ + 2 * inner_size_ + 1) {}

TransitionCounts Statistics::transition() {
  const std::span<double> own = flat().subspan(emission_size_);
  return {.start = own.subspan(moves_size_, inner_size_),
          .end = own.subspan(moves_size_ + inner_size_, inner_size_),
          .moves = own.first(moves_size_)};
}

void Statistics::blend(double keep, double weight, const Statistics& other) {
  for (std::size_t index = 0; index < values_.size(); ++index) {
    values_[index] = keep * values_[index] + weight * other.values_[index];
  }
}

}  // namespace baum
