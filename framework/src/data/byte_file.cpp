#include "baum/data/byte_file.hpp"

#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <system_error>

#include "baum/base/error.hpp"
#include "baum/base/text.hpp"

namespace baum {
namespace {

constexpr std::size_t read_size = 1 << 16;

gzFile open(const std::filesystem::path& file) {
  gzFile opened = file == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(file.c_str(), "rbe");
  if (opened == nullptr)
    throw InputError(cat("cannot open: ", std::generic_category().message(errno)));
  return opened;
}

double size_of(const std::filesystem::path& file) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file, error);
  return error || file == "-" ? 0 : static_cast<double>(size);
}

}  // namespace

ByteFile::ByteFile(const std::filesystem::path& file)
    : file_(open(file), &gzclose), size_(size_of(file)), progress_("reading", size_) {}

bool ByteFile::is_plain_file() const { return size_ > 0 && gzdirect(file_.get()) != 0; }

bool ByteFile::read(std::string& bytes) {
  const std::size_t before = bytes.size();
  const z_off_t offset = gzoffset(file_.get());
  bytes.resize(before + read_size);
  const int count = gzread(file_.get(), bytes.data() + before, read_size);
  const int system_error = errno;
  int code = Z_OK;
  gzerror(file_.get(), &code);
  if (code == Z_ERRNO)
    throw InputError(cat("cannot read: ", std::generic_category().message(system_error)));
  if (code != Z_OK) throw InputError("the gzip data is damaged or cut short");
  bytes.resize(before + static_cast<std::size_t>(count));
  progress_.advance(static_cast<double>(gzoffset(file_.get()) - offset));
  return count > 0;
}

}  // namespace baum
