#include "conformance/law.hpp"

#include <cmath>

#include "baum/experiment/yaml.hpp"

namespace baum::conformance {

Setting Subject::parse(const std::string& yaml) {
  return parse_yaml(yaml, Position::in_file("the example"));
}

void expect_equal(std::span<const double> actual, std::span<const double> expected,
                  const std::string& what, double tolerance) {
  if (actual.size() != expected.size()) {
    broken(cat(what, ": ", count_of(actual.size(), "value"), " where ", expected.size(),
               " were expected"));
  }
  for (std::size_t index = 0; index < actual.size(); ++index) {
    const double size = std::isfinite(expected[index]) ? std::abs(expected[index]) : 0;
    if (actual[index] == expected[index] ||
        std::abs(actual[index] - expected[index]) <= tolerance * (1 + size))
      continue;
    broken(cat(what, ": ", actual.size() > 1 ? cat("value ", index, " is ") : "",
               significant(actual[index], 12), " where ", significant(expected[index], 12),
               " was expected"));
  }
}

void expect_equal(double actual, double expected, const std::string& what, double tolerance) {
  expect_equal({&actual, 1}, {&expected, 1}, what, tolerance);
}

template <typename Part>
std::unique_ptr<Part> make_part(const Subject& subject) {
  std::string first_refusal;
  for (const std::size_t states : {2, 3, 4, 5, 6}) {
    std::vector<double> start;
    for (std::size_t state = 1; state <= states; ++state) {
      start.push_back(2.0 * static_cast<double>(state) /
                      static_cast<double>(states * (states + 1)));
    }
    try {
      auto part =
          subject.registry.make<Part>(subject.example, {{States(states), Setting::list(start)}});
      for (const Parameter* parameter : part->view_parameters()) {
        if (parameter->values.empty())
          broken(cat("the example must give every parameter, and it lacks ", parameter->name));
      }
      part->refresh();
      return part;
    } catch (const InputError& error) {
      if (first_refusal.empty()) first_refusal = error.what();
    }
  }
  broken(cat("the example must describe 2 to 6 unnamed states. With 2 it is refused: ",
             first_refusal));
}

template <typename Part>
std::unique_ptr<Part> reloaded(const Subject& subject, const Part& part) {
  Setting block = part.settings();
  part.save(block);
  block = Subject::parse(write_yaml(block));
  const Context context{{part.states(), block["start"], block["end"]}};
  if (std::is_same_v<Part, Transition>) {
    block.erase("start");
    block.erase("end");
  }
  auto loaded = subject.registry.make<Part>(block, context);
  expect_same_parameters(*loaded, part, "after a save and a load", 0);
  loaded->refresh();
  return loaded;
}

template std::unique_ptr<Emission> make_part(const Subject&);
template std::unique_ptr<Transition> make_part(const Subject&);
template std::unique_ptr<Emission> reloaded(const Subject&, const Emission&);
template std::unique_ptr<Transition> reloaded(const Subject&, const Transition&);

void expect_same_parameters(const ModelPart& actual, const ModelPart& expected,
                            const std::string& when, double tolerance) {
  for (std::size_t index = 0; index < expected.view_parameters().size(); ++index) {
    const Parameter& table = *expected.view_parameters()[index];
    expect_equal(actual.view_parameters().at(index)->values.flat(), table.values.flat(),
                 cat(table.name, ' ', when), tolerance);
  }
}

double any_value(const ColumnSpec& spec, Random& random) {
  if (spec.symbols) return static_cast<double>(random.below(spec.symbols->size()));
  const double value =
      spec.kind == ColumnKind::count ? static_cast<double>(random.below(4)) : random.normal();
  return std::clamp(value, spec.least, spec.most);
}

void make_missing(Column& column, std::size_t row) {
  column.has_missing = true;
  column.is_symbolic() ? column.symbols.set(row, missing_symbol) : void(column.reals[row] = NAN);
}

void under(const std::string& circumstances, const std::function<void()>& test) {
  try {
    test();
  } catch (const Verdict& verdict) {
    if (!verdict.applies) throw;
    broken(cat(circumstances, ", ", verdict.reason));
  }
}

Matrix GuardedTile::written(const std::string& who) {
  Matrix values(outer_.rows(), tile().columns);
  for (std::size_t row = 0; row < outer_.rows(); ++row) {
    for (std::size_t column = 0; column < outer_.columns(); ++column) {
      const bool is_inside = column < values.columns();
      if (is_inside == (std::bit_cast<std::uint64_t>(outer_(row, column)) ==
                        std::bit_cast<std::uint64_t>(guard))) {
        broken(cat(who,
                   is_inside ? " did not assign to all of its table, which arrives uninitialised"
                             : " wrote outside its table",
                   "; rows are `stride` apart, so index with out(row, column)"));
      }
      if (is_inside) values(row, column) = outer_(row, column);
    }
  }
  return values;
}

}  // namespace baum::conformance
