#include "experiment/spilled_table.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "baum/base/text.hpp"

namespace baum {
namespace {

constexpr std::size_t most_bytes_in_memory = 160 << 20;
constexpr std::size_t resident_bytes = 32 << 20;

}  // namespace

SpilledTable::SpilledTable(std::size_t rows, std::size_t columns)
    : tile_{nullptr, rows, columns, columns} {
  const std::size_t bytes = rows * columns * sizeof(double);
  if (bytes <= most_bytes_in_memory) {
    tile_.data = memory_.room_for(rows * columns);
    return;
  }
  const char* const chosen = std::getenv("TMPDIR");
  // Unlike /tmp, this one is not itself kept in memory on any usual system.
  const std::filesystem::path folder = chosen != nullptr ? chosen : "/var/tmp";
  std::string name = folder / "baum-XXXXXX";
  const int file = mkstemp(name.data());
  int error = file < 0 ? errno : 0;
  if (file >= 0) {
    unlink(name.c_str());
    // With the room taken now, a full disk is an error here and not a signal later.
    error = posix_fallocate(file, 0, static_cast<off_t>(bytes));
    void* const start =
        error != 0 ? MAP_FAILED : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (start == MAP_FAILED && error == 0) error = errno;
    tile_.data = static_cast<double*>(start);
    close(file);
  }
  if (error != 0) {
    throw std::system_error(error, std::generic_category(),
                            cat("cannot keep ", bytes >> 20, " MB of results in ",
                                printable(folder.string()), " (TMPDIR names another folder)"));
  }
  mapped_bytes_ = bytes;
}

SpilledTable::~SpilledTable() {
  if (mapped_bytes_ > 0) munmap(tile_.data, mapped_bytes_);
}

void SpilledTable::count_touches(std::size_t rows) {
  touched_bytes_ += rows * tile_.columns * sizeof(double);
  if (touched_bytes_ < resident_bytes) return;
  touched_bytes_ = 0;
  madvise(tile_.data, mapped_bytes_, MADV_DONTNEED);  // the file keeps what was written
}

}  // namespace baum
