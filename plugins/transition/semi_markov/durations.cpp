#include "durations.hpp"

#include "baum/base/log.hpp"
#include "baum/base/special.hpp"
#include "hazards.hpp"

namespace baum::semi_markov {
namespace {

constexpr std::size_t first_ages = 32;
constexpr std::size_t most_chosen_ages = 2048;
/// Of the probability that a tail may misplace: for parameters that were given, and for a fit.
constexpr double fine_tolerance = 1e-6;
constexpr double fitted_tolerance = 5e-3;

/// Rows of different lengths end in zeros.
Setting padded(Setting table) {
  std::size_t longest = 0;
  for (const Setting& row : table.items()) longest = std::max(longest, row.items().size());
  for (std::size_t row = 0; row < table.items().size(); ++row) {
    while (table.item(row).is_list() && table.item(row).items().size() < longest)
      table.item(row).push_back(Setting::integer(0));
  }
  return table;
}

double log_likelihood(const Ages& counts, const Ages& hazards) {
  double total = 0;
  for (std::size_t age = 0; age < counts.ending.size(); ++age)
    total += counts.ending[age] * std::log(hazards.ending[age]) +
             counts.lasting[age] * std::log(hazards.lasting[age]);
  return total;
}

}  // namespace

Schema Durations::options() {
  return {
      {"durations", Type::block,
       "`negative_binomial` or `poisson` for one step more than such a count; `table`; or the "
       "table itself: for each state, P(1 step), P(2 steps)...",
       Setting::text("negative_binomial")},
      {"means", Type::table, "For a family: each state's mean stay, of 1 step or more."},
      {"dispersions", Type::table,
       "For `negative_binomial`, one per state. At 1 a stay is geometric, and above that more "
       "regular."},
      {"longest", Type::integer,
       "For `table`, the longest stay. For a family, the length from which stays are geometric; "
       "unset, late enough not to matter.",
       Setting(), 1, 100'000}};
}

Durations::Family Durations::family_of(const Setting& durations) {
  if (!durations.is_scalar()) return Family::table;
  const Names names = {"table", "poisson", "negative_binomial"};
  const auto found = std::ranges::find(names, durations.as_text());
  if (found == names.end())
    durations.refuse(
        cat("unknown durations ", quote(durations.as_text()), suggest(durations.as_text(), names)));
  return static_cast<Family>(found - names.begin());
}

Durations::Durations(const Options& options, const States& states)
    : states_(states),
      family_(family_of(options["durations"])),
      table_("durations", Domain::distribution, Shape::by_state,
             options["durations"].is_scalar() ? Setting() : padded(options["durations"]), states),
      means_("means", Domain::positive, Shape::by_state, options["means"], states, 1),
      dispersions_("dispersions", Domain::positive, Shape::by_state, options["dispersions"], states,
                   1) {
  const std::vector<Parameter*> own = parameters();
  for (Parameter* table : {&means_, &dispersions_}) {
    table->headings = {"of a stay"};
    if (table->given && !std::ranges::contains(own, table))
      options[table->name].refuse(cat("these durations take no ", table->name));
  }
  if (means_.given && std::ranges::min(means_.values.flat()) < 1)
    options["means"].refuse("a mean stay is at least 1 step");

  const Setting& longest = options["longest"];
  if (family_ == Family::table && !table_.given && longest.is_null())
    options["durations"].refuse("to learn a table of durations, give the `longest` stay");
  ages_ = table_.given        ? table_.values.columns()
          : longest.is_null() ? first_ages
                              : longest.as_integer();
  if (!longest.is_null() && static_cast<std::size_t>(longest.as_integer()) != ages_)
    longest.refuse(cat("the table of durations goes up to ", ages_, " steps; leave `longest` out"));
  if (family_ == Family::table || !longest.is_null()) fixed_ages_ = ages_;
  if (!means_.given || fixed_ages_) return;
  ages_ = ages_for(fine_tolerance, first_ages, most_chosen_ages);
  report_coarse_tails();
}

std::vector<Parameter*> Durations::parameters() {
  if (family_ == Family::table) return {&table_};
  if (family_ == Family::poisson) return {&means_};
  return {&means_, &dispersions_};
}

double Durations::dispersion(std::size_t state) const {
  if (family_ == Family::poisson) return HUGE_VAL;
  return dispersions_.values.empty() ? 1 : dispersions_.values(state, 0);
}

Ages Durations::hazards(std::size_t state) const {
  if (family_ == Family::table) return hazards_of(table_.values.row(state));
  return Stay{means_.values(state, 0), dispersion(state)}.hazards(ages_);
}

bool Durations::are_enough(std::size_t ages, double tolerance) const {
  for (std::size_t state = 0; state < states_.size(); ++state) {
    if (Stay{means_.values(state, 0), dispersion(state)}.tail_error(ages) > tolerance) return false;
  }
  return true;
}

std::size_t Durations::ages_for(double tolerance, std::size_t least, std::size_t most) const {
  std::size_t ages = least;
  while (ages < most && !are_enough(ages, tolerance)) ages += ages / 4 + 1;
  return std::min(ages, most);
}

void Durations::report_coarse_tails() const {
  if (are_enough(ages_, fitted_tolerance)) return;
  log_notice(cat("many stays last ", count_of(ages_, "step"),
                 " or more, and their lengths are taken as geometric; raise `longest`"));
}

bool Durations::grow(std::size_t longest_sequence) {
  if (family_ == Family::table) return false;
  // No sequence can show more ages than it has steps.
  const std::size_t most =
      fixed_ages_.value_or(std::clamp(longest_sequence + 1, first_ages, most_chosen_ages));
  if (ages_ >= most) {
    if (ages_ <= longest_sequence) report_coarse_tails();
    return false;
  }
  if (ages_ > 1 && are_enough(ages_, fitted_tolerance)) return false;
  // Geometric stays ask for no ages at all, so the mean shows how many could tell the shape.
  const double mean = std::min(std::ranges::max(means_.values.flat()), static_cast<double>(most));
  ages_ =
      fixed_ages_
          ? most
          : ages_for(fitted_tolerance / 5,
                     std::max({first_ages, 3 * ages_ / 2, static_cast<std::size_t>(mean)}), most);
  return true;
}

void Durations::start_roughly(double mean) {
  if (family_ != Family::table && !means_.given) ages_ = 1;
  guess(mean);
}

void Durations::guess(double mean) {
  mean = std::max(mean, 1.5);
  if (family_ != Family::table) {
    means_.default_to(std::array{mean}, states_);
    dispersions_.default_to(std::array{1.0}, states_);
    return;
  }
  std::vector<double> lengths(ages_);
  for (std::size_t age = 0; age < ages_; ++age) lengths[age] = std::pow(1 - 1 / mean, age) + 1e-3;
  const double total = sum(lengths);
  for (double& probability : lengths) probability /= total;
  table_.default_to(lengths, states_);
}

void Durations::estimate(std::size_t state, Ages counts, double pseudocount) {
  if (family_ == Family::table) return estimate_table(state, std::move(counts), pseudocount);
  if (counts.ending[0] + counts.lasting[0] < negligible_weight) return;
  counts.lasting[0] += pseudocount;  // so that no state is held to stays of one step
  estimate_family(state, counts);
}

double Durations::log_prior(double pseudocount) const {
  if (family_ == Family::table || pseudocount == 0) return table_.log_prior(pseudocount);
  double total = 0;
  for (std::size_t state = 0; state < states_.size(); ++state)
    total += std::log(hazards(state).lasting[0]);
  return pseudocount * total;
}

// Kaplan and Meier's estimate, since a sequence's last stay is cut short.
void Durations::estimate_table(std::size_t state, Ages counts, double pseudocount) {
  double added = 0;
  for (std::size_t age = ages_; age-- > 0;) {
    counts.lasting[age] += added;
    if (!table_.allows(state, age)) continue;
    counts.ending[age] += pseudocount;
    added += pseudocount;
  }
  const Ages before = hazards(state);
  std::vector<double> lengths;
  double left = 1;
  for (std::size_t age = 0; age < ages_; ++age) {
    const Ages& source =
        counts.ending[age] + counts.lasting[age] >= negligible_weight ? counts : before;
    const double total = source.ending[age] + source.lasting[age];
    lengths.push_back(left * source.ending[age] / total);
    left *= source.lasting[age] / total;
  }
  table_.estimate(state, lengths, 0);
}

// The cut stays and the tail leave no closed form. The mean and the dispersion hardly interact, so
// they are raised in turn.
void Durations::estimate_family(std::size_t state, const Ages& counts) {
  Stay stay{means_.values(state, 0), dispersion(state)};
  double height = log_likelihood(counts, stay.hazards(ages_));
  const auto climb = [&](double Stay::* own, double origin, double least, double most) {
    const auto at = [&](double value) {
      Stay tried = stay;
      tried.*own = origin + value;
      return log_likelihood(counts, tried.hazards(ages_));
    };
    const double now = std::clamp(stay.*own - origin, least, most);
    const double best = peak_of(at, std::max(now / 20, least), std::min(now * 20, most));
    if (const double reached = at(best); reached > height) {
      height = reached;
      stay.*own = origin + best;
    }
  };
  for (int round = 0; round < 20; ++round) {
    const double before = height;
    if (!means_.frozen) climb(&Stay::mean, 1, 1e-9, 1e12);
    if (family_ == Family::negative_binomial && !dispersions_.frozen && ages_ > 1)
      climb(&Stay::dispersion, 0, 0.02, 1e6);
    if (height < before + 1e-9) break;
  }
  means_.values(state, 0) = stay.mean;
  if (family_ == Family::negative_binomial) dispersions_.values(state, 0) = stay.dispersion;
}

void Durations::save(Setting& block) const {
  block.set("longest", family_ == Family::table
                           ? Setting()
                           : Setting::integer(static_cast<std::int64_t>(ages_)));
}

}  // namespace baum::semi_markov
