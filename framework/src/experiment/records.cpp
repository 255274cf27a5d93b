#include "experiment/records.hpp"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "baum/base/kernels.hpp"
#include "baum/base/log.hpp"

namespace baum {
namespace {

using Json = nlohmann::ordered_json;

std::string hexadecimal(std::uint64_t hash) { return fmt::format("{:016x}", hash); }

std::string hash_of_file(const std::filesystem::path& path) {
  XXH64_state_t state;
  XXH64_reset(&state, 0);
  std::ifstream file(path, std::ios::binary);
  std::string buffer(1 << 16, '\0');
  while (file.read(buffer.data(), std::ssize(buffer)).gcount() > 0) {
    XXH64_update(&state, buffer.data(), static_cast<std::size_t>(file.gcount()));
  }
  return hexadecimal(XXH64_digest(&state));
}

/// JSON has no infinity, and nlohmann writes null for it.
Json to_json(const Evaluation& evaluation, const std::string& name) {
  if (!std::isfinite(evaluation.log_likelihood)) {
    log_notice(cat(name, ".log_likelihood is not finite, so metrics.json has null for it"));
  }
  Json json = {{"log_likelihood", evaluation.log_likelihood},
               {"observations", evaluation.observations},
               {"sequences", evaluation.sequences}};
  if (evaluation.accuracy) json["accuracy"] = *evaluation.accuracy;
  return json;
}

const Names iterate_columns = {"iteration", "log_likelihood", "objective", "seconds"};

void write_iterate(const Iterate& iterate, TableWriter& out) {
  out.cell(iterate.iteration).cell(iterate.log_likelihood).cell(iterate.objective);
  out.cell(decimals(iterate.seconds, 6)).end_row();
}

}  // namespace

Fingerprint::Fingerprint(std::span<const FileContents> config, const DataSource& source) {
  std::string all;
  for (const FileContents& file : config) all += file.bytes;
  for (const Files* group : {&source.train(), &source.test()}) {
    for (const std::filesystem::path& file : *group) {
      all +=
          files.emplace_back(std::filesystem::absolute(file).lexically_normal(), hash_of_file(file))
              .second;
    }
  }
  identity = hexadecimal(XXH64(all.data(), all.size(), 0));
}

std::string metrics_json(const Experiment& experiment, const RunResult& result,
                         const Fingerprint& fingerprint) {
  Json json = {{"train", to_json(result.train, "train")}};
  json["train"]["aic"] = result.train.aic(result.outcome.model.free_parameters());
  json["train"]["bic"] = result.train.bic(result.outcome.model.free_parameters());
  if (result.test) json["test"] = to_json(*result.test, "test");
  json["free_parameters"] = result.outcome.model.free_parameters();
  if (const std::vector<Iterate>& history = result.outcome.chosen().history; !history.empty())
    json["objective"] = history.back().objective;
  json["iterations"] = result.outcome.iterations();
  json["stop_reason"] = result.outcome.chosen().stop_reason;
  json["restarts"] = result.outcome.starts();
  json["best_restart"] = result.outcome.best;
  json["seconds"] = result.seconds;

  Json files = Json::array();
  for (const auto& [path, hash] : fingerprint.files)
    files.push_back({{"file", path}, {"xxh64", hash}});
  json["provenance"] = {
      {"versions", {{"baum", version()}, {"plugin_abi", abi_version}, {"compiler", __VERSION__}}},
      {"data", files},
      {"simd_target", simd_target()},
      {"threads", experiment.fitting.setup.executor->threads()}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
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

}  // namespace baum
