#pragma once

#include "baum/model/model.hpp"

namespace baum {

/// The covariates of steps that have no data.
class Future {
 public:
  /// Throws InputError if the model needs covariates and `given` is null.
  Future(const Model& model, const Dataset* given);

  /// 0 if there are no covariates.
  std::size_t sequences() const { return given_ == nullptr ? 0 : given_->size(); }
  /// Turns to one of those sequences, or to the only one. It must have so many steps.
  void open(std::size_t sequence, std::size_t steps);
  /// The same by name.
  void open(const std::string& name, std::size_t steps);

  /// One row of the emission's covariates, or of the transition's. Valid until the next call.
  Block inputs(std::size_t step) { return inputs_.at(step, 1); }
  Block covariates(std::size_t step) { return covariates_.at(step, 1); }

 private:
  const Dataset* given_;
  std::unordered_map<std::string, std::size_t> by_name_;
  Blocks inputs_;
  Blocks covariates_;
};

}  // namespace baum
