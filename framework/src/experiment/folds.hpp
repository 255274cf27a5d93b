#pragma once

#include "baum/base/random.hpp"
#include "baum/base/setting.hpp"
#include "baum/data/dataset.hpp"

// Cutting data into parts to hold out.

namespace baum {

/// Some steps of one sequence.
struct Stretch {
  std::size_t sequence;
  std::size_t first;
  std::size_t length;
};

/// What one fold holds out: at most a stretch of each sequence, in order.
using Fold = std::vector<Stretch>;

/// The `validation` block with its defaults, if that data can be cut so. Null stays null.
Setting resolve_validation(const Setting& given, const Dataset& data);
std::vector<Fold> make_folds(const Setting& resolved, const Dataset& data, Random random);

/// The data without a fold. A stretch inside a sequence becomes missing values, so that time keeps
/// its course; or with `cuts`, what lies before and after it become sequences of their own.
Dataset without(const Fold& fold, const Dataset& data, bool cuts);

}  // namespace baum
