#include "components.hpp"

namespace baum::mixture {
namespace {

bool are_alike(const ColumnSpec& a, const ColumnSpec& b) {
  return a.name == b.name && a.kind == b.kind && a.is_input == b.is_input && a.lag == b.lag &&
         (a.symbols && b.symbols ? a.symbols->names() == b.symbols->names()
                                 : a.symbols == b.symbols);
}

/// Whether a table has a row for each state that can move without the others. A tied one has not.
bool has_own_rows(const Parameter* table) {
  const Matrix& values = table->values;
  return table->shape == Shape::by_state &&
         (values.rows() == 1 || !std::ranges::equal(values.row(0), values.row(values.rows() - 1)));
}

}  // namespace

Components make_components(const Options& options, const Context& context,
                           const Parameter& weights) {
  const Setting& of = options["of"];
  const std::size_t count = !options["components"].is_null() ? options["components"].as_integer()
                            : of.is_list()                   ? of.items().size()
                                                             : weights.values.columns();
  if (count == 0) options.values().refuse("a mixture needs `components`: how many each state has");
  if (of.is_list() && of.items().size() != count)
    of.refuse(cat("`of` lists ", count_of(of.items().size(), "emission"), ", and `components` is ",
                  count));
  if (weights.given && weights.values.columns() != count)
    options["weights"].refuse(cat("weights has ", count_of(weights.values.columns(), "value"),
                                  " for each state and needs ", count));

  Components components;
  for (std::size_t index = 0; index < count; ++index)
    components.push_back(context.registry->make<Emission>(of.is_list() ? of.items()[index] : of,
                                                          context, "gaussian"));
  const std::vector<Parameter*> tables = components[0]->parameters();
  if (!of.is_list() && count > 1 && !tables.empty() && tables[0]->given)
    of.refuse(cat("components that share their ", tables[0]->name,
                  " would stay alike; make `of` a list, with a block for each"));
  return components;
}

std::vector<ColumnSpec> common_columns(const Components& components, const Names& offered) {
  std::vector<ColumnSpec> common = components[0]->columns(offered);
  for (const auto& component : components) {
    const std::vector<ColumnSpec> own = component->columns(offered);
    if (!std::ranges::equal(own, common, are_alike)) {
      // Without data, one that has no values yet cannot know its width.
      if (offered.empty() && !(component->is_complete() && components[0]->is_complete())) continue;
      throw InputError(
          cat("a mixture's components must take the same columns and lags, of the same kind, and "
              "these (",
              components[0]->type(), " and ", component->type(), ") do not"));
    }
    for (std::size_t column = 0; column < own.size(); ++column) {
      common[column].least = std::max(common[column].least, own[column].least);
      common[column].most = std::min(common[column].most, own[column].most);
    }
  }
  return common;
}

void sort_components(const Components& components, Parameter& weights) {
  std::vector<std::vector<Parameter*>> tables;
  for (const auto& component : components) {
    tables.push_back(component->parameters());
    if (component->settings() != components[0]->settings() || tables.back().empty() ||
        !std::ranges::all_of(tables.back(), has_own_rows))
      return;
  }
  for (std::size_t state = 0; state < weights.values.rows(); ++state) {
    for (std::size_t first = 0; first < tables.size(); ++first) {
      for (std::size_t other = first + 1; other < tables.size(); ++other) {
        if (!std::ranges::lexicographical_compare(tables[other][0]->values.row(state),
                                                  tables[first][0]->values.row(state)))
          continue;
        std::swap(weights.values(state, first), weights.values(state, other));
        for (std::size_t index = 0; index < tables[0].size(); ++index)
          std::ranges::swap_ranges(tables[first][index]->values.row(state),
                                   tables[other][index]->values.row(state));
      }
    }
  }
}

}  // namespace baum::mixture
