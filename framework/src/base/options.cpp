#include "baum/base/options.hpp"

#include <algorithm>
#include <array>

namespace baum {
namespace {

/// The value in the form that it is saved in, so that equal configs are equal as text.
Setting canonical(Type type, const Setting& value) {
  switch (type) {
    case Type::flag:
      return Setting::flag(value.as_flag());
    case Type::integer:
      return Setting::integer(value.as_integer());
    case Type::number:
      return Setting::number(value.as_number());
    case Type::text:
      return Setting::text(value.as_text());
    case Type::names: {
      value.as_names();  // refuses repeats
      Setting names = Setting::list();
      for (const Setting& item : value.as_items()) {
        names.push_back(Setting::text(item.as_text()).placed(item.position()));
      }
      return names;
    }
    default:
      return value;
  }
}

bool is_allowed(const Option& option, const Setting& value) {
  if (option.minimum && value.as_number() < *option.minimum) return false;
  if (option.maximum && value.as_number() > *option.maximum) return false;
  return option.choices.empty() || std::ranges::contains(option.choices, value.as_text());
}

Setting checked(const Option& option, const Setting& given) {
  Setting value;
  try {
    value = canonical(option.type, given).placed(given.position());
  } catch (const InputError&) {
    if (option.type == Type::names) throw;
    given.refuse(cat(option.name, " must be ", option.describe_values(),
                     given.is_scalar() ? cat(", not ", quote(given.as_text())) : ""));
  }
  if (!is_allowed(option, value)) {
    given.refuse(
        cat(option.name, " must be ", option.describe_values(), ", not ", quote(given.as_text())));
  }
  return value;
}

}  // namespace

std::string Option::describe_values() const {
  if (!choices.empty()) return cat("one of ", list_of(choices));
  static constexpr std::array descriptions = {
      "true or false",   "a whole number",    "a number",           "text",
      "a list of names", "one or more paths", "a table of numbers", "a block"};
  const std::string kind = descriptions.at(static_cast<std::size_t>(type));
  const auto bound = [](double value) { return significant(value, 15); };
  if (minimum && maximum) return cat(kind, " from ", bound(*minimum), " to ", bound(*maximum));
  if (minimum) return cat(kind, " of at least ", bound(*minimum));
  return maximum ? cat(kind, " of at most ", bound(*maximum)) : kind;
}

std::size_t positive_count(const std::string& name, const Setting& value) {
  return static_cast<std::size_t>(
      checked({.name = name, .type = Type::integer, .minimum = 1}, value).as_integer());
}

Names names_in(const Schema& schema) {
  Names names;
  for (const Option& option : schema) names.push_back(option.name);
  return names;
}

Options::Options(const Schema& schema, const Setting& block, const std::string& owner)
    : values_(Setting::map().placed(block.position())) {
  if (!block.is_map() && !block.is_null()) block.refuse(cat(owner, " must be a map of keys"));
  const Names known = names_in(schema);
  for (const std::string& key : block.keys()) {
    if (!std::ranges::contains(known, key)) {
      block[key].refuse(cat(owner, " has no key ", quote(key), suggest(key, known)));
    }
  }
  for (const Option& option : schema) {
    const Setting& given = block[option.name];
    values_.append(option.name, given.is_null() ? Setting(option.fallback).placed(block.position())
                                                : checked(option, given));
  }
}

const Setting& Options::operator[](std::string_view name) const {
  if (!values_.contains(name)) throw std::logic_error(cat("undeclared option ", quote(name)));
  return values_[name];
}

}  // namespace baum
