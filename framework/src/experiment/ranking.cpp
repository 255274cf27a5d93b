#include "experiment/ranking.hpp"

#include <cmath>
#include <numeric>

namespace baum {
namespace {

struct Measure {
  std::string_view metric;
  bool is_better_high;
  int places;
};

constexpr std::array<Measure, 15> measures = {{{"validation.log_likelihood", true, 2},
                                               {"test.log_likelihood", true, 2},
                                               {"train.log_likelihood", true, 2},
                                               {"train.aic", false, 1},
                                               {"train.bic", false, 1},
                                               {"validation.accuracy", true, 3},
                                               {"test.accuracy", true, 3},
                                               {"train.accuracy", true, 3},
                                               {"validation.segment_f1", true, 3},
                                               {"validation.labelled_f1", true, 3},
                                               {"test.segment_f1", true, 3},
                                               {"test.labelled_f1", true, 3},
                                               {"iterations", false, 0},
                                               {"training_seconds", false, 3},
                                               {"objective", true, 2}}};

const Measure& measure_of(const std::string& metric) {
  return *std::ranges::find(measures, metric, &Measure::metric);
}

const std::string* text_of(const RunRecord& run, const std::string& metric) {
  const auto found = std::ranges::find(run.metrics, metric, &Metrics::value_type::first);
  return found == run.metrics.end() ? nullptr : &found->second;
}

bool has_failed(const RunRecord& run) { return !run.error.empty(); }
bool has_collapsed(const RunRecord& run) { return run.number("floors") > 0; }
bool was_cut_short(const RunRecord& run) {
  const std::string* const reason = text_of(run, "stop_reason");
  return reason != nullptr && *reason == "max_iterations";
}

Spread spread_of(std::span<const RunRecord> runs, const std::string& metric) {
  std::vector<double> values;
  for (const RunRecord& run : runs) {
    if (!has_failed(run)) values.push_back(run.number(metric));
  }
  const auto count = static_cast<double>(values.size());
  const double mean = sum(values) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, count > 1 ? std::sqrt(squares / (count - 1)) : std::nan("")};
}

std::string remarks_on(std::span<const RunRecord> runs) {
  Names remarks;
  for (const auto& [word, holds] : {std::pair("failed", &has_failed),
                                    {"collapsed", &has_collapsed},
                                    {"not converged", &was_cut_short}}) {
    if (const auto count = std::ranges::count_if(runs, holds); count > 0)
      remarks.push_back(runs.size() > 1 ? cat(count, ' ', word) : word);
  }
  return list_of(remarks);
}

}  // namespace

double RunRecord::number(const std::string& metric) const {
  const std::string* const text = text_of(*this, metric);
  return parse_number(text != nullptr ? *text : "").value_or(std::nan(""));
}

Ranking::Ranking(const SweepPlan& plan, std::span<const RunRecord> records, std::string criterion)
    : plan_(plan), records_(records), criterion_(std::move(criterion)), order_(plan.variants()) {
  compared_ = {criterion_};
  for (const Measure& measure : measures) {
    const std::string metric(measure.metric);
    const auto has_it = [&](const RunRecord& run) { return text_of(run, metric) != nullptr; };
    if (metric != criterion_ && metric != "objective" && std::ranges::any_of(records, has_it))
      compared_.push_back(metric);
  }
  std::vector<std::tuple<bool, bool, double>> merits;
  for (std::size_t variant = 0; variant < order_.size(); ++variant)
    merits.push_back(merit(runs_of(variant)));
  std::ranges::iota(order_, 0);
  std::ranges::stable_sort(order_, {}, [&](std::size_t variant) { return merits[variant]; });
}

std::tuple<bool, bool, double> Ranking::merit(std::span<const RunRecord> runs) const {
  const double mean = spread_of(runs, criterion_).mean;
  if (std::isnan(mean)) return {true, true, 0};
  return {false, std::ranges::any_of(runs, has_collapsed),
          measure_of(criterion_).is_better_high ? -mean : mean};
}

Spread Ranking::spread(std::size_t variant, const std::string& metric) const {
  return spread_of(runs_of(variant), metric);
}

