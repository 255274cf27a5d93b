#include "experiment/staged_files.hpp"

#include <unistd.h>

#include <cstdio>

namespace baum {

namespace fs = std::filesystem;

StagedFiles::~StagedFiles() {
  std::error_code ignored;
  for (const std::string& name : staged_) fs::remove(temporary(name), ignored);
}

fs::path StagedFiles::temporary(const std::string& name) const {
  return folder_ / cat(temporary_prefix, getpid(), '-', name);
}

void StagedFiles::stage(const std::string& name,
                        const std::function<void(const TextSink&)>& write) {
  const auto require = [&](bool succeeded) {
    if (!succeeded) {
      throw std::system_error(errno, std::generic_category(),
                              cat("cannot write ", (folder_ / name).string()));
    }
  };
  staged_.push_back(name);
  const auto close = [](std::FILE* open) { std::fclose(open); };
  const std::unique_ptr<std::FILE, decltype(close)> file(
      std::fopen(temporary(name).c_str(), "wbe"));
  require(file != nullptr);
  write([&](std::string_view text) {
    require(std::fwrite(text.data(), 1, text.size(), file.get()) == text.size());
  });
  require(std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0);
}

void StagedFiles::stage(const std::string& name, const std::string& text) {
  stage(name, [&](const TextSink& sink) { sink(text); });
}

void StagedFiles::stage_table(const std::string& name,
                              const std::function<void(TableWriter&)>& write) {
  stage(name, [&](const TextSink& sink) {
    TableWriter out(sink);
    write(out);
    out.flush();
  });
}

void StagedFiles::commit() {
  for (const std::string& name : staged_) fs::rename(temporary(name), folder_ / name);
  staged_.clear();
}

}  // namespace baum
