#include "baum/runtime/registry.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "baum/base/log.hpp"
#include "runtime/loader.hpp"

namespace baum {
namespace {

namespace fs = std::filesystem;

/// A manifest has a line for each component: its kind, its name and any file extensions.
std::vector<Offer> read_manifest(fs::path library) {
  std::vector<Offer> offers;
  std::ifstream file(library.replace_extension(".manifest"));
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    Offer& offer = offers.emplace_back();
    words >> offer.kind >> offer.declaration.name;
    for (std::string word; words >> word;) offer.declaration.extensions.push_back(word);
  }
  return offers;
}

std::vector<Registry::Library> libraries_in(const fs::path& place) {
  std::error_code ignored;  // a place that cannot be read offers nothing
  std::vector<fs::path> files;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(place, ignored), ignored);
  if (fs::is_regular_file(resolved, ignored)) files.push_back(resolved);
  for (const fs::directory_entry& entry : fs::directory_iterator(resolved, ignored)) {
    if (entry.path().extension() != ".so") continue;
    files.push_back(entry.is_symlink(ignored) ? fs::weakly_canonical(entry, ignored)
                                              : entry.path());
  }
  std::ranges::sort(files);
  std::vector<Registry::Library> libraries;
  for (const fs::path& file : files) libraries.push_back({file, read_manifest(file)});
  return libraries;
}

/// Listed once for each process, since the listing takes longer than a small fit does.
const std::vector<Registry::Library>& installed_libraries() {
  static const std::vector<Registry::Library> installed = libraries_in(installed_plugin_folder());
  return installed;
}

void open(Registry::Library& library) {
  if (library.is_open) return;
  library.is_open = true;
  library.offers.clear();
  try {
    library.offers = load_plugin(library.file);
    log_detail(cat("loaded ", library.file.string()));
  } catch (const std::exception& error) {
    library.rejection = error.what();
  } catch (...) {
    library.rejection = "it threw something that is not an exception";
  }
}

std::string describe(const Registry::Library& library) {
  return library.file.empty() ? "this program" : printable(library.file.string());
}

}  // namespace

std::unique_ptr<Registry> Registry::standard(const std::vector<fs::path>& places) {
  auto registry = std::make_unique<Registry>();
  for (const fs::path& place : places) registry->search(place);
  const char* const variable = std::getenv("BAUM_PLUGIN_PATH");
  std::istringstream listed(variable != nullptr ? variable : "");
  // An empty entry is skipped: to a shell it would mean the working directory.
  for (std::string place; std::getline(listed, place, ':');) {
    if (!place.empty()) registry->search(place);
  }
  for (const Library& library : installed_libraries()) registry->take(library);
  return registry;
}

const Names& Registry::kinds() {
  static const Names all = {"reader",  "emission", "transition", "inference",
                            "decoder", "trainer",  "executor"};
  return all;
}

void Registry::search(const fs::path& place) {
  for (const Library& library : libraries_in(place)) take(library);
}

void Registry::take(const Library& found) {
  const auto is_same = [&](const Library& own) { return own.file.native() == found.file.native(); };
  if (std::ranges::any_of(libraries_, is_same)) return;
  if (Library& library = libraries_.emplace_back(found); library.offers.empty()) open(library);
}

void Registry::add(Offer offer) {
  libraries_.push_back({.offers = {std::move(offer)}, .is_open = true});
}

std::vector<Registry::Match> Registry::select(
    const std::function<bool(const Offer&)>& wanted) const {
  const std::scoped_lock lock(mutex_);
  std::vector<Match> matches;
  for (Library& library : libraries_) {
    if (std::ranges::any_of(library.offers, wanted)) open(library);
    for (const Offer& offer : library.offers) {
      if (wanted(offer)) matches.emplace_back(&library, &offer);
    }
  }
  return matches;
}

const std::deque<Registry::Library>& Registry::libraries() const {
  const std::scoped_lock lock(mutex_);
  for (Library& library : libraries_) open(library);
  return libraries_;
}

