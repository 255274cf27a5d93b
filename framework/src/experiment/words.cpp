#include "baum/experiment/words.hpp"

#include "baum/base/log.hpp"

namespace baum {
namespace {

constexpr std::size_t portion_steps = 1 << 20;
/// A step of raw text may be a whole line.
constexpr std::size_t portion_lines = 1 << 12;

/// The reader that writes `format`.
std::unique_ptr<Reader> find_writer(const SavedModel& saved, const DataSource& source,
                                    const std::string& format) {
  Names formats(path_formats.begin(), path_formats.end());
  std::unique_ptr<Reader> found;
  try {
    found = source.reader(Setting::text(format));
  } catch (const InputError&) {  // the message below lists the formats, and not every reader
  }
  if (dynamic_cast<const Writer*>(found.get()) != nullptr) return found;
  for (const Offer* offer : saved.registry().offers("reader")) {
    const std::string& name = offer->declaration.name;
    if (dynamic_cast<const Writer*>(source.reader(Setting::text(name)).get()) != nullptr)
      formats.push_back(name);
  }
  throw InputError(cat("unknown --format ", quote(format), suggest(format, formats)));
}

std::size_t count_characters(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

/// Calls `visit(name, text, analysis)` for each sequence.
template <typename Visit>
void for_each_analysis(const Setup& setup, const Dataset& data, const Visit& visit) {
  Progress progress("decoding", static_cast<double>(data.steps()));
  for (const Dataset& portion : data.portions(portion_lines)) {
    Names texts;
    for (std::size_t index = 0; index < portion.size(); ++index)
      texts.push_back(joined_text(portion, index, 0, portion[index].length));
    const std::vector<Analysis> analyses =
        setup.text_decoder()->analyse(setup.model, texts, *setup.executor);
    require_analysed(analyses,
                     [&](std::size_t index) { return portion.position(index).describe(); });
    for (std::size_t index = 0; index < texts.size(); ++index)
      visit(portion.name(index), texts[index], analyses[index]);
    progress.advance(static_cast<double>(portion.steps()));
  }
}

void write_word_table(const Setup& setup, const Dataset& data, PathFormat format,
                      TableWriter& out) {
  if (format == PathFormat::steps) out.header({"sequence", "step", "state", "word"});
  if (format == PathFormat::segments) out.header({"sequence", "start", "end", "state", "word"});
  if (format == PathFormat::paths)
    out.header({"sequence", "rank", "log_probability", "states", "words"});
  Names states;
  for (const std::string& name : setup.model.states().vocabulary()->names())
    states.push_back(path_cell(name, format));
  for_each_analysis(
      setup, data,
      [&](const std::string& sequence, std::string_view text, const Analysis& analysis) {
        const std::string name = path_cell(sequence, format);
        std::array<std::string, 2> lists;
        std::size_t counted = 0;
        for (std::size_t step = 0, end = 0; const auto& [word, state] : analysis.words) {
          if (format == PathFormat::paths) {
            lists[0].append(step > 0 ? " " : "").append(setup.model.states()[state]);
            lists[1].append(step++ > 0 ? " " : "").append(word);
            continue;
          }
          out.cell(name);
          if (format == PathFormat::steps) {
            out.cell(step++);
          } else {
            const auto first = static_cast<std::size_t>(word.data() - text.data());
            out.cell(end += count_characters(text.substr(counted, first - counted)));
            out.cell(end += count_characters(word));
            counted = first + word.size();
          }
          out.cell(states[state]);
          // A word has no tab or line break.
          if (format != PathFormat::bed)
            word.contains('"') ? out.cell(TableWriter::escape(word)) : out.cell(word);
          out.end_row();
        }
        if (format != PathFormat::paths) return;
        out.cell(name).cell(std::size_t{1}).cell(analysis.log_probability);
        out.cell(TableWriter::escape(lists[0])).cell(TableWriter::escape(lists[1])).end_row();
      });
}

void write_found_words(const Setup& setup, const Dataset& data, const Writer& writer,
                       TableWriter& out) {
  Writer::Tagged tagged;
  std::string written;
  for_each_analysis(setup, data,
                    [&](const std::string& name, std::string_view text, const Analysis& analysis) {
                      tagged.restart(name);
                      tagged.text = text;
                      for (const auto& [word, state] : analysis.words) {
                        tagged.words.push_back(word);
                        tagged.states.emplace_back(setup.model.states()[state]);
                      }
                      written.clear();
                      if (!tagged.words.empty()) writer.write(tagged, written);
                      out.verbatim(written);
                    });
}

void write_given_words(const Setup& setup, const Dataset& data, const Writer& writer,
                       TableWriter& out) {
  const Column& column = data.observations()[0];
  if (!column.is_symbolic())
    throw InputError("this format is for words, and the model's observations are numbers");
  Writer::Tagged tagged;
  std::string written;
  for (const Dataset& portion : data.portions(portion_steps)) {
    const std::vector<Paths> paths =
        decode(*setup.decoder, setup.problem(portion), *setup.inference);
    for (std::size_t index = 0; index < paths.size(); ++index) {
      tagged.restart(portion.name(index));
      tagged.original = portion.source(index).original;
      for (std::size_t row = portion[index].first;
           const State state : paths[index].front().states) {
        const Symbol word = column.symbols[row++];
        tagged.words.push_back(word == missing_symbol ? std::string_view()
                                                      : (*column.spec.symbols)[word]);
        tagged.states.emplace_back(setup.model.states()[state]);
      }
      written.clear();
      writer.write(tagged, written);
      out.verbatim(written);
    }
  }
}

}  // namespace

std::string joined_text(const Dataset& data, std::size_t sequence, std::size_t first,
                        std::size_t length) {
  const Column& column = data.observations()[0];
  std::string text;
  for (const Symbol symbol : column.symbols.unpacked(data[sequence].first + first, length))
    symbol == missing_symbol ? text += ' ' : text += (*column.spec.symbols)[symbol];
  return text;
}

void require_analysed(std::span<const Analysis> analyses,
                      const std::function<std::string(std::size_t)>& where) {
  const auto found = std::ranges::find(analyses, log_zero, &Analysis::log_probability);
  if (found != analyses.end())
    throw InputError(cat(where(found - analyses.begin()),
                         ": the model's moves allow no way to cut this text into words"));
}

void write_decoded_file(const SavedModel& saved, const std::filesystem::path& file,
                        const std::string& format, bool with_labels, TableWriter& out) {
  const Setup& setup = saved.setup();
  const DataSource source = saved.source(file);
  const auto table = std::ranges::find(path_formats, format);
  const std::unique_ptr<Reader> owner =
      table == path_formats.end() ? find_writer(saved, source, format) : nullptr;
  const auto path_format = static_cast<PathFormat>(owner ? 0 : table - path_formats.begin());
  const auto* const online = dynamic_cast<const OnlineDecoder*>(setup.decoder.get());
  if (online != nullptr && !owner && path_format != PathFormat::paths && file == "-" &&
      saved.can_listen())
    return write_decoded_stream(saved, *online, with_labels, path_format, out);

  // Labels belong to words that are given.
  const bool finds_words = setup.text_decoder() != nullptr && !with_labels;
  Request request = setup.request(with_labels);
  request.is_raw_text = finds_words;
  request.keeps_originals = owner && !finds_words && source.is_read_as(format);
  const Dataset data = SavedModel::read(source, request);
  if (owner)
    return (finds_words ? write_found_words : write_given_words)(
        setup, data, dynamic_cast<const Writer&>(*owner), out);
  (finds_words ? write_word_table : write_decoded)(setup, data, path_format, out);
}

}  // namespace baum
