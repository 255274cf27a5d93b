#include "baum/algorithm/future.hpp"

namespace baum {

Future::Future(const Model& model, const Dataset* given) : given_(given) {
  const Names wanted = Collector(model.covariate_request()).covariates();
  if (given == nullptr && !wanted.empty()) {
    throw InputError(
        cat("the model depends on ", list_of(wanted),
            ", so give their values with --covariates FILE (in Python, covariates=...)"));
  }
  for (std::size_t index = 0; index < sequences(); ++index) by_name_[given->name(index)] = index;
  inputs_.open({}, std::array{Sequence()});
  covariates_.open({}, std::array{Sequence()});
}

void Future::open(std::size_t sequence, std::size_t steps) {
  if (given_ == nullptr) return;
  if (sequences() == 1) sequence = 0;
  const Sequence& rows = (*given_)[sequence];
  if (rows.length < steps) {
    throw InputError(given_->position(sequence).at(0),
                     cat("the covariates of sequence ", quote(given_->name(sequence)), " have ",
                         count_of(rows.length, "row"), ", and ", steps, " are needed"));
  }
  inputs_.open(given_->observations(), {&rows, 1});
  covariates_.open(given_->covariates(), {&rows, 1});
}

void Future::open(const std::string& name, std::size_t steps) {
  if (sequences() <= 1) return open(0, steps);
  const auto found = by_name_.find(name);
  if (found == by_name_.end())
    throw InputError(given_->position(0).at(0),
                     cat("there are no covariates for sequence ", quote(name)));
  open(found->second, steps);
}

}  // namespace baum
