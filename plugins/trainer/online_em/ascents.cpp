#include "ascents.hpp"

#include <cmath>
#include <numeric>

#include "baum/base/log.hpp"
#include "memory.hpp"

namespace baum::online {
namespace {

Update fresh_update() { return {.least_count = unseen_count}; }

double score_all(const Model& model, const Training& training) {
  double total = 0;
  for_each_portion(training.data, training.archive,
                   [&](const Dataset& part) { total += score_everywhere(model, part, training); });
  return total;
}

double count_everywhere(std::size_t own, const Training& training) {
  return total_of(training.executor, static_cast<double>(own));
}

std::size_t choose_batch_size(const Schedule& schedule, const Model& model, const Dataset& data) {
  constexpr std::size_t usual = 32;
  if (schedule.batch_size > 0) return schedule.batch_size;
  // An update takes about as long as a step for each statistic of one state.
  const std::size_t steps = model.emission().statistics_size() / model.states().size();
  return std::max(usual, steps * data.size() / data.steps());
}

/// Statistics in which every step that is added weighs the same, with an update after each batch.
struct Average {
  void add(const Dataset& data, Model& model, Update& update, const Training& training,
           const Schedule& schedule) {
    // A batch too small to move the average is not worth an update.
    constexpr double least_share = 1.0 / 64;
    const std::size_t batch_size =
        choose_batch_size(schedule, model, training.common != nullptr ? *training.common : data);
    for (std::size_t sequence = 0;;) {
      std::vector<std::size_t> batch;
      std::size_t steps = 0;
      while (sequence < data.size() &&
             (batch.size() < batch_size || static_cast<double>(steps) < least_share * seen)) {
        steps += data[batch.emplace_back(sequence++)].length;
      }
      const double added = count_everywhere(steps, training);
      if (added == 0) return;
      const double scale_before = whole.value_or(seen) / seen;
      seen += added;
      const double scale = whole.value_or(seen) / seen;
      statistics.blend(scale / scale_before, scale,
                       expect_everywhere(model, data.subset(batch), training));
      model.update(statistics, update = fresh_update());
    }
  }

  Statistics statistics;
  double seen = 0;  ///< The steps in the average.
  /// If set, the statistics are scaled up to so many steps, so that a prior keeps its share.
  std::optional<double> whole;
};

class StepwiseAscent final : public Ascent {
 public:
  // The running statistics start as those of all the data. Started from one mini-batch, they would
  // all but rule out every symbol that it lacks.
  StepwiseAscent(Model start, const Training& training, const Schedule& schedule, Random random)
      : Ascent(std::move(start)),
        training_(training),
        schedule_(schedule),
        random_(random),
        order_(training.data.indices()),
        running_(expect_everywhere(model, training.data, training)),
        scale_(count_steps(training) / count_everywhere(training.data.steps(), training)) {
    log_likelihood = running_.log_likelihood();
    running_.blend(scale_, 0, running_);
  }

  double objective() const override { return log_likelihood + model.log_prior() / scale_; }

  void step(Update& update) override {
    const Dataset& data = training_.data;
    const auto sequences = static_cast<std::size_t>(count_everywhere(data.size(), training_));
    const std::size_t batches =
        (sequences - 1) / choose_batch_size(schedule_, model, training_.overview()) + 1;
    // Each process has an order of its own, so a resumed fit shuffles again and keeps none.
    for (++passes_; shuffles_ < passes_; ++shuffles_) random_.shuffle(order_);
    for (std::size_t batch = 0; batch < batches; ++batch) {
      // Batches differ by one sequence at most, so that no small remainder is blown up.
      const std::size_t first = batch * data.size() / batches;
      const std::size_t last = (batch + 1) * data.size() / batches;
      const Dataset part = data.subset(std::span(order_).subspan(first, last - first));
      // A memory longer than one pass would only hold the same data under older parameters.
      const double rate =
          std::max(std::pow(++updates_ + 1, -schedule_.decay), 1 / static_cast<double>(batches));
      running_.blend(1 - rate, rate * scale_ * static_cast<double>(batches),
                     expect_everywhere(model, part, training_));
      model.update(running_, update = fresh_update());
    }
    log_likelihood = score_everywhere(model, data, training_);
  }

