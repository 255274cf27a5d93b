#include "runtime/loader.hpp"

#include <link.h>

#include <boost/dll/runtime_symbol_info.hpp>
#include <boost/dll/shared_library.hpp>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>

namespace baum {
namespace {

constexpr const char* entry_point = "baum_plugin";

/// The dynamic linker maps a library without checking its size, and a half-copied one would end the
/// process with a bus error.
void refuse_if_truncated(const std::filesystem::path& file) {
  ElfW(Ehdr) header{};
  std::ifstream(file, std::ios::binary).read(reinterpret_cast<char*>(&header), sizeof header);
  const auto end = header.e_shoff + std::uintmax_t{header.e_shnum} * header.e_shentsize;
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && std::filesystem::file_size(file) < end) {
    throw std::runtime_error("the file is cut short");
  }
}

std::vector<Offer> open_plugin(const std::filesystem::path& file) {
  refuse_if_truncated(file);
  // Binding now turns a missing symbol into a message here, and not a crash in the middle of a fit.
  // The library is never closed: its code backs objects and exceptions that outlive this call.
  const auto mode = static_cast<boost::dll::load_mode::type>(
      static_cast<int>(boost::dll::load_mode::rtld_now) | RTLD_NODELETE);
  boost::dll::shared_library library;
  try {
    library.load(std::filesystem::absolute(file), mode);
  } catch (const std::system_error& error) {
    // Boost wraps the linker's message between its own and an error code that means nothing.
    const std::string_view text = error.what();
    const std::size_t first = text.find("dlerror: ") + std::strlen("dlerror: ");
    throw std::runtime_error(std::string(text.substr(first, text.rfind("): ") - first)));
  }
  if (!library.has(entry_point)) {
    throw std::runtime_error("it is not a baum plugin: it does not use BAUM_PLUGIN");
  }
  const PluginDescriptor* const descriptor = library.get<const PluginDescriptor*()>(entry_point)();
  if (descriptor == nullptr) throw std::runtime_error("its entry point returned nothing");
  if (descriptor->abi_version != abi_version) {
    throw std::runtime_error(cat("it was built for ABI ", descriptor->abi_version,
                                 " and this baum has ABI ", abi_version, "; rebuild it"));
  }
  if (std::strcmp(descriptor->standard_library, standard_library) != 0) {
    throw std::runtime_error(cat("it was built with ", descriptor->standard_library,
                                 " and this baum with ", standard_library, "; rebuild it"));
  }
  std::vector<Offer> offers;
  descriptor->list(offers);
  return offers;
}

}  // namespace

std::vector<Offer> load_plugin(const std::filesystem::path& file) {
  // A library stays loaded, so each further registry would only ask it the same again.
  static std::mutex mutex;
  static std::map<std::filesystem::path, std::vector<Offer>> opened;
  const std::scoped_lock lock(mutex);
  const auto known = opened.find(file);
  return (known != opened.end() ? known : opened.emplace(file, open_plugin(file)).first)->second;
}

std::filesystem::path installed_plugin_folder() {
  static const char inside_libbaum = 0;
  // Resolved once: the linker's path may be relative, and the host may change directory.
  static const std::filesystem::path folder =
      std::filesystem::weakly_canonical(boost::dll::symbol_location(inside_libbaum)).parent_path() /
      "baum" / "plugins";
  return folder;
}

}  // namespace baum
