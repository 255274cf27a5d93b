// CSV and TSV: a step on each row.

#include <array>

#include "baum/data/byte_file.hpp"
#include "baum/data/text_file.hpp"
#include "baum/runtime/plugin.hpp"
#include "layout.hpp"
#include "numbers.hpp"
#include "rows.hpp"

namespace baum::table {
namespace {

/// How far down the header is looked for.
constexpr std::size_t opening_lines = 200;

const Names usual_missing = {"NA", "NaN", "nan", "n/a", "N/A", "#N/A"};

/// Spreadsheets often close a table with such a row.
bool names_a_summary(std::string_view cell) {
  if (cell.empty() || cell.front() <= '9') return false;
  if (cell.ends_with(':')) cell.remove_suffix(1);
  const auto is_word = [&](std::string_view word) {
    return std::ranges::equal(cell, word, [](char a, char b) { return (a | 0x20) == b; });
  };
  return std::ranges::any_of(std::array{"total", "totals", "grand total", "sum", "mean", "average"},
                             is_word);
}

/// Turns the lines below the header into steps.
class Body {
 public:
  Body(Layout layout, const Dialect& dialect, const Position& file, Collector& collector)
      : layout_(std::move(layout)),
        dialect_(dialect),
        file_(file),
        collector_(collector),
        row_(layout_.separator, dialect.has_quotes),
        numbers_(dialect.decimal_mark, layout_.separator, file) {
    for (const std::size_t cell : layout_.cells) needed_ = std::max(needed_, cell + 1);
    if (layout_.sequence) needed_ = std::max(needed_, *layout_.sequence + 1);
    for (const std::string& text : dialect.missing.names()) {
      if (const std::optional<double> value = parse_number(text)) sentinels_.push_back(*value);
    }
    first_cell_is_free_ = !std::ranges::contains(layout_.cells, 0) && layout_.labels != 0;
  }

  void add(std::string_view text, std::size_t line) {
    if (line <= layout_.header_lines) return;
    if (!row_.is_inside_row()) line_ = line;
    const RowSplitter::Result result = row_.feed(text);
    // Two words that are each a lone quote would otherwise swallow the rows between them.
    const bool hides_row =
        line != line_ && layout_.separator == '\t' && text.find('\t') < text.find('"');
    if (result == RowSplitter::Result::bad_quote || hides_row) refuse_quotes();
    if (result != RowSplitter::Result::row) return;

    collector_.at_line(line_);
    if (row_.filled() == 0) return note_empty_row();
    resolve_empty_rows();
    add_step();
  }

  void finish() {
    if (row_.is_inside_row()) refuse_quotes();
    numbers_.finish();
    if (summary_rows_ == 1 && ends_with_summary_) {
      throw InputError(file_.at(last_step_line_),
                       "the last row looks like a total or an average, not a step; delete it");
    }
    if (dialect_.empty_rows == "missing") resolve_empty_rows();
  }

 private:
  [[noreturn]] void refuse_quotes() const {
    throw InputError(file_.at(line_),
                     "a quote is not closed, or stands inside a cell; if quotes "
                     "are ordinary characters here, set data.quotes=false");
  }

  /// An empty row may be a step with every value missing, unless some other column would show it.
  void note_empty_row() {
    const bool may_be_step = dialect_.empty_rows == "missing"
                                 ? !layout_.sequence
                                 : dialect_.empty_rows == "error" && !layout_.has_other_columns;
    if (!may_be_step) return;
    if (row_.size() == 1 && layout_.width == 1) {  // "", which is how pandas writes such a step
      resolve_empty_rows();
      add_step();
    } else if (layout_.has_one_column || row_.size() > 1) {
      if (empty_rows_++ == 0) first_empty_line_ = line_;
    }
  }

