// zlib's own gzread waits for a full buffer, which would hold up a stream.

#include "baum/data/byte_file.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "baum/base/error.hpp"
#include "baum/base/text.hpp"

namespace baum {
namespace {

constexpr std::size_t read_size = 1 << 16;
constexpr std::string_view gzip_mark = "\x1f\x8b";

std::function<void()>& action_before_reading() {
  thread_local std::function<void()> action;
  return action;
}

int open_file(const std::filesystem::path& file) {
  const int opened = file == "-" ? dup(STDIN_FILENO) : open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (opened < 0) throw InputError(cat("cannot open: ", std::generic_category().message(errno)));
  return opened;
}

double size_of(const std::filesystem::path& file) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file, error);
  return error || file == "-" ? 0 : static_cast<double>(size);
}

}  // namespace

BeforeReading::BeforeReading(std::function<void()> action) {
  action_before_reading() = std::move(action);
}

BeforeReading::~BeforeReading() { action_before_reading() = nullptr; }

bool BeforeReading::is_set() { return action_before_reading() != nullptr; }

ByteFile::ByteFile(const std::filesystem::path& file)
    : descriptor_(open_file(file)), size_(size_of(file)), progress_("reading", size_) {}

ByteFile::~ByteFile() {
  if (unzipper_) inflateEnd(unzipper_.get());
  close(descriptor_);
}

bool ByteFile::read_raw(std::string& bytes) {
  const std::size_t before = bytes.size();
  bytes.resize(before + read_size);
  ssize_t count = 0;
  while ((count = ::read(descriptor_, bytes.data() + before, read_size)) < 0) {
    if (errno != EINTR)
      throw InputError(cat("cannot read: ", std::generic_category().message(errno)));
  }
  bytes.resize(before + static_cast<std::size_t>(count));
  progress_.advance(static_cast<double>(count));
  return count > 0;
}

bool ByteFile::starts_as_gzip() {
  while (raw_.size() < gzip_mark.size() && gzip_mark.starts_with(raw_) && read_raw(raw_)) {
  }
  return raw_.starts_with(gzip_mark);
}

bool ByteFile::unzip(std::string& bytes) {
  const std::size_t before = bytes.size();
  while (bytes.size() == before) {
    // Members are joined, and zeros may pad them. Anything else that follows one is damage.
    while (is_between_members_ && raw_.erase(0, raw_.find_first_not_of('\0')).empty()) {
      if (!read_raw(raw_)) return false;
    }
    bytes.resize(before + 4 * read_size);
    z_stream& stream = *unzipper_;
    stream.next_in = reinterpret_cast<Bytef*>(raw_.data());
    stream.avail_in = static_cast<uInt>(raw_.size());
    stream.next_out = reinterpret_cast<Bytef*>(bytes.data() + before);
    stream.avail_out = 4 * read_size;
    const int code = inflate(&stream, Z_SYNC_FLUSH);
    raw_.erase(0, raw_.size() - stream.avail_in);
    bytes.erase(bytes.size() - stream.avail_out);
    is_between_members_ = code == Z_STREAM_END;
    if (is_between_members_) {
      inflateReset(&stream);
    } else if (code != Z_OK && (code != Z_BUF_ERROR || !read_raw(raw_))) {
      throw InputError("the gzip data is damaged or cut short");
    }
  }
  return true;
}

bool ByteFile::read(std::string& bytes) {
  if (BeforeReading::is_set()) action_before_reading()();
  if (!std::exchange(has_begun_, true)) {
    if (!starts_as_gzip()) {
      bytes += raw_;
      return !raw_.empty();
    }
    unzipper_ = std::make_unique<z_stream>();
    if (inflateInit2(unzipper_.get(), MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  }
  return unzipper_ ? unzip(bytes) : read_raw(bytes);
}

// Growing takes room for the old bytes and twice as many new ones, and a read must still fit.
void ByteFile::read_rest(std::string& bytes) {
  while (read(bytes)) require_memory(4 * static_cast<double>(bytes.size()), "the file");
}

}  // namespace baum
