#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <type_traits>
#include <vector>

#include "baum/algorithm/decoder.hpp"
#include "baum/algorithm/trainer.hpp"
#include "baum/base/options.hpp"
#include "baum/data/reader.hpp"
#include "baum/model/priors.hpp"

namespace baum {

/// Rises with every change to a public header that a compiled plugin would not survive.
inline constexpr std::uint32_t abi_version = 1;

#if defined(_LIBCPP_VERSION)
inline constexpr const char* standard_library = "libc++";
#elif defined(_GLIBCXX_DEBUG)
inline constexpr const char* standard_library = "libstdc++ in debug mode";
#elif _GLIBCXX_USE_CXX11_ABI
inline constexpr const char* standard_library = "libstdc++";
#else
inline constexpr const char* standard_library = "libstdc++ with its old ABI";
#endif

class Registry;

/// What a component may use as it is made, besides its own options.
struct Context : ModelContext {
  const Registry* registry = nullptr;  ///< For components that hold other components.
  std::size_t threads = 0;             ///< 0: every core that the process may use.
  std::uint64_t seed = 0;              ///< The config's, for a decoder that draws.
};

/// The name of the interface that `T` implements, as configs spell it.
template <typename T>
constexpr std::string_view kind_of() {
  if (std::is_base_of_v<Reader, T>) return "reader";
  if (std::is_base_of_v<Emission, T>) return "emission";
  if (std::is_base_of_v<Transition, T>) return "transition";
  if (std::is_base_of_v<Inference, T>) return "inference";
  if (std::is_base_of_v<Decoder, T>) return "decoder";
  if (std::is_base_of_v<Trainer, T>) return "trainer";
  return std::is_base_of_v<Executor, T> ? "executor" : "";
}

/// A component as a library offers it.
struct Offer {
  std::string kind;
  Declaration declaration;
  std::function<std::unique_ptr<Component>(const Options&, const Context&)> make;
  /// For one that is in no library: text that changes when its code does.
  std::string code;

  /// The key that its block goes under.
  std::string config_key() const { return kind == "reader" ? "data" : kind; }
};

/// `T` has a `static Declaration declaration()`, and is constructed from (options, context), from
/// options, or from nothing. To choose a subclass by its options, it has a static `make` instead.
template <typename T>
Offer offer() {
  static_assert(!kind_of<T>().empty(), "a component derives from one of baum's seven interfaces");
  const auto make = [](const Options& options, const Context& context) {
    if constexpr (requires { T::make(options, context); }) {
      return T::make(options, context);
    } else if constexpr (std::is_constructible_v<T, const Options&, const Context&>) {
      return std::make_unique<T>(options, context);
    } else if constexpr (std::is_constructible_v<T, const Options&>) {
      return std::make_unique<T>(options);
    } else {
      return std::make_unique<T>();
    }
  };
  return {std::string(kind_of<T>()), T::declaration(), make};
}

/// What a library's one entry point returns. The first two fields never move, and are checked
/// before any C++ crosses the boundary.
struct PluginDescriptor {
  std::uint32_t abi_version;
  const char* standard_library;
  void (*list)(std::vector<Offer>& offers);
};

template <typename... Components>
const PluginDescriptor* describe_plugin() {
  static const PluginDescriptor descriptor = {
      abi_version, standard_library,
      [](std::vector<Offer>& offers) { (offers.push_back(offer<Components>()), ...); }};
  return &descriptor;
}

}  // namespace baum

/// Makes a library a plugin that offers the listed classes. Use it once, outside any namespace.
#define BAUM_PLUGIN(...)                                                                          \
  extern "C" __attribute__((visibility("default"))) const baum::PluginDescriptor* baum_plugin() { \
    return baum::describe_plugin<__VA_ARGS__>();                                                  \
  }
