#include "experiment/assessment.hpp"

#include <cmath>

namespace baum {

double Evaluation::aic(std::size_t free_parameters) const {
  return 2 * static_cast<double>(free_parameters) - 2 * log_likelihood;
}

double Evaluation::bic(std::size_t free_parameters) const {
  return std::log(static_cast<double>(observations)) * static_cast<double>(free_parameters) -
         2 * log_likelihood;
}

void Findings::add(const Findings& other) {
  evaluation.sequences += other.evaluation.sequences;
  evaluation.observations += other.evaluation.observations;
  evaluation.log_likelihood += other.evaluation.log_likelihood;
  confusion.add(other.confusion);
  segments += other.segments;
  if (impossible == 0) first_impossible = other.first_impossible;
  impossible += other.impossible;
}

void Findings::keep(Snapshot& snapshot) {
  snapshot.keep(evaluation, confusion, segments, impossible, first_impossible);
}

void Findings::gather(const Executor& executor) {
  if (executor.processes() == 1) return;
  for (const std::string& bytes : executor.exchange(to_bytes(std::exchange(*this, {}))))
    add(from_bytes<Findings>(bytes));
}

void Findings::judge(const Matching& matching) {
  if (confusion.empty()) return;
  evaluation.accuracy =
      static_cast<double>(confusion.right(matching)) / static_cast<double>(confusion.steps());
}

std::vector<std::size_t> Assessment::score(const Dataset& data) {
  const std::vector<double> scores = setup_.inference->score({model_, data, *setup_.executor});
  findings.evaluation.sequences += data.size();
  findings.evaluation.observations += data.steps();
  findings.evaluation.log_likelihood += sum(scores);
  std::vector<std::size_t> possible;
  for (std::size_t index = 0; index < scores.size(); ++index) {
    if (scores[index] > log_zero) {
      possible.push_back(index);
    } else if (findings.impossible++ == 0) {
      findings.first_impossible =
          cat(data.position(index).describe(), ": sequence ", quote(data.name(index)));
    }
  }
  return possible;
}

void Assessment::add(const Dataset& data, std::span<const Stretch> counted) {
  if (data.size() == 0) return;
  const std::vector<std::size_t> possible = score(data.without_labels());
  if (out_ == nullptr && data.labels().empty()) return;
  const Dataset observed = data.subset(possible).without_labels();
  const Problem problem(model_, observed, *setup_.executor);
  std::vector<Paths> paths;
  if (!possible.empty()) paths = decode(*setup_.decoder, problem, *setup_.inference);

  for (const Column& labels : data.labels()) {
    Confusion::Tally tally;
    for (std::size_t sequence = 0, index = 0; sequence < data.size(); ++sequence) {
      const bool is_decoded = index < possible.size() && possible[index] == sequence;
      const Stretch own =
          counted.empty() ? Stretch{sequence, 0, data[sequence].length} : counted[sequence];
      tally.add(data, sequence, is_decoded ? &paths[index++].front().states : nullptr, own.first,
                own.first + own.length);
    }
    findings.confusion.add(tally, *labels.spec.symbols);
  }
  if (out_ == nullptr || possible.empty()) return;
  write_paths(problem, paths, PathFormat::segments, *out_);
  for (const Paths& own : paths)
    for_each_segment(own.front().states, [&](const Segment& /*segment*/) { ++findings.segments; });
  if (opening) return;
  Dataset first = observed.portions(Decoded::steps).front();
  paths.resize(first.size());
  opening = {std::move(first), std::move(paths)};
}

Matching match_states(const Fitting& fitting, const Confusion& seen) {
  const States& states = fitting.setup.model.states();
  Matching matching;
  const bool are_given = !fitting.trainer->learns() && seen.has_only(*states.vocabulary());
  if (!fitting.is_supervised() && !are_given) return seen.by_agreement();
  for (State state = 0; state < std::ssize(states); ++state) matching[states[state]] = state;
  return matching;
}

}  // namespace baum
