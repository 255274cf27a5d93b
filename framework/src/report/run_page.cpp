#include "baum/model/marginal.hpp"
#include "report/pages.hpp"
#include "report/portrait.hpp"

namespace baum {
namespace {

using namespace report;

constexpr std::size_t most_confused_states = 30;
constexpr std::size_t most_classes = 10;
constexpr std::size_t most_intervals = 100;
constexpr std::size_t most_notices = 20;

/// A figure that cannot be drawn must not cost the user a finished fit.
std::string tried(std::string (*draw)(const Portrait&), const Portrait& portrait) {
  try {
    return draw(portrait);
  } catch (const std::runtime_error& error) {
    return paragraph(cat("This could not be drawn: ", error.what()));
  }
}

std::string figures(const Portrait& portrait, const std::string& convergence) {
  return section(convergence.empty() ? "States" : "Training and states",
                 convergence + tried(chain_figure, portrait)) +
         section("Data", tried(track_figures, portrait)) +
         section("Emissions and stays",
                 tried(emission_figures, portrait) + tried(stay_figure, portrait)) +
         section("Residuals", tried(residual_figures, portrait));
}

std::string class_figures(const Fitting& fitting, const std::vector<ColumnSpec>& specs,
                          const ClassFit& classes, std::span<const Decoded> openings) {
  std::string markup;
  for (std::size_t index = 0; index < std::min(openings.size(), most_classes); ++index) {
    const Outcome& outcome = classes.outcomes[index];
    const Portrait portrait(fitting.setup, outcome.model, specs,
                            openings[index].paths.empty() ? nullptr : &openings[index],
                            fitting.random);
    markup += section(
        "Class " + classes.classifier.names[index],
        convergence_figure(outcome.restarts, outcome.best, fitting.trainer->objective_name()) +
            tried(chain_figure, portrait) + tried(track_figures, portrait));
  }
  return markup + (openings.size() > most_classes
                       ? paragraph(cat("These are the first ", most_classes, " classes."))
                       : "");
}

/// Its first rows, with the numbers rounded.
std::string rounded(Table rows, std::size_t most_rows, int digits) {
  const bool is_cut = rows.size() > most_rows + 1;
  if (is_cut) rows.resize(most_rows + 1);
  for (Names& row : rows) {
    for (std::string& cell : std::span(row).subspan(1)) {
      if (const std::optional<double> value = parse_number(cell))
        cell = significant(*value, digits);
    }
  }
  return table(rows) + (is_cut ? paragraph("The run's folder has the rest.") : "");
}

}  // namespace

std::string run_page(const std::string& title, const Experiment& experiment,
                     const RunResult& result, const std::string& config, const Names& notices) {
  const Fitting& fitting = experiment.fitting;
  const Outcome& outcome = result.outcome;
  const std::size_t free = result.free_parameters();
  Table lines = headlines(experiment, result);
  lines.push_back({"criteria", cat("AIC ", decimals(result.train.evaluation.aic(free), 1), ", BIC ",
                                   decimals(result.train.evaluation.bic(free), 1), ", with ",
                                   count_of(free, "free parameter"))});
  const Decoded* const opening = result.opening ? &*result.opening : nullptr;
  const std::size_t steps = result.shown().evaluation.observations;
  if (opening != nullptr && (result.test || opening->data.steps() < steps)) {
    lines.push_back({"figures", cat("show ",
                                    opening->data.steps() < steps
                                        ? cat("the first ", opening->data.steps(), " steps of ")
                                        : "",
                                    result.test ? "the test data" : "the data")});
  }
  for (const std::string& notice : std::span(notices).first(std::min(notices.size(), most_notices)))
    lines.push_back({"notice", notice});

  const std::vector<ColumnSpec> specs =
      specs_of((experiment.test ? *experiment.test : fitting.data).intake.data.observations());
  std::string markup = facts(lines);
  if (result.classes) {
    markup +=
        section("Classes against those chosen", table(result.confusion(most_confused_states))) +
        class_figures(fitting, specs, *result.classes, result.class_openings);
  } else {
    markup +=
        figures(
            Portrait(fitting.setup, outcome.model, specs, opening, fitting.random),
            convergence_figure(outcome.restarts, outcome.best, fitting.trainer->objective_name())) +
        section("Labels against decoded states", table(result.confusion(most_confused_states)));
  }
  if (result.validation)
    markup += section("Validation", rounded(fold_table(*result.validation), most_intervals, 7));
  markup += section("Bootstrap intervals", rounded(result.intervals, most_intervals, 4));
  return page(title, markup + section("Config", listing(config)));
}

std::string model_figures(const SavedModel& saved, const Dataset* data,
                          std::span<const Restart> restarts, std::size_t best) {
  const Setup& setup = saved.setup();
  TableWriter nowhere([](std::string_view /*text*/) {});
  Assessment assessment(setup, setup.model, &nowhere);
  if (data != nullptr) assessment.add(data->portions(Decoded::steps).front());
  std::vector<ColumnSpec> columns = saved.columns();
  for (std::size_t index = 0; index < columns.size() && data != nullptr; ++index)
    columns[index].symbols = data->observations()[index].spec.symbols;
  const Portrait portrait(setup, setup.model, columns,
                          assessment.opening ? &*assessment.opening : nullptr, saved.random());
  const Findings& findings = assessment.findings;
  const std::string remark = findings.impossible == 0
                                 ? ""
                                 : paragraph(findings.first_impossible +
                                             " is impossible under the model, and is left out.");
  return fragment(remark + figures(portrait, convergence_figure(restarts, best, "objective")));
}

}  // namespace baum
