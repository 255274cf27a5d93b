#include "lexicon.hpp"

#include <set>

#include "baum/data/text_file.hpp"

namespace baum::lattice {
namespace {

namespace fs = std::filesystem;

std::string extension_of(const fs::path& file) {
  return fold_case((file.extension() == ".gz" ? file.stem() : file).extension().string());
}

std::set<fs::path> files_in(const Setting& given) {
  const fs::path path = given.as_path();
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) return {path};
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, ignored)) {
    const std::string extension = extension_of(entry);
    if (extension == ".csv" || extension == ".tsv" || extension == ".txt") files.insert(entry);
  }
  if (files.empty())
    given.refuse(cat(printable(path.string()), " has no .csv, .tsv or .txt files"));
  return files;
}

/// A word has no spaces, so one ends it. In a table a comma does too, unless the cell is quoted.
std::string_view first_word(std::string_view line, bool is_table) {
  line = trim(line);
  if (is_table && line.starts_with('"')) return line.substr(1, line.find('"', 1) - 1);
  return line.substr(0, line.find_first_of(is_table ? ",; \t" : " \t"));
}

}  // namespace

Names read_lexicon(const Setting& paths, const std::string& encoding) {
  Names words;
  for (const Setting& given : paths.as_items()) {
    for (const fs::path& path : files_in(given)) {
      TextFile file(path, encoding, TextFile::Accents::composed, "decoder");
      const bool is_table = extension_of(path) == ".csv";
      for (std::string_view line; file.next(line);) {
        if (const std::string_view word = first_word(line, is_table); !word.empty())
          words.emplace_back(word);
      }
    }
  }
  if (words.empty()) paths.refuse("the lexicon has no words");
  std::ranges::sort(words);
  words.erase(std::unique(words.begin(), words.end()), words.end());
  return words;
}

}  // namespace baum::lattice
