#pragma once

#include "baum/base/options.hpp"
#include "baum/model/parameter.hpp"
#include "baum/model/update.hpp"

namespace baum {

/// The `pseudocount` key of the parts that estimate probabilities by counting, and a transition's
/// `stickiness`. To a Bayesian trainer they are the concentrations of a Dirichlet prior.
class Pseudocount {
 public:
  /// Some cells of a table that share `mass` between them.
  struct Row {
    std::size_t first = 0;
    double mass = 1;
    std::optional<std::size_t> stay;  ///< Which of them, from `first`, is a state's move to itself.
  };

  static Option option();
  static Option stickiness_option();
  explicit Pseudocount(const Options& options);

  /// What each of a row's allowed `entries` gets.
  double in(const Update& update, std::size_t entries = 1) const;
  double under_em() const { return given_.value_or(0); }
  double stickiness() const { return stickiness_; }
  /// What the `size` cells of a row get in all.
  double total(const Parameter& table, const Row& row, std::size_t size,
               const Update& update) const;

  /// As `Parameter::estimate`, but with all that `update` asks for.
  bool estimate(Parameter& table, std::size_t row, std::span<const double> counts,
                Update& update) const;
  bool estimate(Parameter& table, const Row& row, std::span<const double> counts,
                Update& update) const;

  /// The stickiness's share of the log prior, for a move that stays with that probability.
  double log_prior_of_stay(double probability) const;
  /// Refuses a pseudocount of 0.
  void require_proper(const Component& user) const;

 private:
  std::optional<double> given_;
  double stickiness_ = 0;
  Position position_;
};

/// Witten and Bell's rule: `counts`, plus `smoothing` more for each outcome that they have seen,
/// spread as `pooled` is.
std::vector<double> interpolated(std::span<const double> counts, std::span<const double> pooled,
                                 double smoothing);

/// Where a prior expects a parameter to be, for each state and column.
class PriorTable {
 public:
  /// `typed` is null, a number, one row for every state, or a table with a row for each.
  PriorTable(const std::string& name, Domain domain, const Setting& typed, const States& states);

  /// Takes `row` unless a value was given, which must then be as wide. A `parameter` that was not
  /// given starts where a table by state expects it.
  void adapt(std::span<const double> row, Parameter& parameter);

  bool is_by_state() const { return table_.values.rows() > 1; }
  std::span<const double> row(std::size_t state) const {
    return table_.values.row(is_by_state() ? state : 0);
  }

 private:
  Parameter table_;
  bool is_number_;
};

/// The keys of a part's `prior`: a block, or `true` for all their defaults.
Options prior_options(const Schema& schema, const Setting& prior);
/// Whether it asks for a prior under EM too.
bool asks_for_prior(const Setting& prior);

}  // namespace baum
