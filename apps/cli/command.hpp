#pragma once

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/variables_map.hpp>

#include "baum/base/setting.hpp"

namespace baum::cli {

namespace po = boost::program_options;

/// A command line, parsed.
struct Invocation {
  Names arguments;
  Names overrides;
  po::variables_map flags;
  std::size_t threads = 0;

  /// A flag that must be a whole number of at least 1.
  std::size_t count(const std::string& flag) const;
};

struct Command {
  std::string name;
  Names arguments;  ///< A name in brackets is optional.
  std::string summary;
  std::string details;
  Names examples;
  void (*declare)(po::options_description_easy_init& add);
  void (*run)(const Invocation& invocation);
};

const std::vector<Command>& commands();
/// Its own, and those that every command has.
po::options_description flags_of(const Command& command);

/// Writes to standard output. Throws if that fails, as on a full disk.
void print(std::string_view text);

/// The config of a command that takes no file.
Setting overrides_only(const Invocation& invocation);

void describe_plugins(const Invocation& invocation);

/// Prints the ways in which the last word of a command line may go on.
void complete(const std::string& line);

}  // namespace baum::cli
