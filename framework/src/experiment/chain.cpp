// The chain on its own, as a table and as a drawing.

#include "baum/experiment/tables.hpp"

namespace baum {
namespace {

std::string dot_name(const std::string& name) {
  std::string text = "\"";
  for (const char letter : name)
    text += letter == '"' || letter == '\\' ? cat('\\', letter) : cat(letter);
  return text + '"';
}

}  // namespace

void write_long_run(const States& states, const LongRun& run, TableWriter& out) {
  out.header({"state", "stationary", "expected_stay"});
  for (std::size_t state = 0; state < states.size(); ++state)
    out.cell(TableWriter::escape(states[state]))
        .cell(run.shares[state])
        .cell(run.stays[state])
        .end_row();
}

std::string to_graphviz(const States& states, const LongRun& run) {
  std::string text = "digraph chain {\n  rankdir=LR\n";
  for (std::size_t state = 0; state < states.size(); ++state) {
    text += cat("  ", dot_name(states[state]), " [tooltip=\"start ",
                significant(run.start[state], 3), ", end ", significant(run.end[state], 3), '"',
                run.end[state] > 0 ? ", peripheries=2" : "", "]\n");
  }
  for (const SparseTransition::Arc& move : run.moves) {
    text += cat("  ", dot_name(states[move.from]), " -> ", dot_name(states[move.to]), " [label=\"",
                significant(move.weight, 3), "\", probability=\"", exact(move.weight), "\"]\n");
  }
  return text + "}\n";
}

}  // namespace baum
