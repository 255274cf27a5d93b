#include "experiment/records.hpp"

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "baum/algorithm/residuals.hpp"
#include "baum/base/kernels.hpp"
#include "baum/base/log.hpp"

namespace baum {
namespace {

using Json = nlohmann::ordered_json;

/// JSON has no infinity, and nlohmann writes null for it.
Json to_json(const Evaluation& evaluation, const std::string& name) {
  if (!std::isfinite(evaluation.log_likelihood)) {
    log_notice(cat(name, ".log_likelihood is not finite, so metrics.json has null for it"));
  }
  Json json = {{"log_likelihood", evaluation.log_likelihood},
               {"observations", evaluation.observations},
               {"sequences", evaluation.sequences}};
  if (evaluation.accuracy) json["accuracy"] = *evaluation.accuracy;
  if (evaluation.segment_f1) json["segment_f1"] = *evaluation.segment_f1;
  if (evaluation.labelled_f1) json["labelled_f1"] = *evaluation.labelled_f1;
  return json;
}

void flatten(const Json& json, const std::string& prefix, Metrics& metrics) {
  for (const auto& entry : json.items()) {
    const std::string name = prefix + entry.key();
    const Json& value = entry.value();
    if (value.is_object()) {
      if (name != "provenance") flatten(value, name + '.', metrics);
    } else {
      metrics.emplace_back(name, value.is_string() ? value.get<std::string>()
                                 : value.is_null() ? ""
                                                   : value.dump());
    }
  }
}

Json to_json(const Fingerprint::Hashes& hashes) {
  Json files = Json::array();
  for (const auto& [path, hash] : hashes) files.push_back({{"file", path}, {"xxh64", hash}});
  return files;
}

const Names iterate_columns = {"iteration", "log_likelihood", "objective", "seconds"};

void write_iterate(const Iterate& iterate, TableWriter& out) {
  out.cell(iterate.iteration).cell(iterate.log_likelihood).cell(iterate.objective);
  out.cell(decimals(iterate.seconds, 6)).end_row();
}

}  // namespace

Fingerprint::Fingerprint(const Experiment& experiment, Shelf& shelf)
    : config(encode_model(experiment.resolved(), "config.yaml")) {
  for (const Files* group : {&experiment.source.train(), &experiment.source.test()}) {
    for (const std::filesystem::path& file : *group)
      data.emplace_back(std::filesystem::absolute(file).lexically_normal(),
                        shelf.hash_of_file(file));
  }
  for (const Registry::Library* library : experiment.registry->used()) {
    const Offer& first = library->offers.front();
    if (first.kind == "executor" && library->offers.size() == 1) continue;  // it changes no result
    library->file.empty() ? plugins.emplace_back(first.declaration.name, hash_of(first.code))
                          : plugins.emplace_back(library->file, shelf.hash_of_file(library->file));
  }
  std::string all = version();
  for (const FileContents& file : config) all += file.bytes;
  for (const Hashes* group : {&data, &plugins}) {
    for (const auto& entry : *group) all += entry.second;
  }
  identity = hash_of(all);
}

std::string metrics_json(const Experiment& experiment, const RunResult& result,
                         const Fingerprint& fingerprint) {
  Json json = {{"train", to_json(result.train.evaluation, "train")}};
  json["train"]["aic"] = result.train.evaluation.aic(result.free_parameters());
  json["train"]["bic"] = result.train.evaluation.bic(result.free_parameters());
  if (result.test) json["test"] = to_json(result.test->evaluation, "test");
  if (result.validation) {
    json["validation"] = to_json(result.validation->total, "validation");
    json["validation"].erase("sequences");
    json["validation"]["folds"] = result.validation->folds.size();
  }
  json["free_parameters"] = result.free_parameters();
  if (const std::vector<Iterate>& history = result.outcome.chosen().history; !history.empty())
    json["objective"] = history.back().objective;
  json["iterations"] = result.outcome.iterations();
  json["stop_reason"] = result.outcome.chosen().stop_reason;
  json["restarts"] = result.outcome.starts();
  json["best_restart"] = result.outcome.best;
  json["floors"] = result.outcome.last_update.floored.size();
  json["training_seconds"] = result.training_seconds;
  json["seconds"] = result.seconds;
  json["provenance"] = {
      {"versions", {{"baum", version()}, {"plugin_abi", abi_version}, {"compiler", __VERSION__}}},
      {"data", to_json(fingerprint.data)},
      {"plugins", to_json(fingerprint.plugins)},
      {"simd_target", simd_target()},
      {"threads", experiment.fitting.setup.executor->threads()},
      {"processes", experiment.fitting.setup.executor->processes()}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Metrics read_metrics(const std::filesystem::path& folder) {
  Metrics metrics;
  const Json json = Json::parse(std::ifstream(folder / "metrics.json"), nullptr, false);
  if (json.is_object()) flatten(json, "", metrics);
  return metrics;
}

std::vector<Iterate> read_history(const std::filesystem::path& folder) {
  std::ifstream file(folder / "history.tsv");
  file.imbue(std::locale::classic());
  file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  std::vector<Iterate> history;
  for (Iterate row; file >> row.iteration >> row.log_likelihood >> row.objective >> row.seconds;)
    history.push_back(row);
  return history;
}

void write_history(const Outcome& outcome, TableWriter& out) {
  out.header(iterate_columns);
  for (const Iterate& iterate : outcome.chosen().history) {
    if (iterate.iteration > 0) write_iterate(iterate, out);
  }
}

void write_restarts(const Outcome& outcome, TableWriter& out) {
  out.cell("restart").cell("stop_reason").header(iterate_columns);
  for (std::size_t index = 0; index < outcome.restarts.size(); ++index) {
    const Restart& restart = outcome.restarts[index];
    for (const Iterate& iterate : restart.history) {
      write_iterate(iterate, out.cell(index).cell(restart.stop_reason));
    }
  }
}

void write_draws(const Draws& draws, std::span<const NamedCell> cells, TableWriter& out) {
  Names header = {"chain", "iteration"};
  for (const NamedCell& cell : cells) header.push_back(cell.name);
  out.header(header);
  for (std::size_t draw = 0; draw < draws.values.rows(); ++draw) {
    out.cell(draw / draws.per_chain()).cell(draws.iterations[draw]);
    for (const NamedCell& cell : cells) out.cell(draws.values(draw, cell.cell));
    out.end_row();
  }
}

void write_intervals(const Draws& draws, std::span<const NamedCell> cells, TableWriter& out) {
  out.header(
      {"parameter", "mean", "sd", "lower_95", "median", "upper_95", "effective_draws", "r_hat"});
  for (const NamedCell& cell : cells) {
    const Interval own = interval_of(draws.values.tile().slice(cell.cell, 1), draws.chains, 0.95);
    out.cell(TableWriter::escape(cell.name))
        .cells(std::array{own.mean, own.deviation, own.lower, own.median, own.upper})
        .cell(decimals(own.effective_draws, 0))
        .cell(decimals(own.r_hat, 3))
        .end_row();
  }
}

void write_residuals(const Setup& setup, const Dataset& data, const Random& random,
                     TableWriter& out) {
  constexpr std::size_t portion_steps = 1 << 20;
  for (const Dataset& portion : data.portions(portion_steps)) {
    const std::vector<double> scores = setup.inference->score(setup.problem(portion));
    std::vector<std::size_t> chosen = portion.indices();
    std::erase_if(chosen, [&](std::size_t index) { return scores[index] == log_zero; });
    const Dataset possible = portion.subset(chosen);
    const Matrix residuals = pseudo_residuals(*setup.inference, setup.problem(possible), random);
    for (std::size_t sequence = 0, row = 0; sequence < possible.size(); ++sequence) {
      const std::string name = TableWriter::escape(possible.name(sequence));
      for (std::size_t step = 0; step < possible[sequence].length; ++step) {
        out.cell(name).cell(step);
        for (const double value : residuals.row(row++))
          std::isnan(value) ? out.cell("NA") : out.cell(value);
        out.end_row();
      }
    }
  }
}

Table fold_table(const Validation& validation) {
  Table table = {{"fold", "observations", "log_likelihood"}};
  if (validation.total.accuracy) table[0].emplace_back("accuracy");
  for (const Evaluation& fold : validation.folds) {
    table.push_back({cat(table.size() - 1), cat(fold.observations), exact(fold.log_likelihood)});
    if (validation.total.accuracy)
      table.back().push_back(fold.accuracy ? exact(*fold.accuracy) : "");
  }
  return table;
}

Table interval_table(const Matrix& refits, const Model& model, const Dataset& data) {
  if (refits.empty()) return {};
  Table table = {{"parameter", "estimate", "mean", "sd", "lower_95", "upper_95"}};
  const std::vector<double> estimates = model.values();
  for (const NamedCell& cell : free_cells(model, data)) {
    const Interval own = interval_of(refits.tile().slice(cell.cell, 1), 1, 0.95);
    Names& row = table.emplace_back(Names{cell.name});
    for (const double value : {estimates[cell.cell], own.mean, own.deviation, own.lower, own.upper})
      row.push_back(exact(value));
  }
  return table;
}

}  // namespace baum
