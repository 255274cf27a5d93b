#include "container.hpp"

#include <algorithm>

#include "baum/base/error.hpp"
#include "baum/base/text.hpp"
#include "baum/data/byte_file.hpp"

namespace baum::wav {
namespace {

constexpr std::size_t riff_header_size = 12;
constexpr std::size_t chunk_header_size = 8;

std::uint64_t number_in(std::string_view bytes, bool is_big_endian) {
  std::uint64_t number = 0;
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    const char byte = bytes[is_big_endian ? index : bytes.size() - 1 - index];
    number = number << 8 | static_cast<unsigned char>(byte);
  }
  return number;
}

bool is_printable(char letter) { return letter >= ' ' && letter <= '~'; }

struct Chunk {
  /// The one that `bytes` begin with.
  Chunk(std::string_view bytes, bool is_big_endian)
      : name(bytes.substr(0, 4)),
        size(number_in(bytes.substr(4, 4), is_big_endian)),
        body(bytes.substr(chunk_header_size)) {}

  bool is_whole() const { return size <= body.size(); }
  /// An odd size calls for a byte of padding, which some programs leave out.
  std::string_view after() const {
    const std::string_view rest = body.substr(std::min<std::uint64_t>(size, body.size()));
    return rest.substr(size % 2 == 1 && !rest.empty() && !is_printable(rest[0]) ? 1 : 0);
  }

  std::string_view name;
  std::uint64_t size;
  std::string_view body;  ///< Up to the end of the file.
};

/// A program that writes to a pipe cannot know the size, and gives one at the limit of 32 bits.
bool stands_for_unknown(std::uint64_t size) {
  return size == 0xffff'ffff || (size >= 0x7fff'0000 && size <= 0x8000'0000);
}

/// False for samples that the header left out, and for a second recording.
bool is_metadata(std::string_view rest, bool is_big_endian) {
  while (rest.size() >= chunk_header_size) {
    if (rest.starts_with("ID3") || (rest.starts_with("TAG") && rest.size() == 128)) return true;
    const Chunk chunk(rest, is_big_endian);
    if (!chunk.is_whole() || !std::ranges::all_of(chunk.name, is_printable)) return false;
    if (chunk.name == "RIFF" || chunk.name == "data") return false;
    rest = chunk.after();
  }
  return rest.find_first_not_of('\0') == rest.npos;
}

void check_wav_length(std::string_view bytes) {
  const bool is_big_endian = bytes.starts_with("RIFX");
  std::optional<std::uint64_t> long_size;  // RF64 keeps it in a chunk of its own
  for (std::string_view rest = bytes.substr(riff_header_size); rest.size() >= chunk_header_size;) {
    Chunk chunk(rest, is_big_endian);
    if (chunk.name == "ds64" && chunk.body.size() >= 16)
      long_size = number_in(chunk.body.substr(8, 8), false);
    if (chunk.name != "data") {
      rest = chunk.after();
      continue;
    }
    if (!long_size && !chunk.is_whole() && stands_for_unknown(chunk.size)) return;
    chunk.size = long_size.value_or(chunk.size);
    if (chunk.is_whole() && is_metadata(chunk.after(), is_big_endian)) return;
    throw InputError(cat("the header gives ", count_of(chunk.size, "byte"), " of samples, and ",
                         chunk.body.size(), " follow: the file is ",
                         chunk.is_whole() ? "unfinished or damaged" : "cut short"));
  }
  throw InputError("the file ends before its samples begin: it is cut short or damaged");
}

/// Leaves 0, for unknown, in its place: the decoder would stop at a length that is too small.
std::uint64_t take_flac_length(std::string& bytes) {
  constexpr std::size_t first = 21;  // 36 bits of STREAMINFO, from the middle of this byte
  if (bytes.size() < first + 5) return 0;
  const std::uint64_t length = number_in(bytes.substr(first, 5), true) & 0xf'ffff'ffff;
  bytes[first] = static_cast<char>(bytes[first] & 0xf0);
  bytes.replace(first + 1, 4, 4, '\0');
  return length;
}

bool starts_as_wav(std::string_view bytes) {
  return bytes.size() >= riff_header_size && bytes.substr(8, 4) == "WAVE" &&
         (bytes.starts_with("RIFF") || bytes.starts_with("RIFX") || bytes.starts_with("RF64"));
}

}  // namespace

Container::Container(const std::filesystem::path& file) {
  ByteFile source(file);
  while (bytes.size() < riff_header_size && source.read(bytes)) {
  }
  if (bytes.empty()) throw InputError("the file is empty");
  const bool is_flac = bytes.starts_with("fLaC");
  if (!is_flac && !starts_as_wav(bytes)) throw InputError("this is not a WAV or FLAC file");
  source.read_rest(bytes);

  if (!is_flac) {
    check_wav_length(bytes);
  } else if (const std::uint64_t length = take_flac_length(bytes); length > 0) {
    stated_length = length;
  }
}

}  // namespace baum::wav
