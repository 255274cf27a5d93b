#pragma once

#include <deque>
#include <filesystem>
#include <mutex>

#include "baum/runtime/plugin.hpp"

namespace baum {

/// The components that can be named in a config, and the libraries that they come from.
///
/// A library with a manifest beside it is opened only when one of its names is wanted. Libraries
/// are never closed, so components may outlive the registry. Const members are safe from any
/// thread.
class Registry {
 public:
  struct Library {
    std::filesystem::path file;  ///< Empty for components that the program added itself.
    std::vector<Offer> offers;
    std::string rejection;  ///< Why it could not be used; empty if it could.
    bool is_open = false;
    bool is_used = false;  ///< Whether a component has been made from it.
  };

  /// Searches `places` (folders or libraries), then `BAUM_PLUGIN_PATH`, then the installed plugins.
  static std::unique_ptr<Registry> standard(const std::vector<std::filesystem::path>& places = {});
  static const Names& kinds();

  /// Adds a library, or every library in a folder.
  void search(const std::filesystem::path& place);
  void add(Offer offer);
  /// Lets the first library win over any other that defines the same name, so that it can be
  /// checked.
  void prefer_first() { prefers_first_ = true; }

  /// Makes the component that `block` describes: a bare name, or a map with a `type`.
  /// `default_type` serves a block that names none.
  template <typename Interface>
  std::unique_ptr<Interface> make(const Setting& block, Context context = {},
                                  const std::string& default_type = {}) const {
    context.registry = this;
    auto made = make_component(std::string(kind_of<Interface>()), block, context, default_type);
    return std::unique_ptr<Interface>(static_cast<Interface*>(made.release()));
  }

  /// Throws InputError at `name`'s position if no library, or more than one, offers it.
  const Offer& find(const std::string& kind, const Setting& name) const;
  /// The reader that claims an extension such as ".csv"; empty if none does.
  std::string reader_for(const std::string& extension) const;
  /// Every offer of one kind. This opens their libraries.
  std::vector<const Offer*> offers(const std::string& kind) const;
  /// Every library, opened.
  const std::deque<Library>& libraries() const;

  /// Those that components have been made from so far.
  std::vector<const Library*> used() const;

  /// Opens a library, and returns the manifest that belongs beside it. Throws if it is rejected.
  static std::string manifest_of(const std::filesystem::path& file);

 private:
  using Match = std::pair<Library*, const Offer*>;
  void take(const Library& found);
  std::unique_ptr<Component> make_component(const std::string& kind, const Setting& block,
                                            const Context& context,
                                            const std::string& default_type) const;
  /// The offers that `wanted` accepts, after opening the libraries whose manifests promise one.
  std::vector<Match> select(const std::function<bool(const Offer&)>& wanted) const;

  mutable std::recursive_mutex mutex_;
  mutable std::deque<Library> libraries_;
  bool prefers_first_ = false;
};

}  // namespace baum
