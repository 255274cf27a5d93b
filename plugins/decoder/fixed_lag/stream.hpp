#pragma once

#include "baum/algorithm/decoder.hpp"
#include "baum/algorithm/online_filter.hpp"
#include "smoother.hpp"

namespace baum::fixed_lag {

/// A sequence that comes in pieces. It keeps the steps that are undecided, and one more.
class Stream final : public OnlineDecoder::Decoding {
 public:
  explicit Stream(std::size_t lag) : lag_(lag) {}

  void extend(const Problem& problem, std::size_t sequence, std::vector<State>& decided) override;
  bool finish(const Model& model, std::vector<State>& decided) override;

 private:
  void forget(std::size_t steps);
  Past past(Blocks& covariates) const;

  std::size_t lag_;
  OnlineFilter filter_;
  std::size_t kept_ = 0;
  std::size_t undecided_ = 0;
  std::vector<double> filtered_;
  std::vector<double> logs_;
  std::vector<Column> covariates_;
};

}  // namespace baum::fixed_lag
