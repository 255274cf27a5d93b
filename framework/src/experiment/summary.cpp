// The lines that `baum run` prints.

#include <fmt/format.h>

#include <cmath>

#include "experiment/records.hpp"

namespace baum {
namespace {

constexpr std::size_t label_width = 16;
constexpr std::size_t most_segments_shown = 12;
constexpr std::size_t most_numbers_shown = 24;
constexpr std::size_t longest_path_shown = 12;

constexpr auto line = summary_line;

std::string describe_size(const Evaluation& data) {
  return cat(count_of(data.observations, "step"), " in ", count_of(data.sequences, "sequence"));
}

std::string describe_fit(const Evaluation& data) {
  return cat(decimals(data.log_likelihood, 2),
             data.accuracy ? cat(", accuracy ", decimals(100 * *data.accuracy, 1), '%') : "",
             data.segment_f1
                 ? cat("; as raw text, word F1 ", decimals(100 * *data.segment_f1, 1),
                       " and labelled F1 ", decimals(100 * data.labelled_f1.value_or(0), 1))
                 : "");
}

std::string describe_training(const Experiment& experiment, const RunResult& result) {
  const Outcome& outcome = result.outcome;
  std::string text = experiment.fitting.trainer->type();
  if (outcome.chosen().stop_reason == "continued") text += ": continued";
  if (outcome.chosen().history.size() > 1) {
    text += cat(": ", outcome.chosen().stop_reason, " after ",
                count_of(outcome.iterations(), "iteration"));
  }
  if (outcome.starts() > 1) text += cat(", the best of ", outcome.starts(), " restarts");
  return cat(text, " (", decimals(result.training_seconds, 2), " s)");
}

/// The tables with a row per state, where they are small enough to take in at a glance.
std::string describe_parameters(const Model& model, const Dataset& data) {
  std::size_t name_width = 0;
  for (const std::string& name : model.states().vocabulary()->names()) {
    name_width = std::max(name_width, name.size());
  }
  std::string text;
  const auto add = [&](const std::string& title, const Parameter& table) {
    if (table.shape == Shape::over_states || table.shape == Shape::matrix_by_state ||
        table.values.flat().size() > most_numbers_shown)
      return;
    const Names columns = headings_of(table, model, data);
    std::string header = fmt::format("{:<{}}", "", name_width);
    for (const std::string& column : columns) header += fmt::format(" {:>11}", printable(column));
    if (title.size() >= label_width) text += printable(title) + '\n';
    text += line(title.size() >= label_width ? "" : printable(title),
                 columns.size() == table.values.columns() ? header : "");
    for (std::size_t state = 0; state < table.values.rows(); ++state) {
      std::string row = fmt::format("{:<{}}", printable(model.states()[state]), name_width);
      for (const double value : table.values.row(state)) row += fmt::format(" {:>11.5g}", value);
      text += line("", row);
    }
  };
  for (const Parameter* table : model.transition().view_parameters()) {
    add(table->name == "probabilities" ? "transition" : table->name, *table);
  }
  if (model.transition().covariates().empty() && 2 * model.states().size() <= most_numbers_shown) {
    const LongRun run(model.transition());
    Parameter table("", Domain::real, Shape::by_state, {}, model.states());
    table.values = Matrix(run.shares.size(), 2);
    for (std::size_t state = 0; state < run.shares.size(); ++state) {
      table.values(state, 0) = run.shares[state];
      table.values(state, 1) = run.stays[state];
    }
    table.headings = {"share", "stay"};
    add("long run", table);
  }
  for (const Parameter* table : model.emission().view_parameters()) {
    add(table->name == "probabilities" ? "emission" : table->name, *table);
  }
  return text;
}

std::string describe_path(const Path& path, const States& states, bool is_density) {
  std::string text;
  for (const State state : path.states)
    text += cat(text.empty() ? "" : " ", printable(states[state]));
  if (path.log_probability)
    text += cat(is_density ? " (density " : " (probability ", std::exp(*path.log_probability), ')');
  return line("path", text);
}

std::string describe_segments(const Experiment& experiment, const RunResult& result) {
  const States& states = result.outcome.model.states();
  const std::size_t segments = result.shown().segments;
  const Path* const path = result.opening && result.shown().evaluation.sequences == 1
                               ? &result.opening->paths[0].front()
                               : nullptr;
  if (path != nullptr && path->states.size() <= longest_path_shown) {
    return describe_path(*path, states,
                         std::ranges::any_of(experiment.fitting.data.intake.data.observations(),
                                             [](const Column& column) {
                                               return column.spec.kind == ColumnKind::real;
                                             }));
  }
  std::string text = line("segments", cat(segments, result.test ? " in the test data" : "", ", by ",
                                          experiment.fitting.setup.decoder->type()));
  if (path == nullptr || segments > most_segments_shown) return text;
  const std::size_t width = std::to_string(path->states.size()).size();
  for_each_segment(path->states, [&](const Segment& segment) {
    text += line("", fmt::format("{:>{}} to {:>{}}  state {}", segment.start, width, segment.end,
                                 width, printable(states[segment.state])));
  });
  return text;
}

}  // namespace

std::string summary_line(std::string_view label, std::string_view text) {
  return fmt::format("{:<{}}{}\n", label, label_width, text);
}

std::string align_columns(const Table& table) {
  // Every byte of UTF-8 but those that continue a character.
  const auto width_of = [](const std::string& cell) -> std::size_t {
    return std::ranges::count_if(cell, [](char byte) { return (byte & 0xc0) != 0x80; });
  };
  std::vector<std::size_t> widths(table.front().size());
  for (const Names& row : table) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], width_of(printable(row[column])));
  }
  std::string text;
  for (const Names& row : table) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string cell = printable(row[column]);
      text += std::string(widths[column] - width_of(cell) + (column > 0 ? 2 : 0), ' ') + cell;
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

