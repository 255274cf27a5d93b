// Plain text: a sequence on each line, of words or of characters.

#include <utility>

#include "baum/data/text_file.hpp"
#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

std::string_view take_letter(std::string_view& line) {
  const std::string_view before = line;
  if (!line.empty()) take_character(line);
  return before.substr(0, before.size() - line.size());
}

/// The bytes of the space that starts `text`, or 0.
std::size_t space_size(std::string_view text) {
  const auto first = static_cast<unsigned char>(text.front());
  if (first < 0xc0) return first < 0x80 && is_space(first) ? 1 : 0;
  const std::size_t before = text.size();
  return is_space(take_character(text)) ? before - text.size() : 0;
}

/// Takes the next word off `line`; empty if there is none.
std::string_view take_word(std::string_view& line) {
  while (!line.empty() && space_size(line) > 0) line.remove_prefix(space_size(line));
  std::size_t size = 0;
  while (size < line.size() && space_size(line.substr(size)) == 0) ++size;
  const std::string_view word = line.substr(0, size);
  line.remove_prefix(size);
  return word;
}

class TextReader final : public Reader {
 public:
  static Declaration declaration() {
    return {
        .name = "text",
        .summary = "A sequence on each line. Blank lines are skipped.",
        .options = {{.name = "split",
                     .help = "What one step is. As characters, spaces within a line are steps too.",
                     .fallback = Setting::text("words"),
                     .choices = {"words", "characters"}},
                    {"join_lines", Type::flag, "Read the whole file as one sequence.",
                     Setting::flag(false)},
                    {"missing", Type::names, "Words or characters that stand for a missing value."},
                    TextFile::encoding_option()},
        .example = "{type: text, split: characters}",
        .extensions = {".txt", ".text"},
        .example_file = "abba\nba\n",
    };
  }

  explicit TextReader(const Options& options)
      : by_words_(options["split"].as_text() == "words"),
        joins_lines_(options["join_lines"].as_flag()),
        missing_(options["missing"].as_names()),
        encoding_(options["encoding"].as_text()) {}

  void read(const std::filesystem::path& path, Collector& collector) const override {
    TextFile file(path, encoding_);
    const bool is_wanted = collector.declare_single(file.position()).has_value();
    std::size_t latest_line = 0;  // that had a step
    const bool is_raw = collector.wants_raw_text();
    const auto pieces = is_raw      ? TextFile::Pieces::lines
                        : by_words_ ? TextFile::Pieces::words
                                    : TextFile::Pieces::characters;
    for (std::string_view line; file.next(line, pieces);) {
      const bool is_new_line = file.line_number() != latest_line;
      if (is_new_line) line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
      if (file.is_at_line_end()) line = line.substr(0, line.find_last_not_of(" \t") + 1);
      const auto take = [&] {
        return is_raw ? std::exchange(line, {}) : by_words_ ? take_word(line) : take_letter(line);
      };
      std::string_view token = take();
      if (!token.empty()) {
        collector.at_line(file.line_number());
        if (latest_line == 0 || (is_new_line && !joins_lines_)) collector.begin_sequence();
        latest_line = file.line_number();
      }
      for (; !token.empty(); token = take()) {
        if (is_wanted) put(token, collector);
        collector.end_step();
      }
      if (file.is_at_line_end() && !joins_lines_) collector.end_sequences();
    }
  }

 private:
  void put(std::string_view token, Collector& collector) const {
    if (missing_.size() > 0 && (missing_.find(token) != missing_symbol ||
                                missing_.find(without_zero_fraction(token)) != missing_symbol)) {
      collector.put_missing(0);
    } else {
      collector.put_text(0, token);
    }
  }

  bool by_words_;
  bool joins_lines_;
  Vocabulary missing_;
  std::string encoding_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::TextReader)
