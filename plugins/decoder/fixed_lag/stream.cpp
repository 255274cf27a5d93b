#include "stream.hpp"

namespace baum::fixed_lag {

Past Stream::past(Blocks& covariates) const {
  covariates.open(covariates_, std::array{Sequence{0, kept_}});
  return {as_tile(std::span(filtered_), kept_), &covariates,
          [this] { return as_tile(std::span(logs_), kept_); }};
}

void Stream::forget(std::size_t steps) {
  const auto values = static_cast<std::ptrdiff_t>(steps * (filtered_.size() / kept_));
  filtered_.erase(filtered_.begin(), filtered_.begin() + values);
  logs_.erase(logs_.begin(), logs_.begin() + values);
  kept_ -= steps;
  std::vector<Column> rest;
  append_rows(covariates_, {steps, kept_}, rest);
  covariates_ = std::move(rest);
}

void Stream::extend(const Problem& problem, std::size_t sequence, std::vector<State>& decided) {
  append_rows(problem.data.covariates(), problem.data[sequence], covariates_);
  filter_.extend(problem, sequence, [&](std::size_t /*step*/, std::span<const double> marginals) {
    filtered_.insert(filtered_.end(), marginals.begin(), marginals.end());
    logs_.insert(logs_.end(), filter_.logs().begin(), filter_.logs().end());
    ++kept_;
    ++undecided_;
  });
  if (undecided_ <= lag_) return;
  const std::size_t count = undecided_ - lag_;
  decided.resize(decided.size() + count);
  Blocks covariates;
  Smoother(problem.model)
      .decide(past(covariates), kept_ - undecided_, lag_, std::span(decided).last(count));
  undecided_ = lag_;
  forget(kept_ - lag_ - 1);
}

bool Stream::finish(const Model& model, std::vector<State>& decided) {
  decided.resize(decided.size() + undecided_);
  Blocks covariates;
  return Smoother(model).decide_last(past(covariates), std::span(decided).last(undecided_));
}

}  // namespace baum::fixed_lag
