// CoNLL-U, the format of Universal Dependencies: a sentence is a sequence, and a word a step.

#include <charconv>

#include "baum/data/text_file.hpp"
#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

constexpr std::array<std::string_view, 10> field_names = {
    "id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"};
using Fields = std::array<std::string_view, field_names.size()>;
constexpr std::size_t form = 1;
constexpr std::size_t upos = 3;
constexpr std::size_t misc = 9;

/// Returns how many there are, which may be more than fit.
std::size_t split(std::string_view line, Fields& fields) {
  std::size_t count = 0;
  for (std::size_t first = 0, end = 0; end < line.size(); first = end + 1, ++count) {
    for (end = first; end < line.size() && line[end] != '\t';) ++end;
    if (count < fields.size()) fields[count] = line.substr(first, end - first);
  }
  return count;
}

/// A word's number. Nothing for a comment, a range such as 3-4, or an empty node such as 8.1.
std::optional<std::size_t> number_of(std::string_view id) {
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(id.data(), id.data() + id.size(), number);
  return error == std::errc() && end == id.data() + id.size() ? std::optional(number)
                                                              : std::nullopt;
}

/// What follows "# sent_id =", if the comment is one.
std::optional<std::string_view> sentence_id(std::string_view comment) {
  const std::size_t equals = comment.find('=');
  if (equals == comment.npos || trim(comment.substr(1, equals - 1)) != "sent_id") return {};
  return trim(comment.substr(equals + 1));
}

/// No field may be empty, or hold a tab or a line break.
void append_field(std::string_view text, std::string& out) {
  if (text.empty()) out += '_';
  for (const char letter : text)
    out += letter == '\t' || letter == '\n' || letter == '\r' ? ' ' : letter;
}

/// One file's lines, as they go to a collector.
class Sentences {
 public:
  Sentences(Collector& collector, bool wants_words, std::size_t label)
      : collector_(collector), wants_words_(wants_words), label_(label) {}

  void take(std::string_view line) {
    const std::string_view content = trim(line);
    if (content.empty() || content.starts_with('#')) {
      words_ = content.empty() ? 0 : words_;
      if (!content.empty()) {
        if (const auto id = sentence_id(content)) name_ = *id;
        waiting_.append(line) += '\n';
      }
      return;
    }
    Fields fields;
    if (const std::size_t count = split(content, fields); count != fields.size()) {
      collector_.refuse(cat("this line has ", count_of(count, "field"),
                            ", and CoNLL-U has 10, with a tab between each two"));
    }
    const std::optional<std::size_t> number = number_of(fields[0]);
    if (number) return put_word(*number, fields, line);
    const std::size_t mark = fields[0].find_first_of("-.");
    if (mark == fields[0].npos || !number_of(fields[0].substr(0, mark)) ||
        !number_of(fields[0].substr(mark + 1)))
      collector_.refuse(cat(quote(fields[0]), " is no word's number, such as 3, 3-4 or 3.1"));
    const bool follows_a_word = words_ > 0 && fields[0][mark] == '.';
    follows_a_word ? keep(line) : void(waiting_.append(line) += '\n');
  }

  void finish() {
    if (has_begun_ && !waiting_.empty())
      collector_.keep_original(waiting_.substr(0, waiting_.size() - 1));
  }

 private:
  void keep(std::string_view line) {
    collector_.keep_original(waiting_.empty() ? line : waiting_.append(line));
    waiting_.clear();
  }

  void put_word(std::size_t number, const Fields& fields, std::string_view line) {
    // A first word begins a sentence even where the blank line was lost.
    if (number == 1) {
      collector_.begin_sequence(std::exchange(name_, {}));
      has_begun_ = true;
    } else if (number != words_ + 1) {
      collector_.refuse(cat("this is word ", number, ", where word ", words_ + 1, " should come"));
    }
    words_ = number;
    keep(line);
    if (wants_words_)
      composed(fields[form], [&](std::string_view text) { collector_.put_text(0, text); });
    if (const std::string_view label = trim(fields[label_]); !label.empty() && label != "_")
      composed(label, [&](std::string_view text) { collector_.put_label(text); });
    collector_.end_step();
  }