std::vector<const Registry::Library*> Registry::used() const {
  const std::scoped_lock lock(mutex_);
  std::vector<const Library*> all;
  for (const Library& library : libraries_) {
    if (library.is_used) all.push_back(&library);
  }
  return all;
}

std::vector<const Offer*> Registry::offers(const std::string& kind) const {
  std::vector<const Offer*> found;
  for (const Match& match : select([&](const Offer& offer) { return offer.kind == kind; })) {
    found.push_back(match.second);
  }
  return found;
}

const Offer& Registry::find(const std::string& kind, const Setting& name) const {
  const auto is_named = [&](const Offer& offer) {
    return offer.kind == kind && offer.declaration.name == name.as_text();
  };
  std::vector<Match> matches = select(is_named);
  std::string rejections;
  if (matches.empty()) {  // a manifest may be older than its library
    for (const Library& library : libraries()) {
      if (library.rejection.empty()) continue;
      rejections += cat("\n  rejected: ", describe(library), ": ", library.rejection);
    }
    matches = select(is_named);
  }
  if (matches.empty()) {
    Names known;
    for (const Offer* offer : offers(kind)) known.push_back(offer->declaration.name);
    name.refuse(cat("unknown ", kind, ' ', quote(name.as_text()), suggest(name.as_text(), known),
                    "\n  for a plugin of your own, give plugins=[FOLDER] or set BAUM_PLUGIN_PATH",
                    rejections));
  }
  const bool is_preferred = prefers_first_ && matches[0].first == &libraries_.front();
  if (matches.size() > 1 && (!is_preferred || matches[1].first == matches[0].first)) {
    name.refuse(cat("the ", kind, ' ', quote(name.as_text()), " is defined twice: in ",
                    describe(*matches[0].first), " and in ", describe(*matches[1].first)));
  }
  return *matches[0].second;
}

std::string Registry::reader_for(const std::string& extension) const {
  const std::vector<Match> matches = select([&](const Offer& offer) {
    return std::ranges::contains(offer.declaration.extensions, extension);
  });
  return matches.empty() ? "" : matches[0].second->declaration.name;
}

std::unique_ptr<Component> Registry::make_component(const std::string& kind, const Setting& block,
                                                    const Context& context,
                                                    const std::string& default_type) const {
  if (block.is_list()) block.refuse(cat(kind, " must be a name, or a map with a `type`"));
  Setting type = block.is_map() ? block["type"] : block;
  if (type.is_null()) {
    if (default_type.empty()) block.refuse(cat("the ", kind, " needs a `type`"));
    type = Setting::text(default_type).placed(block.position());
  }
  const Offer& offer = find(kind, type);
  {
    const std::scoped_lock lock(mutex_);
    select([&](const Offer& own) { return &own == &offer; }).front().first->is_used = true;
  }

  Setting own = block.is_map() ? block : Setting::map().placed(block.position());
  own.erase("type");
  const Options options(offer.declaration.options, own, cat(kind, ' ', type.as_text()));
  std::unique_ptr<Component> made =
      blaming(block.position(), [&] { return offer.make(options, context); });
  Setting resolved = Setting::map().placed(block.position());
  resolved.append("type", Setting::text(type.as_text()));
  for (const std::string& key : options.values().keys()) resolved.append(key, options[key]);
  made->settings_ = std::make_shared<const Setting>(std::move(resolved));
  return made;
}

std::string Registry::manifest_of(const fs::path& file) {
  Library library{file};
  open(library);
  if (!library.rejection.empty()) throw InputError(Position::in_file(file), library.rejection);
  std::string text;
  for (const Offer& offer : library.offers) {
    text += cat(offer.kind, ' ', offer.declaration.name);
    for (const std::string& extension : offer.declaration.extensions) text += cat(' ', extension);
    text += '\n';
  }
  return text;
}

}  // namespace baum