const RunRecord* Ranking::best() const {
  const auto own_merit = [&](const RunRecord& run) { return merit({&run, 1}); };
  const std::span<const RunRecord> runs = runs_of(order_.front());
  const RunRecord& run = *std::ranges::min_element(runs, {}, own_merit);
  return std::get<0>(own_merit(run)) ? nullptr : &run;
}

Table Ranking::summary() const {
  Names metrics;
  for (const RunRecord& run : records_) {
    for (const auto& metric : run.metrics) {
      if (!std::ranges::contains(metrics, metric.first)) metrics.push_back(metric.first);
    }
  }
  // A metric such as validation.folds may be a swept key too.
  const Names keys = plan_.keys();
  std::erase_if(metrics, [&](const std::string& own) { return std::ranges::contains(keys, own); });
  Table table = {{"run", "status"}};
  for (const Names& group : {keys, metrics, Names{"error"}})
    table[0].insert(table[0].end(), group.begin(), group.end());
  for (const RunRecord& run : records_) {
    const Names labels = plan_.labels(table.size() - 1);
    Names& row = table.emplace_back(Names{run.folder, has_failed(run) ? "failed" : "ok"});
    row.insert(row.end(), labels.begin(), labels.end());
    for (const std::string& metric : metrics) {
      const std::string* const text = text_of(run, metric);
      row.push_back(text != nullptr ? *text : "");
    }
    row.push_back(printable(run.error));
  }
  return table;
}

Names Ranking::leading_cells(std::size_t place) const {
  Names cells = place == 0 ? plan_.keys() : plan_.labels(order_[place - 1] * plan_.repeats());
  cells.pop_back();
  cells.insert(cells.begin(), place == 0 ? "rank" : cat(place));
  return cells;
}

Table Ranking::in_full() const {
  Table table = {leading_cells(0)};
  table[0].insert(table[0].end(), {"runs", "failed", "collapsed"});
  for (const std::string& metric : compared_)
    table[0].insert(table[0].end(), {metric, metric + ".sd"});
  for (const std::size_t variant : order_) {
    Names& row = table.emplace_back(leading_cells(table.size()));
    const std::span<const RunRecord> runs = runs_of(variant);
    row.insert(row.end(), {cat(runs.size()), cat(std::ranges::count_if(runs, has_failed)),
                           cat(std::ranges::count_if(runs, has_collapsed))});
    for (const std::string& metric : compared_) {
      const Spread own = spread(variant, metric);
      for (const double value : {own.mean, own.deviation})
        row.push_back(std::isnan(value) ? "" : exact(value));
    }
  }
  return table;
}

Table Ranking::in_brief(std::size_t most_rows) const {
  Table table = {leading_cells(0)};
  table[0].insert(table[0].end(), compared_.begin(), compared_.end());
  table[0].emplace_back("");
  for (const std::size_t variant : std::span(order_).first(std::min(most_rows, order_.size()))) {
    Names& row = table.emplace_back(leading_cells(table.size()));
    for (const std::string& metric : compared_) {
      const Spread own = spread(variant, metric);
      const int places = measure_of(metric).places;
      row.push_back(std::isnan(own.mean) ? "-" : decimals(own.mean, places));
      if (!std::isnan(own.deviation)) row.back() += " ± " + decimals(own.deviation, places);
    }
    row.push_back(remarks_on(runs_of(variant)));
  }
  return table;
}

Names Ranking::caveats() const {
  Names all;
  if (std::ranges::any_of(records_, has_collapsed)) {
    all.emplace_back(
        "In a collapsed fit a state has shrunk onto one repeated value, which makes its likelihood "
        "meaningless, so it ranks below the others.");
  }
  const auto changes_data = [](const SweepPlan::Axis& axis) {
    return axis.key.starts_with("data") || axis.key.starts_with("validation");
  };
  if (std::ranges::any_of(plan_.axes(), changes_data))
    all.emplace_back("Likelihoods can be compared only where the same observations were scored.");
  return all;
}

}  // namespace baum
