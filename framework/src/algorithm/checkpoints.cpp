#include "baum/algorithm/checkpoints.hpp"

#include "baum/base/text.hpp"

namespace baum {

CheckpointStore::~CheckpointStore() = default;

Checkpoints Checkpoints::part(const std::string& name) const {
  if (store_ == nullptr) return {};
  return Checkpoints(store_, name_.empty() ? name : cat(name_, '-', name));
}

Checkpoints Checkpoints::next_stage() const {
  return store_ == nullptr ? Checkpoints() : part(cat("stage-", (*stages_)++));
}

}  // namespace baum
