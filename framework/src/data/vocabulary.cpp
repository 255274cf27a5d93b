#include "baum/data/vocabulary.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace baum {

Vocabulary::Vocabulary(const Names& names) {
  for (const std::string& name : names) add(name);
}

Symbol Vocabulary::add(std::string_view name) {
  if (const Symbol known = find(name); known != missing_symbol) return known;
  const auto symbol = static_cast<Symbol>(names_.size());
  names_.emplace_back(name);
  slots_[slot_of(name, key_of(name))] = {key_of(name), symbol};
  if (2 * size() <= slots_.size()) return symbol;
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
    if (slot.symbol != missing_symbol) slots_[slot_of(names_[slot.symbol], slot.key)] = slot;
  }
  return symbol;
}

Vocabulary Vocabulary::sorted() const {
  std::vector<std::pair<double, std::string_view>> keys;
  for (const std::string& name : names_) {
    keys.emplace_back(parse_number(name).value_or(std::numeric_limits<double>::infinity()), name);
  }
  std::sort(keys.begin(), keys.end());
  Vocabulary result;
  for (const auto& key : keys) result.add(key.second);
  return result;
}

}  // namespace baum
