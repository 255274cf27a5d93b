#include "experiment/folds.hpp"

#include "baum/data/excerpts.hpp"
#include "baum/experiment/config.hpp"

namespace baum {
namespace {

constexpr std::int64_t default_folds = 5;

/// The steps from `first` to `end`, counted through all the sequences.
Fold block_of(const Dataset& data, std::size_t first, std::size_t end) {
  Fold fold;
  for (std::size_t sequence = 0, before = 0; sequence < data.size(); ++sequence) {
    const std::size_t from = std::max(first, before);
    const std::size_t to = std::min(end, before + data[sequence].length);
    if (from < to) fold.push_back({sequence, from - before, to - from});
    before += data[sequence].length;
  }
  return fold;
}

Fold whole_sequences(const Dataset& data, std::span<std::size_t> chosen) {
  std::ranges::sort(chosen);
  Fold fold;
  for (const std::size_t sequence : chosen) fold.push_back({sequence, 0, data[sequence].length});
  return fold;
}

}  // namespace

Setting resolve_validation(const Setting& given, const Dataset& data) {
  if (given.is_null()) return given;
  const Options options(validation_schema(), given, "validation");
  const Setting& holdout = options["holdout"];
  if (!holdout.is_null() && !options["folds"].is_null())
    holdout.refuse("give validation.folds or validation.holdout, not both");
  const std::int64_t folds =
      options["folds"].is_null() ? default_folds : options["folds"].as_integer();
  const double parts = holdout.is_null()
                           ? static_cast<double>(folds)
                           : 1 / std::min(holdout.as_number(), 1 - holdout.as_number());
  const auto suffice = [&](std::size_t count) {
    return static_cast<double>(count) >= parts - 1e-9;
  };

  const bool by_sequence =
      options["by"].is_null() ? suffice(data.size()) : options["by"].as_text() == "sequence";
  if (!suffice(by_sequence ? data.size() : data.steps())) {
    given.refuse(
        cat("the data has ",
            by_sequence ? count_of(data.size(), "sequence") : count_of(data.steps(), "step"),
            ", too few to hold out one part in ", parts,
            by_sequence ? "; set validation.by=block" : ""));
  }
  Setting resolved = Setting::map();
  holdout.is_null() ? resolved.set("folds", Setting::integer(folds))
                    : resolved.set("holdout", holdout);
  resolved.set("by", Setting::text(by_sequence ? "sequence" : "block"));
  return resolved;
}

std::vector<Fold> make_folds(const Setting& resolved, const Dataset& data, Random random) {
  const bool by_sequence = resolved["by"].as_text() == "sequence";
  const std::size_t size = by_sequence ? data.size() : data.steps();
  std::vector<std::size_t> bounds;
  if (resolved.contains("holdout")) {
    const double held = resolved["holdout"].as_number() * static_cast<double>(size);
    bounds = {size - std::clamp<std::size_t>(std::llround(held), 1, size - 1), size};
  } else {
    const std::size_t count = resolved["folds"].as_integer();
    for (std::size_t fold = 0; fold <= count; ++fold) bounds.push_back(fold * size / count);
  }
  std::vector<std::size_t> order = data.indices();
  random.shuffle(order);
  std::vector<Fold> folds;
  for (std::size_t fold = 0; fold + 1 < bounds.size(); ++fold) {
    const std::size_t first = bounds[fold];
    const std::size_t end = bounds[fold + 1];
    folds.push_back(by_sequence
                        ? whole_sequences(data, std::span(order).subspan(first, end - first))
                        : block_of(data, first, end));
  }
  return folds;
}

Dataset without(const Fold& fold, const Dataset& data, bool cuts) {
  const auto is_whole = [&](const Stretch& own) { return own.length == data[own.sequence].length; };
  const bool needs_copies = !std::ranges::all_of(fold, is_whole);
  std::vector<std::size_t> untouched;
  Excerpts rest;
  auto next = fold.begin();
  for (std::size_t sequence = 0; sequence < data.size(); ++sequence) {
    if (next == fold.end() || next->sequence != sequence) {
      needs_copies ? rest.add(data, sequence) : untouched.push_back(sequence);
      continue;
    }
    const Stretch& held = *next++;
    const std::size_t end = held.first + held.length;
    if (cuts || is_whole(held)) {
      if (held.first > 0) rest.add(data, sequence, 0, held.first);
      if (end < data[sequence].length) rest.add(data, sequence, end, data[sequence].length - end);
    } else {
      rest.add(data, sequence);
      rest.hide(held.first, held.length);
    }
  }
  return needs_copies ? std::move(rest).finish() : data.subset(untouched);
}

}  // namespace baum
