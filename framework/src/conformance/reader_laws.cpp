#include <sys/mman.h>
#include <unistd.h>

#include "conformance/law.hpp"

namespace baum::conformance {
namespace {

/// The data in `path`, as numbers if it can be, and else as symbols.
Dataset read_file(const Reader& reader, const std::filesystem::path& path) {
  const auto read_as = [&](ColumnKind kind) {
    const auto columns = [=](const Names& offered) { return offered_columns(offered, kind, 0); };
    return collect({.observations = columns, .labels = ColumnSpec{"label", ColumnKind::symbol}},
                   [&](Collector& collector) { reader.read(path, collector); });
  };
  try {
    return read_as(ColumnKind::real);
  } catch (const InputError&) {
    return read_as(ColumnKind::symbol);
  }
}

/// From a file in memory, so that a crash leaves nothing behind. It closes with the process.
Dataset read_bytes(const Reader& reader, const std::string& bytes) {
  static const int file = memfd_create("example", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) {
    throw std::system_error(errno, std::generic_category(), "cannot make the example file");
  }
  return read_file(reader, cat("/proc/self/fd/", file));
}

const std::string& example_file(const Subject& subject) {
  if (subject.declaration.example_file.empty()) skip("its declaration has no example_file");
  return subject.declaration.example_file;
}

void reads_its_example(const Subject& subject) {
  const auto reader = subject.make<Reader>();
  const std::size_t steps = read_bytes(*reader, example_file(subject)).steps();
  if (read_bytes(*reader, example_file(subject)).steps() != steps)
    broken("a second reading differs from the first");
}

void refuses_bad_input(const Subject& subject) {
  const auto reader = subject.make<Reader>();
  try {
    read_file(*reader, "/no such folder/no such file");
    broken("it read a file that does not exist");
  } catch (const InputError&) {  // as it should
  }
  const std::string& whole = example_file(subject);
  for (std::size_t at = 0; at < std::min<std::size_t>(whole.size(), 300); ++at) {
    for (const std::string& damaged :
         {whole.substr(0, at), cat(whole.substr(0, at), '9', whole.substr(at + 1))}) {
      try {
        read_bytes(*reader, damaged);
      } catch (const InputError&) {  // either outcome may be right
      } catch (const std::exception& error) {
        broken(cat("with its example file damaged at byte ", at,
                   ", it failed with something other than an InputError: ", error.what()));
      }
    }
  }
}

}  // namespace

const std::vector<Law>& reader_laws() {
  static const std::vector<Law> laws = {
      {"it reads its example file, with a value in every column at every step", reads_its_example},
      {"an absent or damaged file gives an InputError, never a crash", refuses_bad_input},
  };
  return laws;
}

}  // namespace baum::conformance
