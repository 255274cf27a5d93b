#include "memory.hpp"

#include <boost/crc.hpp>

namespace baum::online {
namespace {

constexpr std::array fields = {&ColumnSummary::mean,       &ColumnSummary::variance,
                               &ColumnSummary::median,     &ColumnSummary::robust_deviation,
                               &ColumnSummary::least,      &ColumnSummary::most,
                               &ColumnSummary::resolution, &ColumnSummary::peak_width};

/// Statistics mean something only beside the parameters that they were taken about.
std::int64_t checksum(const Model& model, std::span<const double> statistics) {
  boost::crc_32_type sum;
  for (const Model::Named& named : model.parameters()) {
    const Domain domain = named.second->domain;
    const bool is_exact = domain == Domain::real || domain == Domain::positive;
    for (const double value : named.second->values.flat()) {
      // Reading may normalise probabilities again, and turns -0 into 0.
      const double kept = (is_exact ? value : static_cast<float>(value)) + 0.0;
      sum.process_bytes(&kept, sizeof kept);
    }
  }
  for (double value : statistics) sum.process_bytes(&(value += 0.0), sizeof value);
  return sum.checksum();
}

Matrix read_table(const Setting& saved, const char* key, std::size_t rows) {
  if (saved[key].is_null()) saved.refuse(cat("the memory lacks its ", key));
  return Parameter(cat("the memory's table of ", key), Domain::real, Shape::by_state, saved[key],
                   States(rows))
      .values;
}

}  // namespace

std::vector<ColumnSummary> summarise_all(const Dataset& data) {
  std::vector<ColumnSummary> columns = data.summarise(data.observations());
  std::ranges::copy(data.summarise(data.covariates()), std::back_inserter(columns));
  return columns;
}

Setting Memory::save(const Model& model) const {
  Matrix table(columns.size(), fields.size());
  for (std::size_t column = 0; column < columns.size(); ++column) {
    for (std::size_t field = 0; field < fields.size(); ++field)
      table(column, field) = columns[column].*fields[field];
  }
  Setting saved = Setting::map();
  saved.set("steps", Setting::number(steps));
  saved.set("checksum", Setting::integer(checksum(model, statistics.flat())));
  saved.set("columns", Setting::table(std::move(table)));
  saved.set("statistics", Setting::table(Matrix(as_tile(statistics.flat(), 1))));
  return saved;
}

Memory Memory::restore(const Setting& saved, Model& model, const Dataset& data) {
  const Options keys({{"steps", Type::number, {}, Setting::number(1), 1e-3, 1e18},
                      {"checksum", Type::integer, {}, Setting::integer(0)},
                      {"columns", Type::table},
                      {"statistics", Type::table}},
                     saved, "the memory");
  Memory memory{Statistics(model), keys["steps"].as_number(), summarise_all(data)};
  const Matrix statistics = read_table(saved, "statistics", 1);
  if (statistics.columns() != memory.statistics.flat().size() ||
      keys["checksum"].as_integer() != checksum(model, statistics.flat())) {
    saved.refuse(
        "this memory belongs to other parameters than the model now has; to start afresh from "
        "these, set memory=null");
  }
  std::ranges::copy(statistics.flat(), memory.statistics.flat().begin());

  const Matrix table = read_table(saved, "columns", memory.columns.size());
  if (table.columns() != fields.size()) saved["columns"].refuse("this table has the wrong width");
  for (std::size_t row = 0; ColumnSummary& column : memory.columns) {
    const ColumnSummary fresh = column;
    for (std::size_t field = 0; field < fields.size(); ++field)
      column.*fields[field] = table(row, field);
    ++row;
    if (fresh.present == 0) continue;
    column.least = std::min(column.least, fresh.least);
    column.most = std::max(column.most, fresh.most);
  }
  const std::size_t observed = data.observations().size();
  model.adapt(std::span(memory.columns).first(observed),
              std::span(memory.columns).subspan(observed));
  if (Statistics(model).flat().size() != statistics.columns())
    throw InputError(
        data.position(0).at(0),
        "this data has symbols that the model's memory has no place for; fit all the data afresh");
  return memory;
}

}  // namespace baum::online
