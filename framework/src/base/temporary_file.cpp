#include "baum/base/temporary_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <system_error>

#include "baum/base/text.hpp"

namespace baum {
namespace {

constexpr std::size_t most_bytes_in_memory = 160 << 20;
constexpr std::size_t resident_bytes = 32 << 20;

}  // namespace

Mapping::~Mapping() { munmap(start_, bytes_); }

void Mapping::touched(std::size_t bytes) const {
  if (bytes_ < resident_bytes || touched_bytes_.fetch_add(bytes) < resident_bytes) return;
  touched_bytes_ = 0;
  madvise(start_, bytes_, MADV_DONTNEED);  // the file keeps what was written
}

TemporaryFile::TemporaryFile() {
  const char* const chosen = std::getenv("TMPDIR");
  // Unlike /tmp, this one is not itself kept in memory on any usual system.
  folder_ = chosen != nullptr ? chosen : "/var/tmp";
  std::string name = folder_ / "baum-XXXXXX";
  descriptor_ = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_ < 0) fail(errno);
  unlink(name.c_str());
}

TemporaryFile::~TemporaryFile() { close(descriptor_); }

void TemporaryFile::fail(int error) const {
  throw std::system_error(error, std::generic_category(),
                          cat("cannot keep a temporary file in ", printable(folder_.string()),
                              " (TMPDIR names another folder)"));
}

void TemporaryFile::append(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(size_));
    if (count < 0 && errno != EINTR) fail(errno);
    const std::size_t written = std::max<ssize_t>(count, 0);
    bytes = bytes.subspan(written);
    size_ += written;
  }
}

// With the room taken now, a full disk is an error here and not a signal later.
void TemporaryFile::append_zeros(std::size_t bytes) {
  const int error =
      posix_fallocate(descriptor_, static_cast<off_t>(size_), static_cast<off_t>(bytes));
  if (error != 0) fail(error);
  size_ += bytes;
}

std::shared_ptr<const Mapping> TemporaryFile::map(std::size_t offset, std::size_t bytes) const {
  const std::size_t skipped = offset % static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* const start = mmap(nullptr, skipped + bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                           descriptor_, static_cast<off_t>(offset - skipped));
  if (start == MAP_FAILED) fail(errno);
  return std::shared_ptr<const Mapping>(
      new Mapping(static_cast<std::byte*>(start), skipped, skipped + bytes));
}

SpilledTable::SpilledTable(std::size_t rows, std::size_t columns)
    : tile_{nullptr, rows, columns, columns} {
  const std::size_t bytes = rows * columns * sizeof(double);
  if (bytes <= most_bytes_in_memory) {
    tile_.data = memory_.room_for(rows * columns);
    return;
  }
  TemporaryFile file;
  file.append_zeros(bytes);
  mapping_ = file.map(0, bytes);
  tile_.data = mapping_->as<double>().data();
}

}  // namespace baum