  void resolve_empty_rows() {
    if (empty_rows_ > 0 && dialect_.empty_rows == "error") {
      throw InputError(file_.at(first_empty_line_),
                       "this empty row could be a missing value or nothing at all; set "
                       "data.empty_rows to missing or skip, or write NA for a missing value");
    }
    for (; empty_rows_ > 0; --empty_rows_) {
      enter_sequence();
      for (std::size_t column = 0; column < layout_.cells.size(); ++column)
        collector_.put_missing(column);
      collector_.end_step();
    }
  }

  void enter_sequence() {
    if (layout_.sequence) {
      const std::string_view name = row_[*layout_.sequence];
      if (name.empty()) collector_.refuse("this row does not say which sequence it belongs to");
      collector_.continue_sequence(name);
    } else if (!has_begun_) {
      collector_.begin_sequence();
    }
    has_begun_ = true;
  }

  void add_step() {
    if (row_.size() < needed_ || (row_.size() > layout_.width && row_.filled() > layout_.width)) {
      collector_.refuse(cat("this row has ", count_of(row_.size(), "cell"), ", and the table ",
                            count_of(layout_.width, "column")));
    }
    ends_with_summary_ = first_cell_is_free_ && names_a_summary(row_[0]);
    summary_rows_ += ends_with_summary_ ? 1 : 0;
    last_step_line_ = line_;
    enter_sequence();
    for (std::size_t column = 0; column < layout_.cells.size(); ++column) {
      put(column, row_[layout_.cells[column]]);
    }
    if (layout_.labels && *layout_.labels < row_.size()) {
      const auto label = symbol_in(row_[*layout_.labels], collector_.states());
      if (label) collector_.put_label(*label);
    }
    collector_.end_step();
  }

  void put(std::size_t column, std::string_view cell) {
    const ColumnSpec& spec = layout_.specs[column];
    if (spec.kind == ColumnKind::symbol) {
      if (const Symbol listed = spec.symbols ? spec.symbols->find(cell) : missing_symbol;
          listed != missing_symbol)
        return collector_.put_symbol(column, listed);
      const std::optional<std::string_view> symbol = symbol_in(cell, nullptr);
      return symbol ? collector_.put_text(column, *symbol) : collector_.put_missing(column);
    }
    if (dialect_.missing.find(cell) != missing_symbol) return collector_.put_missing(column);
    const std::optional<double> value = numbers_.read(cell, line_);
    if (!value) return collector_.put_text(column, cell);
    const bool is_sentinel = std::ranges::contains(sentinels_, *value);
    return is_sentinel ? collector_.put_missing(column) : collector_.put_number(column, *value);
  }

  /// The symbol that a cell stands for, or nothing if it is missing. One that the model lists is
  /// taken as it is.
  std::optional<std::string_view> symbol_in(std::string_view cell, const Vocabulary* listed) const {
    if (listed != nullptr && listed->find(cell) != missing_symbol) return cell;
    const std::string_view symbol = without_zero_fraction(cell);
    for (const std::string_view form : {cell, symbol}) {
      if (form.empty() || dialect_.missing.find(form) != missing_symbol) return std::nullopt;
    }
    return symbol;
  }

