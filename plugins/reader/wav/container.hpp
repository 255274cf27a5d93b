#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace baum::wav {

/// The bytes of a WAV or FLAC file. libsndfile reads whatever part of a damaged file it can, in
/// silence, so the header's length is checked here.
struct Container {
  /// Throws an InputError, with no position, for any other file.
  explicit Container(const std::filesystem::path& file);

  std::string bytes;
  /// The samples in each channel, where only decoding can show whether the header is right.
  std::optional<std::uint64_t> stated_length;
};

}  // namespace baum::wav
