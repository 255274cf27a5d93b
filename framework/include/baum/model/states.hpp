#pragma once

#include <memory>

#include "baum/base/setting.hpp"
#include "baum/data/vocabulary.hpp"

namespace baum {

/// An index into a model's States, or into a transition's inner states.
using State = Symbol;

/// The hidden states as the user knows them.
class States {
 public:
  static constexpr std::size_t limit = 1'000'000;

  explicit States(std::size_t count);  ///< Called 0, 1, 2...
  explicit States(const Names& names);
  /// From `model.states`: a count or a list of names.
  static States from(const Setting& setting);
  Setting save() const;

  std::size_t size() const { return vocabulary_->size(); }
  const std::string& operator[](std::size_t state) const { return (*vocabulary_)[state]; }
  bool are_named() const { return are_named_; }
  const std::shared_ptr<const Vocabulary>& vocabulary() const { return vocabulary_; }

 private:
  std::shared_ptr<const Vocabulary> vocabulary_;
  bool are_named_;
};

}  // namespace baum
