#pragma once

#include <bit>

#include "baum/runtime/registry.hpp"

namespace baum::conformance {

/// A component under test.
struct Subject {
  const Registry& registry;
  const Declaration& declaration;
  Setting example;

  /// Any component, from YAML.
  template <typename Interface>
  std::unique_ptr<Interface> make(const std::string& yaml,
                                  const Context& context = {.threads = 1}) const {
    return registry.make<Interface>(parse(yaml), context);
  }
  /// This one, from its example.
  template <typename Interface>
  std::unique_ptr<Interface> make(std::size_t threads = 1) const {
    return registry.make<Interface>(example, {{States(3)}, &registry, threads});
  }
  static Setting parse(const std::string& yaml);
};

struct Law {
  const char* statement;
  void (*test)(const Subject& subject);
};

const std::vector<Law>& emission_laws();
const std::vector<Law>& transition_laws();
const std::vector<Law>& inference_laws();
const std::vector<Law>& decoder_laws();
const std::vector<Law>& trainer_laws();
const std::vector<Law>& reader_laws();
const std::vector<Law>& executor_laws();

/// Thrown by a test whose law does not hold, or does not apply.
struct Verdict {
  bool applies;
  std::string reason;
};

[[noreturn]] inline void broken(std::string reason) { throw Verdict{true, std::move(reason)}; }
[[noreturn]] inline void skip(std::string reason) { throw Verdict{false, std::move(reason)}; }

/// Breaks the law unless the two agree to rounding. `what` names them.
void expect_equal(std::span<const double> actual, std::span<const double> expected,
                  const std::string& what, double tolerance = 1e-8);
void expect_equal(double actual, double expected, const std::string& what, double tolerance = 1e-8);

/// The model part that the example describes, on however many states that is. Its start is uneven.
template <typename Part>
std::unique_ptr<Part> make_part(const Subject& subject);
/// The part after a save to YAML and a load.
template <typename Part>
std::unique_ptr<Part> reloaded(const Subject& subject, const Part& part);
/// Breaks the law unless the two have the same parameters. `when` completes the message.
void expect_same_parameters(const ModelPart& actual, const ModelPart& expected,
                            const std::string& when, double tolerance = 1e-8);
/// A random value that the column admits.
double any_value(const ColumnSpec& spec, Random& random);
void make_missing(Column& column, std::size_t row);

/// Runs `test`, and puts `circumstances` before the reason if it breaks the law.
void under(const std::string& circumstances, const std::function<void()>& test);

/// Calls `update(copy)` on copies that each have one parameter frozen, which must then not change.
template <typename Part>
void expect_frozen_held(const Part& part, const std::function<void(Part&)>& update) {
  for (std::size_t index = 0; index < part.view_parameters().size(); ++index) {
    const std::unique_ptr<Part> copy = part.clone();
    copy->parameters()[index]->frozen = true;
    update(*copy);
    const Parameter& before = *part.view_parameters()[index];
    if (copy->parameters()[index]->values != before.values) {
      broken(cat(before.name, " changed although it was frozen; test Parameter::frozen in update"));
    }
  }
}

/// A table inside a larger one, which shows whether its user keeps to its rows and stride.
class GuardedTile {
 public:
  GuardedTile(std::size_t rows, std::size_t columns) : outer_(rows, columns + 8, guard) {}

  Tile tile() { return outer_.tile().slice(0, outer_.columns() - 8); }
  /// The values, after checking that all were written and nothing else was. `who` names the writer.
  Matrix written(const std::string& who);

 private:
  /// A NaN of its own, which also survives being added to.
  static constexpr auto guard = std::bit_cast<double>(0x7ff800000000baadULL);
  Matrix outer_;
};

}  // namespace baum::conformance
