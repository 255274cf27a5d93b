#include "baum/algorithm/problem.hpp"

namespace baum {
namespace {

bool fits(std::span<const Column> columns, const std::vector<ColumnSpec>& specs) {
  return std::ranges::equal(columns, specs, [](const Column& column, const ColumnSpec& spec) {
    if (column.is_symbolic() != (spec.kind == ColumnKind::symbol)) return false;
    return !spec.symbols || spec.symbols == column.spec.symbols ||
           spec.symbols->names() == column.spec.symbols->names();
  });
}

std::string explain(const std::string& name, bool has_labels, std::size_t step, bool is_end) {
  const std::string where =
      is_end ? cat("no state that it can be in at its last step (", step - 1, ") can end")
             : cat("step ", step, " is the first that no state can account for");
  return cat("sequence ", quote(name), " is impossible under the model",
             has_labels ? " and its labels: " : ": ", where, " (steps count from 0)");
}

}  // namespace

Problem::Problem(const Model& problem_model, const Dataset& problem_data,
                 const Executor& problem_executor)
    : model(problem_model), data(problem_data), executor(problem_executor) {
  model.require_complete();
  const Request request = model.request(true);
  if (!fits(data.observations(), request.observations({})) ||
      !fits(data.covariates(), request.covariates) ||
      (!data.labels().empty() && !fits(data.labels(), {request.labels.value_or(ColumnSpec())}))) {
    throw std::invalid_argument("the data was not read for this model: see Model::request");
  }
}

ImpossibleSequence::ImpossibleSequence(const Dataset& data, std::size_t sequence, std::size_t step,
                                       std::size_t earlier)
    : InputError(data.position(sequence), explain(data.name(sequence), !data.labels().empty(),
                                                  earlier + step, step == data[sequence].length)) {}

ImpossibleSequence::ImpossibleSequence(const Position& position, const std::string& name,
                                       std::size_t steps)
    : InputError(position, explain(name, false, steps, true)) {}

ImpossibleSequence::~ImpossibleSequence() = default;

}  // namespace baum