  Layout layout_;
  const Dialect& dialect_;
  Position file_;
  Collector& collector_;
  RowSplitter row_;
  NumberReader numbers_;
  std::vector<double> sentinels_;  ///< Numbers that stand for a missing value.
  std::size_t needed_ = 0;         ///< Cells that a row must have.
  std::size_t line_ = 0;           ///< Where the current row began.
  std::size_t empty_rows_ = 0;
  std::size_t first_empty_line_ = 0;
  std::size_t last_step_line_ = 0;
  std::size_t summary_rows_ = 0;
  bool ends_with_summary_ = false;
  bool first_cell_is_free_ = false;  ///< It holds neither an observation nor a label.
  bool has_begun_ = false;
};

std::optional<std::string> optional_name(const Setting& setting) {
  if (setting.is_null()) return std::nullopt;
  return setting.as_names()[0];
}

class TableReader final : public Reader {
 public:
  static Declaration declaration() {
    return {
        .name = "table",
        .summary = "CSV or TSV with a step on each row, separated by commas, semicolons or tabs.",
        .options =
            {{"columns", Type::names, "The observations. Needed when there are several columns."},
             {"sequence", Type::text,
              "The column that names each row's sequence. Unset: one called `sequence`, if any."},
             {"labels", Type::text, "The column of known states. An empty label is unknown."},
             {"header", Type::flag,
              "Unset: there is one unless the first row is all numbers. Without one, columns are "
              "called 1, 2, 3..."},
             {"missing", Type::names,
              cat("Cells that stand for a missing value, besides empty ones. Unset: ",
                  list_of(usual_missing), '.')},
             {.name = "empty_rows",
              .help = "What an empty row between others is. With `error`, it is skipped if the "
                      "table has columns besides the data.",
              .fallback = Setting::text("error"),
              .choices = {"error", "missing", "skip"}},
             {.name = "decimal",
              .help = "The decimal mark.",
              .fallback = Setting::text("auto"),
              .choices = {"auto", "point", "comma"}},
             {"quotes", Type::flag, "Whether double quotes enclose cells.", Setting::flag(true)},
             TextFile::encoding_option()},
        .example = "{type: table, columns: [x, y], sequence: id, labels: tag}",
        .extensions = {".csv", ".tsv", ".tab"},
        .example_file = "id,x,y,tag\np,0.5,1,calm\np,NA,2,\nq,3,-1,busy\n",
    };
  }

  explicit TableReader(const Options& options)
      : wanted_{options["columns"].as_names(), optional_name(options["sequence"]),
                optional_name(options["labels"])},
        dialect_{.missing = Vocabulary(
                     options["missing"].is_null() ? usual_missing : options["missing"].as_names()),
                 .has_quotes = options["quotes"].as_flag(),
                 .empty_rows = options["empty_rows"].as_text()},
        encoding_(options["encoding"].as_text()) {
    if (!options["header"].is_null()) dialect_.has_header = options["header"].as_flag();
    if (const std::string& mark = options["decimal"].as_text(); mark != "auto") {
      dialect_.decimal_mark = mark == "point" ? '.' : ',';
    }
  }

  void read(const std::filesystem::path& path, Collector& collector) const override {
    TextFile file(path, encoding_);
    Names opening;
    std::string_view line;
    const Position position = file.position().at(0);
    while (opening.size() < opening_lines && file.next(line)) {
      opening.emplace_back(line);
      // A stream that is being answered cannot wait for more than its first step.
      if (BeforeReading::is_set() && !file.has_line_ready() &&
          shows_a_step(opening, position, collector))
        break;
    }

    const Dialect dialect = dialect_for(opening);
    Body body(find_layout(opening, dialect, wanted_, position, collector), dialect, position,
              collector);
    for (std::size_t index = 0; index < opening.size(); ++index)
      body.add(opening[index], index + 1);
    while (file.next(line)) body.add(line, file.line_number());
    body.finish();
  }

 private:
  /// A sample is written one way, however the model's training data was.
  Dialect dialect_for(const Names& opening) const {
    return !opening.empty() && is_sample(opening[0]) ? Dialect{dialect_.missing, true, '.'}
                                                     : dialect_;
  }

  bool shows_a_step(const Names& opening, const Position& position, Collector& collector) const {
    // pandas heads an unnamed series with a 0.
    if (trim(opening.back()).empty() || (opening == Names{"0"} && !dialect_.has_header))
      return false;
    try {
      return find_layout(opening, dialect_for(opening), wanted_, position, collector).header_lines <
             opening.size();
    } catch (const InputError&) {
      return false;  // later lines may mend that
    }
  }

  Wanted wanted_;
  Dialect dialect_;
  std::string encoding_;
};

}  // namespace
}  // namespace baum::table

BAUM_PLUGIN(baum::table::TableReader)
