// What a shell may offer for the last word of a command line.

#include <iterator>
#include <sstream>

#include "baum/experiment/config.hpp"
#include "baum/runtime/registry.hpp"
#include "command.hpp"

namespace baum::cli {
namespace {

Names components(const std::string& kind) {
  const auto registry = Registry::standard();
  Names names;
  for (const Offer* offer : registry->offers(kind)) names.push_back(offer->declaration.name);
  return names;
}

Names keys() {
  Names all;
  for (const auto& [block, schema] : {std::pair("", &config_schema()),
                                      {"data.", &data_schema()},
                                      {"model.", &model_schema()},
                                      {"validation.", &validation_schema()},
                                      {"diagnostics.", &diagnostics_schema()}}) {
    for (const Option& option : *schema) all.push_back(cat(block, option.name, '='));
  }
  return all;
}

Names values_of(const std::string& key) {
  if (key == "data.type") return components("reader");
  return is_component(key) ? components(key.substr(key.find('.') + 1)) : Names();
}

/// Where there are none, the shell offers files.
Names candidates(const Names& before, const std::string& word) {
  Names names;
  if (before.size() == 1) {
    for (const Command& command : commands()) names.push_back(command.name);
    return names;
  }
  const auto command = std::ranges::find(commands(), before.at(1), &Command::name);
  if (command == commands().end()) return {};
  if (word.starts_with('-')) {
    const po::options_description flags = flags_of(*command);
    for (const auto& flag : flags.options()) names.push_back("--" + flag->long_name());
    return names;
  }
  if (word.contains('=')) return values_of(key_of(word));
  if (command->name == "plugins") {
    if (before.size() == 2) return Registry::kinds();
    return before.size() == 3 ? components(before[2]) : Names();
  }
  const bool has_arguments = before.size() >= 2 + command->arguments.size();
  return has_arguments && !before.back().starts_with('-') ? keys() : Names();
}

}  // namespace

void complete(const std::string& line) {
  const std::size_t space = line.rfind(' ');
  const std::string word = line.substr(space + 1);
  std::istringstream text(line.substr(0, space + 1));
  const Names before(std::istream_iterator<std::string>(text), {});
  if (before.empty()) return;
  // To the shell, what follows "=" is a word of its own.
  const std::string typed = word.substr(word.find('=') + 1);
  for (const std::string& candidate : candidates(before, word)) {
    if (candidate.starts_with(typed)) print(candidate + '\n');
  }
}

}  // namespace baum::cli
