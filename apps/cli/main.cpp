// Parses the command line, prints help, and turns exceptions into exit statuses.

#include <boost/program_options/parsers.hpp>
#include <boost/program_options/positional_options.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <cstdio>
#include <sstream>

#include "baum/base/component.hpp"
#include "baum/base/log.hpp"
#include "baum/base/options.hpp"
#include "command.hpp"

namespace baum::cli {
namespace {

constexpr int input_at_fault = 2;

void require_written(bool succeeded) {
  if (!succeeded)
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
}

std::string usage_of(const Command& command) {
  std::string text = command.name;
  for (const std::string& argument : command.arguments) text += cat(' ', argument);
  return text;
}

std::string overview() {
  std::string text =
      "baum: hidden Markov models from a YAML config\n\n"
      "Usage: baum COMMAND [ARGUMENTS] [KEY=VALUE...] [OPTIONS]\n\nCommands:\n";
  for (const Command& command : commands()) {
    std::string usage = usage_of(command);
    usage.resize(24, ' ');
    text += cat("  ", usage, command.summary, '\n');
  }
  return text +
         "\nExamples:\n"
         "  baum run configs/lambda-phage.yaml\n"
         "  echo game game sleep | baum decode configs/weather.yaml -\n\n"
         "`baum COMMAND --help` says more, and `baum --version` gives the version.\n";
}

std::string help_for(const Command& command, const po::options_description& flags) {
  std::ostringstream text;
  text << "Usage: baum " << usage_of(command) << " [KEY=VALUE...] [OPTIONS]\n\n"
       << command.name << ": " << command.summary << ".\n"
       << command.details << "\n\n";
  if (command.arguments[0] == "MODEL")
    text << "MODEL is a run's folder, or any YAML file with a complete `model:`.\n";
  if (command.arguments.back() == "DATA")
    text << "DATA is a file, which may be gzipped, a folder, or - for standard input.\n";
  text << "KEY=VALUE overrides a key of the config; the value is YAML.\n\n"
       << flags << "\nExamples:\n";
  for (const std::string& example : command.examples) text << "  " << example << '\n';
  return text.str();
}

/// Sorts bare words into the command's arguments and the overrides.
void place_words(const Command& command, const Names& words, Invocation& invocation) {
  const auto needed = static_cast<std::size_t>(std::ranges::count_if(
      command.arguments, [](const std::string& name) { return name[0] != '['; }));
  for (const std::string& word : words) {
    std::error_code ignored;
    const bool has_room = invocation.arguments.size() < command.arguments.size();
    const bool is_path =
        invocation.arguments.size() < needed && std::filesystem::exists(word, ignored);
    if (word.contains('=') && !is_path) {
      invocation.overrides.push_back(word);
    } else if (has_room) {
      invocation.arguments.push_back(word);
    } else {
      throw po::error(
          cat("unexpected argument ", quote(word), "; an override is written KEY=VALUE"));
    }
  }
  if (invocation.arguments.size() < needed) {
    throw po::error(cat(command.arguments[invocation.arguments.size()], " is missing"));
  }
}

void invoke(const Command& command, const Names& words) {
  const po::options_description flags = flags_of(command);
  Invocation invocation;
  try {
    const po::parsed_options parsed =
        po::command_line_parser(words)
            .options(flags)
            .style(po::command_line_style::unix_style ^ po::command_line_style::allow_guessing)
            .run();
    po::store(parsed, invocation.flags);
    if (invocation.flags.count("help") > 0) return print(help_for(command, flags));
    po::notify(invocation.flags);
    place_words(command, po::collect_unrecognized(parsed.options, po::include_positional),
                invocation);
  } catch (const po::error& error) {
    throw InputError(cat(printable(error.what()), "\nUsage: baum ", usage_of(command),
                         "; see `baum ", command.name, " --help`"));
  }
  if (invocation.flags.count("threads") > 0) invocation.threads = invocation.count("threads");
  if (invocation.flags.count("verbose") > 0) set_verbosity(Verbosity::verbose);
  if (invocation.flags.count("quiet") > 0) set_verbosity(Verbosity::quiet);
  command.run(invocation);
}

void dispatch(Names words) {
  if (words.empty()) throw InputError(cat("no command was given\n\n", overview()));
  if (words[0] == "help" && words.size() > 1) words = {words[1], "--help"};
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") return print(overview());
  if (words[0] == "--version") return print(cat("baum ", version(), '\n'));
  if (words[0] == "--complete" && words.size() == 2) return complete(words[1]);
  Names known;
  for (const Command& command : commands()) {
    if (command.name == words[0]) return invoke(command, {words.begin() + 1, words.end()});
    known.push_back(command.name);
  }
  throw InputError(cat("unknown command ", quote(words[0]), suggest(words[0], known)));
}

}  // namespace

po::options_description flags_of(const Command& command) {
  po::options_description flags("Options", 100);
  po::options_description_easy_init add = flags.add_options();
  command.declare(add);
  add("threads", po::value<std::string>()->value_name("N"),
      "default: every core that this process may use");
  add("quiet,q", "no notices and no progress bar");
  add("verbose,v", "report each library loaded and each iteration");
  add("help,h", "show this help");
  return flags;
}

std::size_t Invocation::count(const std::string& flag) const {
  return positive_count("--" + flag, Setting::plain(flags[flag].as<std::string>()));
}

void print(std::string_view text) {
  require_written(std::fwrite(text.data(), 1, text.size(), stdout) == text.size() &&
                  std::fflush(stdout) == 0);
}

}  // namespace baum::cli

int main(int argc, char** argv) {
  using namespace baum;
  try {
    cli::dispatch({argv + 1, argv + argc});
    cli::require_written(std::fflush(stdout) == 0);
    return EXIT_SUCCESS;
  } catch (const InputError& error) {
    log_error(error.what());
    return cli::input_at_fault;
  } catch (const std::bad_alloc&) {
    log_error("out of memory");
  } catch (const std::exception& error) {
    log_error(error.what());
  }
  return EXIT_FAILURE;
}
