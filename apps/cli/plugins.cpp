// `baum plugins`.

#include <fstream>
#include <map>

#include "baum/experiment/experiment.hpp"
#include "baum/experiment/reference.hpp"
#include "baum/experiment/yaml.hpp"
#include "command.hpp"

namespace baum::cli {
namespace {

std::string padded(std::string text, std::size_t width) {
  text.resize(std::max(text.size() + 2, width), ' ');
  return text;
}

void list_components(const Registry& registry, const Names& kinds) {
  for (const std::string& kind : kinds) {
    std::multimap<std::string, std::string> entries;
    for (const Registry::Library& library : registry.libraries()) {
      for (const Offer& offer : library.offers) {
        if (offer.kind != kind) continue;
        entries.emplace(offer.declaration.name, cat(offer.declaration.summary, '\n', padded("", 16),
                                                    printable(library.file.string())));
      }
    }
    if (!entries.empty()) print(cat(kind, '\n'));
    for (const auto& [name, text] : entries) {
      print(cat(padded("  " + name, 16), text,
                entries.count(name) > 1 ? " (defined twice)\n" : "\n"));
    }
  }
  for (const Registry::Library& library : registry.libraries()) {
    if (library.rejection.empty()) continue;
    print(cat("rejected ", printable(library.file.string()), ": ", library.rejection, '\n'));
  }
}

void describe_component(const Offer& offer) {
  const Declaration& declaration = offer.declaration;
  print(cat(offer.kind, ' ', declaration.name, ": ", declaration.summary, '\n'));
  if (!declaration.extensions.empty()) print(cat("Reads ", list_of(declaration.extensions), ".\n"));
  print(declaration.options.empty() ? "\nIt has no parameters.\n" : "\nParameters:\n");
  for (const Option& option : declaration.options) {
    const std::string fallback =
        option.fallback.is_null() ? "\n" : "; default " + write_yaml(option.fallback);
    print(cat(padded("  " + option.name, 18), option.describe_values(), fallback, padded("", 18),
              option.help, '\n'));
  }
  print(cat("\nExample:\n  ", offer.config_key(), ": ", declaration.example, '\n'));
}

void write_manifest(std::filesystem::path library) {
  const std::string text = Registry::manifest_of(library);
  std::ofstream file(library.replace_extension(".manifest"));
  if (!(file << text).flush()) throw std::runtime_error(cat("cannot write ", library.string()));
}

}  // namespace

void describe_plugins(const Invocation& invocation) {
  if (invocation.flags.count("manifest") > 0) {
    return write_manifest(invocation.flags["manifest"].as<std::string>());
  }
  const auto registry = registry_for(overrides_only(invocation));

  if (invocation.flags.count("reference") > 0) return print(reference_page(*registry));
  if (invocation.flags.count("schema") > 0) return print(json_schema(*registry));
  const Names& arguments = invocation.arguments;
  if (arguments.empty()) return list_components(*registry, Registry::kinds());
  if (!std::ranges::contains(Registry::kinds(), arguments[0])) {
    throw InputError(
        cat("unknown kind ", quote(arguments[0]), suggest(arguments[0], Registry::kinds())));
  }
  if (arguments.size() == 1) return list_components(*registry, arguments);
  describe_component(registry->find(arguments[0], Setting::text(arguments[1])));
}

}  // namespace baum::cli