  bool keep(Snapshot& snapshot) override {
    snapshot.keep(running_, updates_, passes_);
    return true;
  }

 private:
  const Training& training_;
  Schedule schedule_;
  Random random_;
  std::vector<std::size_t> order_;
  Statistics running_;
  double scale_;  ///< From a sample up to all the data, so that a prior keeps its share.
  double updates_ = 0;
  std::size_t passes_ = 0;
  std::size_t shuffles_ = 0;
};

/// Each pass starts an average afresh, in which all that went before counts as much as the sample.
/// It ends as that of all the data, whatever their order in the file. Once a pass gains little,
/// what is left is the noise of the batches, and plain EM takes over.
class AveragingAscent final : public Ascent {
 public:
  AveragingAscent(Model start, const Training& training, const Schedule& schedule, Random random)
      : Ascent(std::move(start)),
        training_(training),
        schedule_(schedule),
        random_(random),
        order_(training.archive->portions()),
        sampled_(count_everywhere(training.data.steps(), training)),
        average_{Statistics(model), sampled_, count_steps(training)} {
    std::ranges::iota(order_, 0);
    average_.statistics.blend(0, count_steps(training) / sampled_,
                              expect_everywhere(model, training.data, training));
    log_likelihood = score_all(model, training);
  }

  void step(Update& update) override {
    if (exact_) {
      model.update(*exact_, update = fresh_update());
      log_likelihood = exact_.emplace(expect_all(model, training_)).log_likelihood();
      return;
    }
    const double before = objective();
    average_.seen = sampled_;
    random_.shuffle(order_);
    for (const std::size_t portion : order_)
      average_.add(training_.archive->load(portion), model, update, training_, schedule_);
    log_likelihood = score_all(model, training_);
    if (objective() < before + 1 && !is_last_step) exact_ = expect_all(model, training_);
  }

  bool keep(Snapshot& snapshot) override {
    snapshot.keep(random_, order_, average_.statistics, exact_);
    return true;
  }

 private:
  const Training& training_;
  Schedule schedule_;
  Random random_;
  std::vector<std::size_t> order_;
  double sampled_;
  Average average_;
  std::optional<Statistics> exact_;
};

}  // namespace

std::unique_ptr<Ascent> stepwise(Model start, const Training& training, const Schedule& schedule,
                                 Random random) {
  return std::make_unique<StepwiseAscent>(std::move(start), training, schedule, random);
}

std::unique_ptr<Ascent> averaging(Model start, const Training& training, const Schedule& schedule,
                                  Random random) {
  return std::make_unique<AveragingAscent>(std::move(start), training, schedule, random);
}

Outcome continued(Model model, const Training& training, const Schedule& schedule, bool learns) {
  const Stopwatch stopwatch;
  Memory memory = Memory::restore(training.memory, model, training.overview());
  Average average{std::move(memory.statistics), memory.steps};
  Update update;
  for_each_portion(training.data, training.archive, [&](const Dataset& part) {
    if (learns) average.add(part, model, update, training, schedule);
  });
  memory.statistics = std::move(average.statistics);
  memory.steps = average.seen;

  const double reached = score_all(model, training);
  const Restart only{
      learns ? "continued" : "max_iterations",
      {{learns ? 1U : 0U, reached, reached + model.log_prior(), stopwatch.seconds()}}};
  Outcome outcome{std::move(model), {only}, 0, update};
  outcome.memory = memory.save(outcome.model);
  return outcome;
}

Statistics expect_all(const Model& model, const Training& training) {
  Statistics total(model);
  for_each_portion(training.data, training.archive, [&](const Dataset& part) {
    total.add(expect_everywhere(model, part, training));
  });
  return total;
}

double count_steps(const Training& training) {
  return count_everywhere(
      training.archive != nullptr ? training.archive->steps() : training.data.steps(), training);
}

}  // namespace baum::online
