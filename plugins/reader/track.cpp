// Positions in a table become step lengths and turning angles, as movement ecologists model them.

#include <numbers>

#include "baum/data/text_file.hpp"
#include "baum/runtime/registry.hpp"

namespace baum {
namespace {

const Names derived = {"step_length", "angle"};

/// The positions of one track.
class Track {
 public:
  Track(std::span<const Column> coordinates, const Sequence& rows)
      : x_(coordinates[0].numbers()), y_(coordinates[1].numbers()), rows_(rows) {}

  /// From this position to the next.
  double length(std::size_t step) const { return std::hypot(change(x_, step), change(y_, step)); }
  /// Anticlockwise, from the move that ends at this position to the one that leaves it.
  double turn(std::size_t step) const {
    if (step == 0 || length(step - 1) == 0 || length(step) == 0) return std::nan("");
    return std::remainder(heading(step) - heading(step - 1), 2 * std::numbers::pi);
  }

 private:
  double change(const Numbers& values, std::size_t step) const {
    return step + 1 < rows_.length ? values[rows_.first + step + 1] - values[rows_.first + step]
                                   : std::nan("");
  }
  double heading(std::size_t step) const { return std::atan2(change(y_, step), change(x_, step)); }

  Numbers x_;
  Numbers y_;
  Sequence rows_;
};

class TrackReader final : public Reader {
 public:
  static Declaration declaration() {
    const char* const as_in_table = "As for `table`.";
    return {
        .name = "track",
        .summary =
            "A table of positions on a plane, at even intervals. It offers `step_length`, the "
            "distance to "
            "the next position, and `angle`, the turn made there.",
        .options =
            {{"coordinates", Type::names,
              "The two columns of the position. They are not longitude and latitude.",
              Setting::list(Names{"x", "y"})},
             {"unit", Type::number, "Steps are divided by this: 1000 turns metres into kilometres.",
              Setting::integer(1), 1e-100},
             {"columns", Type::names,
              "The observations: `step_length`, `angle`, or columns of the table. Unset: those "
              "two."},
             {"sequence", Type::text,
              "The column that names each row's track. Unset: one called `sequence`, if any."},
             {"labels", Type::text, "The column of known states."},
             {"header", Type::flag, as_in_table},
             {"missing", Type::names, as_in_table},
             {"empty_rows", Type::text, as_in_table},
             {"decimal", Type::text, as_in_table},
             {"quotes", Type::flag, as_in_table},
             TextFile::encoding_option()},
        .example = "{type: track, coordinates: [east, north], unit: 1000, sequence: id}",
        .example_file = "id,east,north\np,0,0\np,300,400\np,900,400\nq,5,5\nq,5,70\n"};
  }

  TrackReader(const Options& options, const Context& context)
      : coordinates_(options["coordinates"].as_names()),
        unit_(options["unit"].as_number()),
        offered_(options["columns"].is_null() ? derived : options["columns"].as_names()) {
    if (coordinates_.size() != 2) options["coordinates"].refuse("a position has two coordinates");
    Setting block = options.values();
    block.erase("coordinates");
    block.erase("unit");
    block.set("columns", options["coordinates"]);
    table_ = context.registry->make<Reader>(block, context, "table");
  }

  void read(const std::filesystem::path& path, Collector& collector) const override {
    const std::vector<ColumnSpec> specs = collector.declare(Position::in_file(path), offered_);
    const Dataset table = read_table(path, specs, collector);
    for (std::size_t index = 0; index < table.size(); ++index) {
      collector.begin_sequence(table.name(index));
      for (std::size_t step = 0; step < table[index].length; ++step)
        put_step(table, table[index], step, specs, collector);
    }
  }

 private:
  static bool is_derived(const ColumnSpec& spec) {
    return std::ranges::contains(derived, spec.name);
  }

  /// The coordinates, if they are needed, as its observations; the other columns as its covariates.
  Dataset read_table(const std::filesystem::path& path, std::vector<ColumnSpec> specs,
                     const Collector& collector) const {
    std::vector<ColumnSpec> position;
    if (std::erase_if(specs, is_derived) > 0) position = {{coordinates_[0]}, {coordinates_[1]}};
    for (ColumnSpec& spec : specs) spec.rule = nullptr;
    Request request{[&](const Names& /*offered*/) { return position; }, specs};
    if (collector.wants_labels()) request.labels = {"label", ColumnKind::symbol};
    request.needs_labels = collector.needs_labels();
    return collect(std::move(request), [&](Collector& own) { table_->read(path, own); });
  }

  void put_step(const Dataset& table, const Sequence& rows, std::size_t step,
                std::span<const ColumnSpec> specs, Collector& collector) const {
    const std::size_t row = rows.first + step;
    auto other = table.covariates().begin();
    for (std::size_t column = 0; column < specs.size(); ++column) {
      if (is_derived(specs[column])) {
        const Track track(table.observations(), rows);
        collector.put_number(column, specs[column].name == "step_length"
                                         ? track.length(step) / unit_
                                         : track.turn(step));
      } else if (const Column& own = *other++; !own.is_symbolic()) {
        collector.put_number(column, own.numbers()[row]);
      } else {
        own.symbols[row] == missing_symbol
            ? collector.put_missing(column)
            : collector.put_text(column, (*own.spec.symbols)[own.symbols[row]]);
      }
    }
    for (const Column& labels : table.labels()) {
      if (labels.symbols[row] != missing_symbol)
        collector.put_label((*labels.spec.symbols)[labels.symbols[row]]);
    }
    collector.end_step();
  }

  Names coordinates_;
  double unit_;
  Names offered_;
  std::unique_ptr<Reader> table_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::TrackReader)
