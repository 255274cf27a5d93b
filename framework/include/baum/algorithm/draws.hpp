#pragma once

#include "baum/data/dataset.hpp"
#include "baum/model/model.hpp"

namespace baum {

/// Values of a model's parameters from their posterior.
struct Draws {
  /// Refuses so many draws of a model, if they cannot fit.
  static void require_room(const Model& model, std::size_t count);

  /// All zero.
  Draws(const Model& model, std::size_t chain_count, std::size_t each);

  std::size_t per_chain() const { return values.rows() / chains; }
  void keep(Snapshot& snapshot) { snapshot.keep(values, iterations); }

  Matrix values;  ///< A row per draw, chain after chain, laid out as `Model::values` is.
  std::size_t chains;
  std::vector<std::size_t> iterations;  ///< For each row.
};

/// What the draws say about one cell of a parameter.
struct Interval {
  double mean = 0;
  double deviation = 0;
  double lower = 0;
  double median = 0;
  double upper = 0;
  double effective_draws = 0;  ///< As many independent ones would give as good a mean.
  double r_hat = 0;            ///< Near 1 if the halves of all the chains agree.
};

inline constexpr std::array interval_fields = {
    &Interval::mean,  &Interval::deviation,       &Interval::lower, &Interval::median,
    &Interval::upper, &Interval::effective_draws, &Interval::r_hat};

/// From one column of `Draws::values`. `level` is the probability between the bounds, which leave
/// equal tails.
Interval interval_of(ConstTile column, std::size_t chains, double level);

/// The largest of any cell; 1 if there are too few draws to tell.
double worst_r_hat(const Draws& draws);

struct NamedCell {
  std::size_t cell;  ///< In `Model::values`.
  std::string name;  ///< Such as `emission.means[state,column]`.
};

/// The cells that training may change. `data` names their columns.
std::vector<NamedCell> free_cells(const Model& model, const Dataset& data);

/// What a table's columns are called, if it has a row per state; perhaps too few or too many.
Names headings_of(const Parameter& table, const Model& model, const Dataset& data);

}  // namespace baum