  template <typename Put>
  static void composed(std::string_view text, const Put& put) {
    is_ascii(text) ? put(text) : put(compose(text).value_or(""));
  }

  Collector& collector_;
  bool wants_words_;
  std::size_t label_;
  bool has_begun_ = false;
  std::size_t words_ = 0;  ///< Of the present sentence so far.
  std::string name_;       ///< Of the next.
  std::string waiting_;    ///< Lines that belong with the next word.
};

class Conllu final : public Reader, public Writer {
 public:
  static Declaration declaration() {
    return {
        .name = "conllu",
        .summary = "CoNLL-U: the forms of each sentence. `decode --format conllu` writes it.",
        .options = {{"labels", Type::text,
                     "The field that has the states: upos, xpos, feats, deprel or misc.",
                     Setting::text("upos")},
                    TextFile::encoding_option()},
        .example = "{type: conllu, labels: xpos}",
        .extensions = {".conllu"},
        .example_file =
            "# sent_id = a\n1\tDogs\tdog\tNOUN\tNNS\t_\t2\tnsubj\t_\t_\n2\tbark\tbark\tVERB\tVBP\t_"
            "\t0\troot\t_\t_\n\n"};
  }

  explicit Conllu(const Options& options)
      : labels_(options["labels"]),
        label_(std::ranges::find(field_names, fold_case(labels_.as_text())) - field_names.begin()),
        encoding_(options["encoding"].as_text()) {}

  void read(const std::filesystem::path& path, Collector& collector) const override {
    TextFile file(path, encoding_, TextFile::Accents::as_written);
    Sentences sentences(collector, collector.declare_single(file.position()).has_value(),
                        label_field(collector.needs_labels()));
    for (std::string_view line; file.next(line);) {
      collector.at_line(file.line_number());
      sentences.take(line);
    }
    sentences.finish();
  }

  void write(const Tagged& sentence, std::string& out) const override {
    sentence.original.empty() ? write_afresh(sentence, out) : write_over(sentence, out);
    out += '\n';
  }

 private:
  /// A model that was trained on a table may bring that table's name for its labels.
  std::size_t label_field(bool is_needed) const {
    if (label_ >= upos && label_ < field_names.size()) return label_;
    if (is_needed || labels_.position().is_override()) {
      labels_.refuse(cat("CoNLL-U has no labels in a field ", quote(labels_.as_text()),
                         suggest(labels_.as_text(), {"upos", "xpos", "feats", "deprel", "misc"})));
    }
    return upos;
  }

  void write_over(const Tagged& sentence, std::string& out) const {
    const std::size_t label = label_field(false);
    auto state = sentence.states.begin();
    for (std::string_view rest = sentence.original; !rest.empty();) {
      std::string_view line = rest.substr(0, rest.find('\n') + 1);
      rest.remove_prefix(line.size());
      if (Fields fields; split(trim(line), fields) >= fields.size() && number_of(fields[0])) {
        const auto before = static_cast<std::size_t>(fields[label].data() - line.data());
        append_field(*state++, out.append(line.substr(0, before)));
        line.remove_prefix(std::min(before + fields[label].size(), line.size() - 1));
      }
      out += line;
    }
  }

  void write_afresh(const Tagged& sentence, std::string& out) const {
    const std::vector<std::string_view>& words = sentence.words;
    std::string text(trim(sentence.text));
    for (std::size_t index = 0; index < words.size() && sentence.text.empty(); ++index)
      text.append(index > 0 ? " " : "").append(words[index]);
    append_field(sentence.name, out.append("# sent_id = "));
    append_field(text, out.append("\n# text = "));
    const std::size_t label = label_field(false);
    for (std::size_t index = 0; index < words.size(); ++index) {
      Fields fields;
      fields[form] = words[index];
      if (!sentence.text.empty() && index + 1 < words.size() &&
          words[index].data() + words[index].size() == words[index + 1].data())
        fields[misc] = "SpaceAfter=No";
      fields[label] = sentence.states[index];
      out.append("\n") += std::to_string(index + 1);
      for (const std::string_view field : std::span(fields).subspan(form))
        append_field(field, out += '\t');
    }
    out += '\n';
  }

  Setting labels_;
  std::size_t label_;
  std::string encoding_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Conllu)
