#pragma once

#include "baum/algorithm/executor.hpp"
#include "baum/data/dataset.hpp"
#include "baum/model/model.hpp"

namespace baum {

/// A complete model, data read for it, and the means to run them. It refers to all three.
struct Problem {
  /// Throws if the model is incomplete or the data's columns are not those that it asks for.
  Problem(const Model& model, const Dataset& data, const Executor& executor);

  const Model& model;
  const Dataset& data;
  const Executor& executor;
};

/// The model gives a sequence probability zero.
class ImpossibleSequence : public InputError {
 public:
  /// `step` is the first that cannot happen: the sequence's length if it is only unable to end.
  /// `earlier` steps of the same sequence came before those in `data`.
  ImpossibleSequence(const Dataset& data, std::size_t sequence, std::size_t step,
                     std::size_t earlier = 0);
  /// For a stream that could go on, but not end, after so many steps.
  ImpossibleSequence(const Position& position, const std::string& name, std::size_t steps);
  ~ImpossibleSequence() override;
};

}  // namespace baum
