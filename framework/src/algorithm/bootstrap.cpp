#include "baum/algorithm/bootstrap.hpp"

#include "baum/algorithm/simulation.hpp"
#include "baum/base/log.hpp"
#include "baum/base/matching.hpp"
#include "baum/data/excerpts.hpp"

namespace baum {
namespace {

/// Far from the streams of the restarts.
constexpr std::uint64_t bootstrap_stream = 1ULL << 40;
/// A chain that can end chooses its own lengths, up to so many times the data's.
constexpr std::size_t most_lengthening = 100;
/// The states are matched on about so many steps.
constexpr std::size_t matched_steps = 100'000;

/// The sequences of some data with their covariates alone, as `sample` takes them.
std::optional<Dataset> covariates_of(const Dataset& data) {
  Dataset::Storage storage;
  std::vector<std::size_t> lengths;
  for (const Sequence& sequence : data.sequences()) {
    append_rows(data.observations(), sequence, storage.observations);
    append_rows(data.covariates(), sequence, storage.covariates);
    lengths.push_back(sequence.length);
  }
  std::erase_if(storage.observations, [](const Column& own) { return !own.spec.is_covariate(); });
  if (storage.observations.empty() && storage.covariates.empty()) return {};
  return Dataset(std::move(storage), lengths);
}

/// Simulated data with the lengths, covariates, gaps and labelled steps of the real data.
class Replica {
 public:
  Replica(const Model& model, const Dataset& like, const Dataset* covariates, Random random)
      : like_(like) {
    for (const Column& column : like.observations()) storage_.observations.push_back({column.spec});
    for (const Column& column : like.covariates()) storage_.covariates.push_back({column.spec});
    const bool is_free = model.transition().can_end() && covariates == nullptr;
    const auto length_of = [&](std::size_t sequence) {
      return is_free ? most_lengthening * like.steps() : like[sequence].length;
    };
    if (like.size() == 0) return;
    sample(model, like.size(), length_of, random, std::bind_front(&Replica::append, this),
           covariates);
  }

  Dataset finish() {
    for (const Column& labels : like_.labels()) storage_.labels = {{labels.spec, {}, states}};
    for (std::size_t sequence = 0, first = 0; sequence < lengths_.size(); ++sequence) {
      for (std::size_t step = 0; step < std::min(lengths_[sequence], like_[sequence].length);
           ++step)
        copy_gaps(like_[sequence].first + step, first + step, first + lengths_[sequence]);
      first += lengths_[sequence];
    }
    return {std::move(storage_), lengths_};
  }

  Symbols states;

 private:
  void append(const Sampled& piece) {
    states.append(piece.states);
    for (const std::size_t step : piece.steps)
      ++(step == 0 ? lengths_.emplace_back() : lengths_.back());
    std::size_t row = 0;
    for (auto* columns : {&storage_.observations, &storage_.covariates}) {
      for (Column& column : *columns) {
        for (const double value : piece.observations.row(row++)) {
          column.is_symbolic() ? column.symbols.push_back(static_cast<Symbol>(value))
                               : column.reals.push_back(value);
        }
      }
    }
  }

  void copy_gaps(std::size_t from, std::size_t to, std::size_t end) {
    const auto lacks = [&](const Column& column) {
      return column.has_missing && !column.spec.is_input &&
             (column.is_symbolic() ? column.symbols[from] == missing_symbol
                                   : std::isnan(column.numbers()[from]));
    };
    for (std::size_t column = 0; column < storage_.observations.size(); ++column) {
      if (lacks(like_.observations()[column])) hide_value(storage_.observations, column, to, end);
    }
    if (!like_.labels().empty() && lacks(like_.labels()[0]))
      storage_.labels[0].symbols.set(to, missing_symbol);
  }

  const Dataset& like_;
  Dataset::Storage storage_;
  std::vector<std::size_t> lengths_;
};

/// The model's values, with its states renumbered to agree best with the simulated ones.
std::vector<double> aligned(const Model& model, const Training& training, const Symbols& truth) {
  if (!model.treats_states_alike() || !training.data.labels().empty()) return model.values();
  Matrix agreement(model.states().size(), model.states().size());
  if (training.data.size() > 0) {
    const Dataset opening = training.data.portions(matched_steps).front();
    const Matrix marginals = state_marginals(
        training.inference, {model, opening, training.executor}, Marginals::smoothed);
    for (std::size_t step = 0; step < marginals.rows(); ++step) {
      const std::span<double> row = agreement.row(truth[step]);
      std::ranges::transform(row, marginals.row(step), row.begin(), std::plus());
    }
  }
  training.executor.sum_over_processes(agreement.flat());
  return model.reordered_values(best_matching(agreement.tile()));
}

/// With each angle on the turn nearest to its value in `centre`.
std::vector<double> unwrapped(std::vector<double> values, const Model& centre) {
  auto next = values.begin();
  for (const Model::Named& named : centre.parameters()) {
    const double period = named.second->period;
    for (const double own : named.second->values.flat()) {
      if (period > 0) *next = own + std::remainder(*next - own, period);
      ++next;
    }
  }
  return values;
}

/// Empty if the fit fails.
std::vector<double> refit(const Trainer& trainer, const Model& fitted, const Training& training,
                          const Dataset* covariates, const Random& random) {
  Replica replica(fitted, training.data, covariates, random.child(1 + training.executor.process()));
  const Dataset data = replica.finish();
  const Training again{.data = data,
                       .inference = training.inference,
                       .executor = training.executor,
                       .random = random.child(0),
                       .goes_on = true,
                       .common = training.common};
  std::vector<double> values;
  try {
    const HeldNotices unheard;
    together(training.executor,
             [&] { values = aligned(trainer.train(fitted, again).model, again, replica.states); });
  } catch (const std::runtime_error& error) {
    log_detail(cat("a fit of the bootstrap failed: ", error.what()));
    values.clear();
  }
  return values;
}

}  // namespace

Matrix bootstrap(const Trainer& trainer, const Model& fitted, const Training& training,
                 std::size_t count) {
  Draws::require_room(fitted, count);
  const std::optional<Dataset> covariates = covariates_of(training.data);
  Progress progress("bootstrap", static_cast<double>(count));
  // Saved a batch at a time, since each fit may be too short to be worth a file.
  const std::size_t batch = 4 * training.executor.threads();
  const Checkpoints checkpoint = training.checkpoints.part("bootstrap");
  std::vector<std::vector<double>> rows;
  if (std::string bytes = checkpoint.load(); !bytes.empty()) Snapshot(std::move(bytes)).keep(rows);
  for (Stopwatch unsaved; rows.size() < count;) {
    const std::size_t first = rows.size();
    rows.resize(std::min(first + batch, count));
    for_each_in_step(training.executor, rows.size() - first, [&](std::size_t index) {
      rows[first + index] = refit(trainer, fitted, training, covariates ? &*covariates : nullptr,
                                  training.random.child(bootstrap_stream + first + index));
      progress.advance(1);
    });
    if (!checkpoint.is_due(unsaved.seconds(), false)) continue;
    checkpoint.save(to_bytes(rows));
    unsaved = {};
  }
  std::erase_if(rows, [](const std::vector<double>& row) { return row.empty(); });
  Matrix table(rows.size(), fitted.values().size());
  for (std::size_t row = 0; row < rows.size(); ++row)
    std::ranges::copy(unwrapped(std::move(rows[row]), fitted), table.row(row).begin());
  return table;
}

}  // namespace baum
