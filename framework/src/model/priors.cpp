#include "baum/model/priors.hpp"

#include <cmath>

namespace baum {
namespace {

/// A default prior never counts for more observations than this in one row.
constexpr double heaviest_default = 10;

}  // namespace

Option Pseudocount::option() {
  return {.name = "pseudocount",
          .type = Type::number,
          .help =
              "Added to the count of each allowed entry. Unset: 0 under EM, the trainer's "
              "`smoothing` under supervised, and under variational and gibbs 1, or 10 in all for a "
              "longer row.",
          .minimum = 0,
          .maximum = 1e15};
}

Option Pseudocount::stickiness_option() {
  return {.name = "stickiness",
          .type = Type::number,
          .help = "Added to the count of each state's move to itself, beside any pseudocount.",
          .minimum = 0,
          .maximum = 1e15};
}

Pseudocount::Pseudocount(const Options& options) : position_(options["pseudocount"].position()) {
  if (!options["pseudocount"].is_null()) given_ = options["pseudocount"].as_number();
  if (const Setting& typed = options.values()["stickiness"]; !typed.is_null())
    stickiness_ = typed.as_number();
}

double Pseudocount::in(const Update& update, std::size_t entries) const {
  if (given_ || !update.posterior) return given_.value_or(update.default_pseudocount);
  return heaviest_default / std::max(static_cast<double>(entries), heaviest_default);
}

double Pseudocount::total(const Parameter& table, const Row& row, std::size_t size,
                          const Update& update) const {
  const std::size_t entries = table.allowed_cells(row.first, size);
  const bool may_stay = row.stay && table.allows(0, row.first + *row.stay);
  return in(update, entries) * static_cast<double>(entries) + (may_stay ? stickiness_ : 0);
}

bool Pseudocount::estimate(Parameter& table, std::size_t row, std::span<const double> counts,
                           Update& update) const {
  return estimate(table, Row{row * table.values.columns()}, counts, update);
}

bool Pseudocount::estimate(Parameter& table, const Row& row, std::span<const double> counts,
                           Update& update) const {
  if (!update.posterior && update.least_count == 0 && stickiness_ == 0)
    return table.estimate_cells(row.first, counts, in(update), row.mass);

  thread_local std::vector<double> own;
  if (!update.posterior) {
    own.assign(counts.begin(), counts.end());
    const double least = sum(counts) < negligible_weight ? 0 : update.least_count;
    for (double& count : own) count = std::max(count, least);
    if (row.stay) own[*row.stay] += stickiness_;
    return table.estimate_cells(row.first, own, in(update), row.mass);
  }
  if (table.frozen) return true;
  own.assign(counts.size(), in(update, table.allowed_cells(row.first, counts.size())));
  if (row.stay) own[*row.stay] += stickiness_;
  for (std::size_t cell = 0; cell < own.size(); ++cell)
    own[cell] = table.allows(0, row.first + cell) ? own[cell] : 0;
  const std::span<double> shares = table.values.flat().subspan(row.first, counts.size());
  update.posterior->dirichlet(counts, own, shares);
  for (double& share : shares) share *= row.mass;
  return true;
}

double Pseudocount::log_prior_of_stay(double probability) const {
  return stickiness_ > 0 && probability > 0 ? stickiness_ * std::log(probability) : 0;
}

void Pseudocount::require_proper(const Component& user) const {
  if (given_ != 0.0) return;
  throw InputError(position_, cat(user.type(), " needs a pseudocount above 0, since 0 makes no ",
                                  "proper prior; leave it out for the default"));
}

std::vector<double> interpolated(std::span<const double> counts, std::span<const double> pooled,
                                 double smoothing) {
  double distinct = 0;
  for (const double count : counts) distinct += std::min(count, 1.0);
  const double share = sum(pooled) > 0 ? smoothing * std::max(distinct, 1.0) / sum(pooled) : 0;
  std::vector<double> result;
  for (std::size_t cell = 0; cell < counts.size(); ++cell)
    result.push_back(counts[cell] + share * pooled[cell]);
  return result;
}

PriorTable::PriorTable(const std::string& name, Domain domain, const Setting& typed,
                       const States& states)
    : table_(
          cat("the prior's table of ", name), domain, Shape::by_state, typed,
          typed.is_scalar() || (typed.is_list() && typed.items().size() == 1) ? States(1) : states),
      is_number_(typed.is_scalar()) {}

void PriorTable::adapt(std::span<const double> row, Parameter& parameter) {
  table_.default_to(row, States(1));
  if (is_number_) table_.values = Matrix(1, row.size(), table_.values(0, 0));
  if (table_.values.columns() != row.size()) {
    throw InputError(
        table_.position,
        cat(table_.name, " has ", count_of(table_.values.columns(), "value"),
            " in a row and needs ", row.size(), "; one row for every state is written [[...]]"));
  }
  if (is_by_state() && !parameter.given) parameter.values = table_.values;
}

Options prior_options(const Schema& schema, const Setting& prior) {
  return {schema, asks_for_prior(prior) && !prior.is_scalar() ? prior : Setting(), "the prior"};
}

bool asks_for_prior(const Setting& prior) {
  return prior.is_scalar() ? prior.as_flag() : !prior.is_null();
}

}  // namespace baum