Table headlines(const Experiment& experiment, const RunResult& result) {
  const Model& model = result.outcome.model;
  Table lines = {
      {"data", describe_size(result.train.evaluation)},
      {"model", cat(count_of(model.states().size(), "state"), ", ", model.transition().type(),
                    " transition, ", model.emission().type(), " emission")},
      {"training", describe_training(experiment, result)},
      {"log-likelihood", describe_fit(result.train.evaluation)}};
  if (result.classes) {
    const Names& names = result.classes->classifier.names;
    lines.insert(lines.begin() + 1,
                 {"classes", cat(names.size(), ", with a model each: ", list_of(names))});
  }
  if (const std::vector<Iterate>& history = result.outcome.chosen().history;
      !history.empty() && history.back().objective != history.back().log_likelihood) {
    lines.push_back({"objective", cat(decimals(history.back().objective, 2), ", the ",
                                      experiment.fitting.trainer->objective_name())});
  }
  if (const std::optional<Draws>& draws = result.outcome.draws)
    lines.push_back({"draws", cat(draws->values.rows(), "; see intervals.tsv")});
  if (const std::optional<Validation>& held = result.validation) {
    lines.push_back({"held out", cat(describe_fit(held->total), " (",
                                     count_of(held->total.observations, "step"), " in ",
                                     count_of(held->folds.size(), "fold"), ", by ",
                                     experiment.validation["by"].as_text(), ')')});
  }
  if (result.test) {
    const Evaluation& test = result.test->evaluation;
    lines.push_back({"on test data", cat(describe_fit(test), " (", describe_size(test), ')')});
  }
  if (!result.intervals.empty()) lines.push_back({"intervals", "see bootstrap.tsv"});
  return lines;
}

std::string summarise(const Experiment& experiment, const RunResult& result) {
  std::string text;
  for (const Names& pair : headlines(experiment, result)) text += line(pair[0], pair[1]);
  if (result.classes) return text;
  if (experiment.fitting.trainer->learns())
    text += describe_parameters(result.outcome.model, experiment.fitting.data.intake.data);
  return text + describe_segments(experiment, result);
}

}  // namespace baum
