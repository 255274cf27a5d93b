#pragma once

#include "baum/algorithm/iterative_trainer.hpp"

namespace baum::online {

struct Schedule {
  std::size_t batch_size;  ///< 0 if unset.
  double decay;
};

/// Passes over the data in memory, each in a new order, with a rate that falls as the schedule
/// says.
std::unique_ptr<Ascent> stepwise(Model start, const Training& training, const Schedule& schedule,
                                 Random random);

/// Passes over an archive, from a model that already fits its sample.
std::unique_ptr<Ascent> averaging(Model start, const Training& training, const Schedule& schedule,
                                  Random random);

/// One pass over new data, after all that the training's memory stands for. Without `learns`, the
/// data is only scored.
Outcome continued(Model model, const Training& training, const Schedule& schedule, bool learns);

/// The statistics of all the data, be it in memory or in an archive.
Statistics expect_all(const Model& model, const Training& training);
double count_steps(const Training& training);

}  // namespace baum::online
