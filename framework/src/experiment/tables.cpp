#include "baum/experiment/tables.hpp"

#include <map>

#include "baum/algorithm/forecast.hpp"
#include "baum/algorithm/known_paths.hpp"
#include "baum/algorithm/simulation.hpp"
#include "baum/base/log.hpp"
#include "baum/base/temporary_file.hpp"

namespace baum {
namespace {

/// Calls `work(problem)` for consecutive portions of the data, each with a bounded table of
/// results.
template <typename Work>
void in_portions(const Setup& setup, const Dataset& data, const std::string& activity,
                 const Work& work) {
  constexpr std::size_t portion_values = 1 << 24;
  Progress progress(activity, static_cast<double>(data.steps()));
  for (const Dataset& portion : data.portions(portion_values / setup.model.states().size())) {
    work(setup.problem(portion));
    progress.advance(static_cast<double>(portion.steps()));
  }
}

Names joined(Names first, const Names& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

const Names& state_names(const Model& model) { return model.states().vocabulary()->names(); }

void write_ranked_paths(const Problem& problem, std::size_t sequence, const Paths& paths,
                        TableWriter& out) {
  for (std::size_t rank = 0; rank < paths.size(); ++rank) {
    const Path& path = paths[rank];
    std::string states;
    for (const State state : path.states) states.append(problem.model.states()[state]) += ' ';
    states.pop_back();
    out.cell(TableWriter::escape(problem.data.name(sequence)))
        .cell(rank + 1)
        .cell(log_probability_of(path, problem, sequence))
        .cell(TableWriter::escape(states))
        .end_row();
  }
}

}  // namespace

void write_scores(const Setup& setup, const Dataset& data, TableWriter& out) {
  out.header({"sequence", "steps", "log_likelihood"});
  in_portions(setup, data, "scoring", [&](const Problem& problem) {
    const std::vector<double> scores = setup.inference->score(problem);
    for (std::size_t sequence = 0; sequence < scores.size(); ++sequence) {
      out.cell(TableWriter::escape(problem.data.name(sequence)))
          .cell(problem.data[sequence].length)
          .cell(scores[sequence])
          .end_row();
    }
  });
}

void write_marginals(const Setup& setup, const Dataset& data, Marginals kind, TableWriter& out) {
  out.header(joined({"sequence", "step"}, state_names(setup.model)));
  in_portions(setup, data, "computing", [&](const Problem& problem) {
    SpilledTable marginals(problem.data.steps(), setup.model.states().size());
    fill_marginals(*setup.inference, problem, kind, marginals.tile(),
                   [&](std::size_t rows) { marginals.touched(rows); });
    std::size_t row = 0;
    for (std::size_t sequence = 0; sequence < problem.data.size(); ++sequence) {
      const std::string name = TableWriter::escape(problem.data.name(sequence));
      for (std::size_t step = 0; step < problem.data[sequence].length; ++step) {
        out.cell(name).cell(step).cells(marginals.tile().row(row++)).end_row();
        marginals.touched(1);
      }
    }
  });
}

void write_forecast(const Setup& setup, const Dataset& data, std::size_t steps,
                    const Dataset* covariates, TableWriter& out) {
  const std::span<const Column> columns = data.observations();
  Names symbols;
  Names moments;
  std::vector<std::size_t> known;
  for (std::size_t column = 0, index = 0; column < columns.size(); ++column) {
    const ColumnSpec& spec = columns[column].spec;
    if (spec.is_input) continue;
    for (const std::string& symbol : spec.symbols ? spec.symbols->names() : Names())
      symbols.push_back(cat("p(", columns.size() > 1 ? spec.name + '=' : "", symbol, ')'));
    if (forecasts_mean(setup.model.emission(), columns, column)) {
      moments.insert(moments.end(), {cat("mean(", spec.name, ')'), cat("sd(", spec.name, ')')});
      known.push_back(index);
    }
    ++index;
  }
  out.header(
      joined(joined({"sequence", "horizon"}, state_names(setup.model)), joined(symbols, moments)));
  in_portions(setup, data, "forecasting", [&](const Problem& problem) {
    const auto write = [&](const Outlook& outlook) {
      out.cell(TableWriter::escape(problem.data.name(outlook.sequence))).cell(outlook.horizon);
      out.cells(outlook.states).cells(outlook.symbols);
      for (const std::size_t index : known)
        out.cell(outlook.means[index]).cell(outlook.deviations[index]);
      out.end_row();
    };
    forecast(*setup.inference, problem, steps, write, covariates);
  });
}

void write_samples(const SavedModel& saved, std::size_t sequences, std::size_t length,
                   const Dataset* covariates, TableWriter& out) {
  const Model& model = saved.setup().model;
  const Names states = TableWriter::escape(state_names(model));
  std::vector<ColumnSpec> specs = saved.columns();
  std::ranges::copy(model.transition().covariates(), std::back_inserter(specs));
  Names names;
  std::vector<std::pair<std::size_t, Names>> shown;  // each one's row, and any symbols
  for (std::size_t row = 0; row < specs.size(); ++row) {
    if (specs[row].lag > 0 || std::ranges::contains(names, specs[row].name)) continue;
    names.push_back(specs[row].name);
    shown.emplace_back(
        row, specs[row].symbols ? TableWriter::escape(specs[row].symbols->names()) : Names());
  }
  out.header(joined({"sequence", "step", "state"}, names));

  Random random = saved.random();
  std::size_t begun = 0;
  const auto write = [&](const Sampled& piece) {
    for (std::size_t n = 0; n < piece.states.size(); ++n) {
      if (piece.steps[n] == 0) ++begun;
      out.cell(begun - 1).cell(piece.steps[n]).cell(states[piece.states[n]]);
      for (const auto& [row, symbols] : shown) {
        const double value = piece.observations(row, n);
        symbols.empty() ? out.cell(value) : out.cell(symbols[static_cast<std::size_t>(value)]);
      }
      out.end_row();
    }
  };
  sample(model, sequences, length, random, write, covariates);
}

std::string path_cell(const std::string& name, PathFormat format) {
  if (format != PathFormat::bed) return TableWriter::escape(name);
  // BED has no quoting, and its readers split on any white space.
  std::string text = name;
  std::ranges::replace_if(text, [](unsigned char letter) { return letter <= ' '; }, '_');
  return text;
}

void write_path_header(PathFormat format, TableWriter& out) {
  if (format == PathFormat::steps) out.header({"sequence", "step", "state"});
  if (format == PathFormat::paths) out.header({"sequence", "rank", "log_probability", "states"});
  if (format == PathFormat::segments) out.header({"sequence", "start", "end", "state"});
}

void write_paths(const Problem& problem, const std::vector<Paths>& paths, PathFormat format,
                 TableWriter& out) {
  Names states;
  for (const std::string& name : state_names(problem.model))
    states.push_back(path_cell(name, format));
  for (std::size_t sequence = 0; sequence < paths.size(); ++sequence) {
    if (paths[sequence].empty()) continue;
    const std::string name = path_cell(problem.data.name(sequence), format);
    const Symbols& best = paths[sequence].front().states;
    if (format == PathFormat::paths) {
      write_ranked_paths(problem, sequence, paths[sequence], out);
    } else if (format == PathFormat::steps) {
      for (std::size_t step = 0; step < best.size(); ++step) {
        out.cell(name).cell(step).cell(states[best[step]]).end_row();
      }
    } else {
      for_each_segment(best, [&](const Segment& segment) {
        out.cell(name).cell(segment.start).cell(segment.end).cell(states[segment.state]).end_row();
      });
    }
  }
}

void write_decoded(const Setup& setup, const Dataset& data, PathFormat format, TableWriter& out) {
  write_path_header(format, out);
  bool has_left_out = false;
  in_portions(setup, data, "decoding", [&](const Problem& problem) {
    const std::vector<Paths> paths = decode(*setup.decoder, problem, *setup.inference);
    has_left_out |= format != PathFormat::paths && paths.front().size() > 1;
    write_paths(problem, paths, format, out);
  });
  if (has_left_out)
    log_notice("this format shows each sequence's first path; --format paths shows them all");
}

}  // namespace baum
