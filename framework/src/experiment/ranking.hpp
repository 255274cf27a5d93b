#pragma once

#include "experiment/records.hpp"
#include "experiment/sweep_plan.hpp"

namespace baum {

/// One run of a sweep, once it is over.
struct RunRecord {
  /// NaN if it has none.
  double number(const std::string& metric) const;

  std::string folder;  ///< Inside the sweep's.
  std::string error;   ///< Empty if it succeeded.
  Metrics metrics;
};

/// A metric over the repeats of a variant. NaN where there are too few.
struct Spread {
  double mean;
  double deviation;
};

/// A sweep's variants, best first. It refers to the plan and the records.
class Ranking {
 public:
  Ranking(const SweepPlan& plan, std::span<const RunRecord> records, std::string criterion);

  const SweepPlan& plan() const { return plan_; }
  const std::string& criterion() const { return criterion_; }
  const std::vector<std::size_t>& order() const { return order_; }
  std::span<const RunRecord> runs_of(std::size_t variant) const {
    return records_.subspan(variant * plan_.repeats(), plan_.repeats());
  }
  Spread spread(std::size_t variant, const std::string& metric) const;
  /// The best run of the best variant; null if none has a value to be ranked by.
  const RunRecord* best() const;
  /// The metrics worth comparing that some run has, the criterion first.
  const Names& compared() const { return compared_; }

  /// A row for each run.
  Table summary() const;
  /// A row for each variant, with each mean and deviation in full.
  Table in_full() const;
  /// The first of those, rounded for people.
  Table in_brief(std::size_t most_rows) const;
  /// What a reader of that table should know.
  Names caveats() const;

 private:
  /// Lower is better. A collapsed state buys any likelihood, so that counts before the criterion.
  std::tuple<bool, bool, double> merit(std::span<const RunRecord> runs) const;
  Names leading_cells(std::size_t place) const;

  const SweepPlan& plan_;
  std::span<const RunRecord> records_;
  std::string criterion_;
  Names compared_;
  std::vector<std::size_t> order_;
};

}  // namespace baum
