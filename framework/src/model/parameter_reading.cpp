// Reading a Parameter from what the user typed.

#include <algorithm>
#include <cmath>

#include "baum/base/log.hpp"
#include "baum/model/parameter.hpp"

namespace baum {
namespace {

constexpr double exact_sum_tolerance = 1e-12;
constexpr double silent_sum_tolerance = 1e-6;
constexpr double rounded_sum_tolerance = 0.011;

std::size_t index_of(const Setting& map, std::size_t entry, const Vocabulary& names,
                     const std::string& table) {
  const std::string& key = map.keys()[entry];
  const Symbol index = names.find(compose(key).value_or(key));
  if (index == missing_symbol) {
    map.items()[entry].refuse(
        cat(table, " has no place for ", quote(key), suggest(key, names.names())));
  }
  return static_cast<std::size_t>(index);
}

bool holds_probabilities(const Parameter& parameter) {
  return parameter.domain == Domain::probability || parameter.domain == Domain::distribution;
}

void read_row(Parameter& parameter, std::size_t row, const Setting& typed,
              const Vocabulary* columns, const std::string& what) {
  const std::span<double> values = parameter.values.row(row);
  // A map of probabilities may leave its zeros out.
  const bool may_omit = typed.is_map() && holds_probabilities(parameter);
  if (typed.is_map() && columns == nullptr) typed.refuse(cat(what, " must be a list of numbers"));
  if (const std::size_t size = typed_width(typed); size != values.size() && !may_omit) {
    typed.refuse(cat(what, " has ", count_of(size, "value"), " and needs ", values.size()));
  }
  if (const Matrix* const whole = typed.as_table()) {
    std::ranges::transform(whole->row(row), values.begin(),
                           [&](double value) { return checked_value(parameter, value, typed); });
  } else {
    const std::span<const Setting> items = typed.is_map() ? typed.items() : typed.as_items();
    for (std::size_t entry = 0; entry < items.size(); ++entry) {
      const std::size_t column = typed.is_map() ? index_of(typed, entry, *columns, what) : entry;
      values[column] = checked_value(parameter, items[entry].as_number(), items[entry]);
    }
  }
  if (parameter.domain == Domain::distribution) {
    const double factor = normaliser(sum(values), std::array{&typed}, what);
    for (double& value : values) value *= factor;
  }
}

void check_rows(const Setting& table, const States& states, const std::string& name) {
  if (table.is_map()) {
    for (std::size_t entry = 0; entry < table.keys().size(); ++entry) {
      index_of(table, entry, *states.vocabulary(), name);
    }
  }
  const std::size_t rows =
      table.as_table() != nullptr ? table.as_table()->rows() : typed_width(table);
  if (rows != states.size()) {
    table.refuse(cat(name, " has ", count_of(rows, "row"), " and needs ", states.size(),
                     ", one for each state"));
  }
}

/// A large table has each matrix as one long row.
void read_matrices(Parameter& parameter, const Setting& typed, const States& states) {
  const std::size_t size = states.size();
  const Matrix* const whole = typed.as_table();
  check_rows(typed, states, parameter.name);
  if (whole != nullptr && whole->columns() != size * size)
    typed.refuse(cat(parameter.name, " needs a matrix for each state"));
  for (std::size_t state = 0; state < size; ++state) {
    const Setting own =
        whole == nullptr
            ? typed_row(typed, states, state)
            : Setting::table(Matrix(as_tile(whole->row(state), size))).placed(typed.position());
    const Parameter matrix(cat(parameter.name, " after state ", quote(states[state])),
                           parameter.domain, Shape::state_by_state, own, states);
    if (!matrix.given) typed.refuse(cat(matrix.name, " is missing"));
    if (state == 0) parameter.values = Matrix(size, size * size);
    std::ranges::copy(matrix.values.flat(), parameter.values.row(state).begin());
  }
}

/// How far the numbers in `typed` may be from what they were rounded from, in total.
double rounding_slack(const Setting& typed) {
  double slack = 0;
  for (const Setting& item : typed.items()) slack += rounding_slack(item);
  if (!typed.is_scalar() || typed.as_number() == 0 || typed.as_number() == 1) return slack;
  const std::string_view text = typed.as_text();
  const std::size_t exponent = std::min(text.find_first_of("eE"), text.size());
  const std::size_t point = text.find('.');
  const double places = point < exponent ? static_cast<double>(exponent - point - 1) : 0;
  const double power = parse_number(text.substr(std::min(exponent + 1, text.size()))).value_or(0);
  return 0.5 * std::pow(10.0, power - places);
}

}  // namespace

double checked_value(const Parameter& parameter, double value, const Setting& typed) {
  if (!std::isfinite(value)) typed.refuse(cat(parameter.name, " must be finite, not ", value));
  if (parameter.domain == Domain::positive && value <= 0) {
    typed.refuse(cat(parameter.name, " must be above 0, not ", exact(value)));
  }
  if (parameter.domain == Domain::count && value < 0)
    typed.refuse(cat(parameter.name, " must be at least 0, not ", exact(value)));
  if (holds_probabilities(parameter) && (value < 0 || value > 1 + silent_sum_tolerance)) {
    typed.refuse(cat("a probability must be from 0 to 1, not ", exact(value)));
  }
  return value + 0.0;  // turns -0 into 0
}

const Setting& typed_row(const Setting& table, const States& states, std::size_t state) {
  if (table.as_table() != nullptr) return table;
  if (!table.is_map()) return table.as_items()[state];
  if (table.contains(states[state])) return table[states[state]];
  for (const std::string& key : table.keys()) {
    if (compose(key) == states[state]) return table[key];
  }
  return table[states[state]];
}

std::size_t typed_width(const Setting& row) {
  if (row.as_table() != nullptr) return row.as_table()->columns();
  return row.is_map() ? row.items().size() : row.as_items().size();
}

double normaliser(double total, std::span<const Setting* const> typed, const std::string& what) {
  const double gap = std::abs(total - 1);
  if (gap <= exact_sum_tolerance) return 1;
  if (gap > silent_sum_tolerance) {
    double slack = 0;
    for (const Setting* setting : typed) slack += rounding_slack(*setting);
    const std::string cause = cat(what, " sums to ", significant(total, 10));
    if (gap > std::min(slack, rounded_sum_tolerance) + exact_sum_tolerance) {
      typed[0]->refuse(cat(cause, ", not 1"));
    }
    log_notice(
        cat(InputError(typed[0]->position(), cause).what(), "; taken as rounded, and normalised"));
  }
  return 1 / total;
}

Parameter::Parameter(std::string table_name, Domain table_domain, Shape table_shape,
                     const Setting& setting, const States& states, const Vocabulary* columns)
    : name(std::move(table_name)),
      domain(table_domain),
      shape(table_shape),
      given(!setting.is_null()),
      position(setting.position()) {
  if (!given) return;
  if (shape != Shape::by_state) columns = states.vocabulary().get();
  if (shape == Shape::over_states) {
    if (setting.as_table() != nullptr) setting.refuse(cat(name, " must be a flat list"));
    values = Matrix(1, states.size());
    read_row(*this, 0, setting, columns, name);
  } else if (shape == Shape::matrix_by_state) {
    read_matrices(*this, setting, states);
  } else {
    check_rows(setting, states, name);
    const Setting& first = typed_row(setting, states, 0);
    const std::size_t width = columns != nullptr ? columns->size() : typed_width(first);
    if (width == 0) first.refuse(cat(name, " has an empty row"));
    blaming(position, [&] {
      require_memory(8.0 * static_cast<double>(states.size()) * static_cast<double>(width), name);
    });
    values = Matrix(states.size(), width);
    for (std::size_t state = 0; state < states.size(); ++state) {
      read_row(*this, state, typed_row(setting, states, state), columns,
               cat("the row of ", name, " for state ", quote(states[state])));
    }
  }
  if (holds_probabilities(*this) && std::ranges::contains(values.flat(), 0.0)) {
    for (const double value : values.flat()) forbidden.push_back(value == 0);
  }
}

Parameter::Parameter(std::string table_name, Domain table_domain, Shape table_shape,
                     const Setting& setting, const States& states, std::size_t width)
    : Parameter(std::move(table_name), table_domain, table_shape, setting, states) {
  if (given && values.columns() != width) {
    setting.refuse(cat(name, " has ", count_of(values.columns(), "value"),
                       " for each state and needs ", width));
  }
}

}  // namespace baum
