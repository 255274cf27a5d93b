#include "experiment/assessment.hpp"

#include <cmath>

#include "baum/experiment/words.hpp"

namespace baum {
namespace {

/// Words are compared by how many characters come before and in them, leaving out spaces.
std::size_t count_letters(std::string_view text) {
  std::size_t count = 0;
  while (!text.empty()) count += is_space(take_character(text)) ? 0 : 1;
  return count;
}

void compare_words(const Dataset& data, const Stretch& stretch, const Analysis& analysis,
                   const States& states, WordCounts& counts) {
  const Column& words = data.observations()[0];
  const Column& labels = data.labels()[0];
  counts.found += analysis.words.size();
  auto found = analysis.words.begin();
  const std::size_t first = data[stretch.sequence].first + stretch.first;
  for (std::size_t row = first, start = 0, found_start = 0; row < first + stretch.length; ++row) {
    const Symbol word = words.symbols[row];
    const std::size_t size =
        word == missing_symbol ? 0 : count_letters((*words.spec.symbols)[word]);
    if (size == 0) continue;
    ++counts.given;
    while (found != analysis.words.end() && found_start < start)
      found_start += count_letters(found++->text);
    if (found != analysis.words.end() && found_start == start &&
        count_letters(found->text) == size) {
      ++counts.same_bounds;
      const Symbol label = labels.symbols[row];
      if (label != missing_symbol && (*labels.spec.symbols)[label] == states[found->state])
        ++counts.same_labels;
    }
    start += size;
  }
}

}  // namespace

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
  for (const auto count :
       {&WordCounts::given, &WordCounts::found, &WordCounts::same_bounds, &WordCounts::same_labels})
    words.*count += other.words.*count;
  segments += other.segments;
  if (impossible == 0) first_impossible = other.first_impossible;
  impossible += other.impossible;
}

void Findings::add_impossible(const Dataset& data, std::size_t sequence) {
  if (impossible++ == 0)
    first_impossible =
        cat(data.position(sequence).describe(), ": sequence ", quote(data.name(sequence)));
}

void Findings::keep(Snapshot& snapshot) {
  snapshot.keep(evaluation, confusion, words, segments, impossible, first_impossible);
}

void Findings::gather(const Executor& executor) {
  if (executor.processes() == 1) return;
  for (const std::string& bytes : executor.exchange(to_bytes(std::exchange(*this, {}))))
    add(from_bytes<Findings>(bytes));
}

void Findings::judge_words() {
  if (words.given == 0) return;
  const double mean = static_cast<double>(words.given + words.found) / 2;
  evaluation.segment_f1 = static_cast<double>(words.same_bounds) / mean;
  evaluation.labelled_f1 = static_cast<double>(words.same_labels) / mean;
}

void Findings::judge(const Matching& matching) {
  judge_words();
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
    } else {
      findings.add_impossible(data, index);
    }
  }
  return possible;
}

void Assessment::find_words(const Dataset& data, std::span<const Stretch> counted) {
  Fold stretches(counted.begin(), counted.end());
  for (std::size_t sequence = stretches.size(); sequence < data.size(); ++sequence)
    stretches.push_back({sequence, 0, data[sequence].length});
  Names texts;
  for (const Stretch& own : stretches)
    texts.push_back(joined_text(data, own.sequence, own.first, own.length));
  const std::vector<Analysis> analyses =
      setup_.text_decoder()->analyse(model_, texts, *setup_.executor);
  for (const Stretch& own : stretches)
    compare_words(data, own, analyses[own.sequence], model_.states(), findings.words);
}

void Assessment::add(const Dataset& data, std::span<const Stretch> counted) {
  if (data.size() == 0) return;
  const std::vector<std::size_t> possible = score(data.without_labels());
  if (out_ == nullptr && data.labels().empty()) return;
  if (setup_.text_decoder() != nullptr && !data.labels().empty()) find_words(data, counted);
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

Matching match_by_name(const Names& states) {
  Matching matching;
  for (State state = 0; state < std::ssize(states); ++state) matching[states[state]] = state;
  return matching;
}

Matching match_states(const Fitting& fitting, const Confusion& seen) {
  const Vocabulary& states = *fitting.setup.model.states().vocabulary();
  const bool are_given = !fitting.trainer->learns() && seen.labels_outside(states).empty();
  return fitting.is_supervised() || are_given ? match_by_name(states.names()) : seen.by_agreement();
}

}  // namespace baum
