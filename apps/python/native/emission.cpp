// An emission whose arithmetic is a Python class. baum/emission.py has the other half.

#include "bindings.hpp"

namespace baum::python {
namespace {

using Packed = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;

/// What the class declares.
struct Family {
  Shared bridge;
  std::vector<std::pair<std::string, Domain>> tables;
  ColumnKind kind;
  std::size_t width;  ///< 0 if each table has a column per column of data.
  double least;
  double most;
};

/// The bridge has checked the shape.
void copy_into(const nb::handle array, Tile out) {
  const auto numbers = nb::cast<Packed>(array);
  if (numbers.size() != out.rows * out.columns)
    throw std::logic_error("an array of the wrong size");
  for (std::size_t row = 0; row < out.rows; ++row) {
    std::copy_n(numbers.data() + row * out.columns, out.columns, out.row(row).begin());
  }
}

/// Copies, because Python code may keep what it is given.
nb::object columns_of(const Block& block) {
  Matrix table(block.width(), block.size());
  for (std::size_t column = 0; column < block.width(); ++column)
    std::ranges::copy(block.reals(column), table.row(column).begin());
  return to_numpy(std::move(table));
}

class PythonEmission final : public Copyable<PythonEmission, Emission> {
 public:
  PythonEmission(Family family, const Options& options, const Context& context)
      : Copyable(context), family_(std::move(family)), width_(family_.width) {
    for (const auto& [name, domain] : family_.tables) {
      const Parameter& table =
          tables_.emplace_back(name, domain, Shape::by_state, options[name], states());
      if (width_ == 0) width_ = table.values.columns();
    }
  }

  std::vector<ColumnSpec> columns(const Names& offered) const override {
    std::vector<ColumnSpec> specs = offered_columns(offered, family_.kind, width_);
    for (ColumnSpec& spec : specs) {
      spec.least = family_.least;
      spec.most = family_.most;
    }
    return specs;
  }

  std::vector<Parameter*> parameters() override {
    std::vector<Parameter*> all;
    for (Parameter& table : tables_) all.push_back(&table);
    return all;
  }

  void adapt(std::span<const ColumnSummary> columns) override {
    width_ = columns.size();
    Matrix moments(2, width_);
    for (std::size_t column = 0; column < width_; ++column) {
      moments(0, column) = columns[column].mean;
      moments(1, column) = columns[column].variance;
    }
    const WithGil gil;
    const auto rows = nb::cast<std::vector<std::vector<double>>>(
        family_.bridge->attr("initial")(to_numpy(moments)));
    for (std::size_t index = 0; index < tables_.size(); ++index)
      tables_[index].default_to(rows[index], states());
    refresh();
    statistics_size_ = nb::cast<std::size_t>(instance_->attr("statistics_size")());
  }

  // Each set of values gets an instance of its own, so copies of this share nothing that changes.
  void refresh() override {
    const WithGil gil;
    nb::list values;
    for (const Parameter& table : tables_) values.append(to_numpy(table.values));
    instance_ = share(family_.bridge->attr("bind")(values, states().size(), width_));
  }

  std::size_t preferred_block() const override { return 8192; }

  void log_densities(const Block& observations, Tile out) const override {
    const WithGil gil;
    copy_into(instance_->attr("log_densities")(columns_of(observations)), out);
  }

  std::size_t statistics_size() const override { return statistics_size_; }

  void accumulate(const Block& observations, ConstTile weights,
                  std::span<double> statistics) const override {
    Matrix added(1, statistics.size());
    const WithGil gil;
    copy_into(
        instance_->attr("statistics")(columns_of(observations), to_numpy(transposed(weights))),
        added.tile());
    std::ranges::transform(statistics, added.flat(), statistics.begin(), std::plus());
  }

  void update(std::span<double> statistics, Update& update) override {
    Names frozen;
    for (const Parameter& table : tables_) {
      if (table.frozen) frozen.push_back(table.name);
    }
    const WithGil gil;
    const nb::object result = instance_->attr("update")(
        to_numpy(std::vector(statistics.begin(), statistics.end())), frozen);
    for (std::size_t index = 0; index < tables_.size(); ++index)
      copy_into(result[0][index], tables_[index].values.tile());
    for (const State state : nb::cast<std::vector<State>>(result[1])) update.empty.insert(state);
    for (const State state : nb::cast<std::vector<State>>(result[2]))
      update.floored.push_back(state);
  }

  void sample(std::span<const State> states, Random& random, Tile out) const override {
    const WithGil gil;
    try {
      copy_into(instance_->attr("sample")(to_numpy(std::vector(states.begin(), states.end())),
                                          random.below(SIZE_MAX)),
                out);
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_NotImplementedError)) throw;
      throw InputError(nb::str(error.value()).c_str());
    }
  }

 private:
  Family family_;
  std::size_t width_;
  std::vector<Parameter> tables_;
  std::size_t statistics_size_ = 0;
  Shared instance_;
};

}  // namespace

Offer to_offer(nb::handle bridge) {
  const auto text = [&](const char* name) { return nb::cast<std::string>(bridge.attr(name)); };
  Family family{share(nb::borrow(bridge)),
                {},
                text("kind") == "count" ? ColumnKind::count : ColumnKind::real,
                nb::cast<std::size_t>(bridge.attr("width")),
                nb::cast<double>(bridge.attr("least")),
                nb::cast<double>(bridge.attr("most"))};
  Declaration declaration{text("name"), "Written in Python."};
  for (const nb::handle table : bridge.attr("tables")) {
    family.tables.emplace_back(nb::cast<std::string>(table[0]),
                               static_cast<Domain>(nb::cast<int>(table[1])));
    declaration.options.push_back({family.tables.back().first, Type::table, "A row per state."});
  }
  return {"emission", declaration,
          [family](const Options& options, const Context& context) {
            return std::make_unique<PythonEmission>(family, options, context);
          },
          text("code")};
}

}  // namespace baum::python
