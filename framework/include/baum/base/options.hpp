#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "baum/base/setting.hpp"

namespace baum {

enum class Type {
  flag,
  integer,
  number,
  text,
  names,  ///< A list of distinct names.
  paths,  ///< A path or a list of paths.
  table,  ///< Numbers by state; a Parameter checks them.
  block,  ///< Nested settings, checked by whatever they describe.
};

/// One key that a component accepts. The same declaration validates configs and prints the help.
struct Option {
  std::string name;
  Type type = Type::text;
  std::string help;
  Setting fallback;  ///< The default. Null leaves the key unset.
  std::optional<double> minimum;
  std::optional<double> maximum;
  Names choices;
  /// For a reader's key that holds only for the files at hand, so that a saved model leaves it out.
  bool describes_files = false;

  /// "integer, at least 1", "words | characters".
  std::string describe_values() const;
};

using Schema = std::vector<Option>;

Names names_in(const Schema& schema);

/// What a component tells users and the registry about itself.
struct Declaration {
  std::string name;
  std::string summary;
  Schema options;
  std::string example;       ///< One line of YAML: a block that selects this component.
  Names extensions;          ///< Readers only: the file endings that select it, such as ".csv".
  std::string example_file;  ///< Readers only: the contents of a small file that `example` reads.
};

/// A block of settings that has passed its schema, with the defaults filled in.
class Options {
 public:
  /// `owner` names the block in messages. Throws on unknown keys and on values out of range.
  Options(const Schema& schema, const Setting& block, const std::string& owner);

  /// The value of a declared key; null if it is unset.
  const Setting& operator[](std::string_view name) const;
  const Setting& values() const { return values_; }

 private:
  Setting values_;
};

/// `value` as a whole number of at least 1. `name` names it in the error if it is not one.
std::size_t positive_count(const std::string& name, const Setting& value);

}  // namespace baum
