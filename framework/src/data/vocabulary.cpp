#include "baum/data/vocabulary.hpp"

#include <algorithm>
#include <limits>

namespace baum {

Vocabulary::Vocabulary(const Names& names) {
  single_bytes_.fill(missing_symbol);
  for (const std::string& name : names) add(name);
}

Symbol Vocabulary::add(std::string_view name) {
  if (const Symbol known = find(name); known != missing_symbol) return known;
  const auto symbol = static_cast<Symbol>(names_.size());
  names_.emplace_back(name);
  if (name.size() == 1) {
    single_bytes_[static_cast<unsigned char>(name[0])] = symbol;
  } else {
    symbols_.emplace(name, symbol);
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
