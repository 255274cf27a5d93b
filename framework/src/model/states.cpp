#include "baum/model/states.hpp"

namespace baum {

States::States(std::size_t count)
    : vocabulary_(std::make_shared<const Vocabulary>(numbered(count))), are_named_(false) {}

States::States(const Names& names)
    : vocabulary_(std::make_shared<const Vocabulary>(names)), are_named_(true) {}

States States::from(const Setting& setting) {
  const bool is_count = setting.is_scalar() && parse_number(setting.as_text());
  if (!is_count && !setting.is_list()) setting.refuse("states must be a count or a list of names");
  const std::int64_t count = is_count ? setting.as_integer() : std::ssize(setting.items());
  if (count < 1 || count > std::int64_t{limit}) {
    setting.refuse(cat("the number of states must be from 1 to ", limit, ", not ", count));
  }
  if (is_count) return States(static_cast<std::size_t>(count));
  States states(setting.as_names());
  if (states.vocabulary_->find("") != missing_symbol) setting.refuse("a state's name is empty");
  return states;
}

Setting States::save() const {
  return are_named_ ? Setting::list(vocabulary_->names())
                    : Setting::integer(static_cast<std::int64_t>(size()));
}

}  // namespace baum
