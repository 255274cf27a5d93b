#include "baum/conformance/check.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <map>
#include <sstream>

#include "baum/base/log.hpp"
#include "baum/experiment/config.hpp"
#include "conformance/law.hpp"

namespace baum::conformance {
namespace {

constexpr unsigned seconds_allowed = 60;

enum class Finding : char { held = 'h', skipped = 's', broke = 'b' };

struct Result {
  Finding finding;
  std::string text;
};

Result attempt(const std::function<std::string()>& work) {
  try {
    return {Finding::held, work()};
  } catch (const Verdict& verdict) {
    return {verdict.applies ? Finding::broke : Finding::skipped, verdict.reason};
  } catch (const std::exception& error) {
    return {Finding::broke, error.what()};
  } catch (...) {
    return {Finding::broke, "it threw something that is not an exception"};
  }
}

Result in_child(const std::function<std::string()>& work) {
  std::array<int, 2> ends{};
  std::fflush(nullptr);  // or the child would print it all again
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) {
    alarm(seconds_allowed);
    set_verbosity(Verbosity::quiet);
    const Result result = attempt(work);
    dprintf(ends[1], "%c%s", static_cast<char>(result.finding), result.text.c_str());
    std::fflush(nullptr);
    _exit(0);
  }
  close(ends[1]);
  std::string text;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(ends[0], buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), static_cast<std::size_t>(count));
  }
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) {
    return {Finding::broke, WTERMSIG(status) == SIGALRM
                                ? cat("it did not finish within ", seconds_allowed, " seconds")
                                : cat("it crashed: ", strsignal(WTERMSIG(status)))};
  }
  if (text.empty()) return {Finding::broke, "it ended the process"};
  return {static_cast<Finding>(text[0]), text.substr(1)};
}

const std::vector<Law>& laws_of(const std::string& kind) {
  static const std::map<std::string, const std::vector<Law>& (*)()> laws = {
      {"reader", reader_laws},       {"emission", emission_laws}, {"transition", transition_laws},
      {"inference", inference_laws}, {"decoder", decoder_laws},   {"trainer", trainer_laws},
      {"executor", executor_laws}};
  return laws.at(kind)();
}

void try_law(const Law& law, const Setting& config, const std::string& kind,
             const std::string& name) {
  const std::unique_ptr<Registry> registry = registry_for(config);
  registry->prefer_first();
  const Declaration& declaration = registry->find(kind, Setting::text(name)).declaration;
  const Subject subject{*registry, declaration, Subject::parse(declaration.example)};
  const Setting& type = subject.example.is_map() ? subject.example["type"] : subject.example;
  if (!type.is_scalar() || type.as_text() != name) {
    broken(
        cat("the declaration needs an `example` that selects it, such as {type: ", name, ", ...}"));
  }
  law.test(subject);
}

}  // namespace

std::size_t check_library(const std::filesystem::path& library, const Setting& config,
                          const TextSink& report) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(library, ignored)) {
    throw InputError(Position::in_file(library),
                     "there is no such library; name the plugin's .so file");
  }
  const Result listing = in_child([&] { return Registry::manifest_of(library); });
  if (listing.finding != Finding::held)
    throw InputError(cat("the library cannot be loaded: ", listing.text));

  Setting places = Setting::list(Names{library.string()});
  for (const Setting& place : config["plugins"].as_items()) places.push_back(place);
  Setting search = Setting::map();
  search.set("plugins", std::move(places));

  std::map<Finding, std::size_t> counts;
  std::istringstream lines(listing.text);
  for (std::string kind, name, rest; lines >> kind >> name && std::getline(lines, rest);) {
    report(cat(kind, ' ', name, '\n'));
    std::string last_reason;
    for (const Law& law : laws_of(kind)) {
      const Result result = in_child([&] {
        try_law(law, search, kind, name);
        return std::string();
      });
      ++counts[result.finding];
      const char* const mark = result.finding == Finding::held    ? "ok     "
                               : result.finding == Finding::broke ? "BROKEN "
                                                                  : "skipped";
      report(cat("  ", mark, "  ", law.statement, '\n'));
      if (result.finding == Finding::held) continue;
      report(cat("           ", result.text == last_reason ? "as above" : result.text, '\n'));
      last_reason = result.text;
    }
  }
  report(cat(count_of(counts[Finding::held], "law"), " held, ", counts[Finding::broke], " broke, ",
             counts[Finding::skipped], " skipped\n"));
  return counts[Finding::broke];
}

}  // namespace baum::conformance
