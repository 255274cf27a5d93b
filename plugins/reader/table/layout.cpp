#include "layout.hpp"

#include <algorithm>

#include "rows.hpp"

namespace baum::table {
namespace {

/// Tab first: a line with no separator is one cell, and must stay so if the data has decimal
/// commas.
constexpr std::string_view separators = "\t;,";

struct Row {
  std::size_t line = 0;  ///< From 0.
  char separator = '\t';
  Names cells;
};

bool is_number(std::string cell) {
  std::ranges::replace(cell, ',', '.');
  return parse_number(cell).has_value();
}

/// pandas heads an unnamed series ",0", so a row of data does not start with an empty cell.
bool is_numeric(const Row& row) {
  const auto is_value = [](const std::string& cell) {
    return is_number(cell) || spells_missing(cell);
  };
  return !row.cells[0].empty() && std::ranges::all_of(row.cells, is_value);
}

bool is_index(const std::string& name) { return name.empty() || name.starts_with("Unnamed: "); }

class Finder {
 public:
  Finder(const Names& opening, const Wanted& wanted, const Position& file, Collector& collector)
      : opening_(opening), wanted_(wanted), file_(file), collector_(collector) {}

  Layout find() {
    if (wanted_.columns.empty() || wanted_.has_header == false) {
      take_first_row();
      layout_.specs =
          collector_.declare(file_, wanted_.columns.empty() ? offered() : wanted_.columns);
    } else {
      layout_.specs = collector_.declare(file_, wanted_.columns);
      take_row_naming_columns();
    }
    layout_.separator = header_.separator;
    layout_.width = header_.cells.size();
    for (const ColumnSpec& spec : layout_.specs) {
      if (spec.name.empty()) {
        refuse(
            cat("name the columns that hold the observations, as in data.columns=[x,y]; this "
                "table has ",
                list_of(header_.cells)));
      }
      layout_.cells.push_back(place_of(spec.name, "data.columns"));
    }
    if (wanted_.labels && collector_.wants_labels()) {
      layout_.labels = place_of(*wanted_.labels, "data.labels");
    }
    place_sequence();
    refuse_doubtful_header();
    return layout_;
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    throw InputError(file_.at(header_.line + 1), cause);
  }

  Row split(std::size_t line, char separator) const {
    Row row{line, separator};
    RowSplitter splitter(separator, wanted_.has_quotes);
    if (splitter.feed(opening_[line]) != RowSplitter::Result::row) return row;
    for (std::size_t cell = 0; cell < splitter.size(); ++cell)
      row.cells.emplace_back(splitter[cell]);
    return row;
  }

  /// The first row from `line` on that holds anything, by the first separator that divides it.
  std::optional<Row> next_row(std::size_t line) const {
    for (; line < opening_.size(); ++line) {
      if (opening_[line].find_first_not_of(" \t;,\"") == std::string::npos) continue;
      for (const char separator : separators) {
        if (Row row = split(line, separator); row.cells.size() > 1) return row;
      }
      const Row whole = split(line, separators[0]);
      return whole.cells.empty() ? Row{line, separators[0], {opening_[line]}} : whole;
    }
    return std::nullopt;
  }

  Row first_row() const {
    std::optional<Row> row = next_row(0);
    if (!row) throw InputError(file_, "there is no data");
    // A row is a title if a fuller row of names follows it.
    const auto named = [](const Row& any) {
      return std::ranges::count_if(any.cells, std::not_fn(is_index));
    };
    for (auto next = next_row(row->line + 1); next && wanted_.has_header != false;
         next = next_row(row->line + 1)) {
      if (named(*row) > 1 || named(*next) <= named(*row) ||
          std::ranges::any_of(next->cells, is_number) ||
          (row->cells.size() > 1 && row->cells[0].empty())) {
        break;
      }
      row = next;
    }
    return *row;
  }

  void take_first_row() {
    header_ = first_row();
    if (wanted_.has_header.value_or(!is_numeric(header_))) {
      layout_.header_lines = header_.line + 1;
      return;
    }
    layout_.header_lines = header_.line;
    const bool names_all = wanted_.columns.size() == header_.cells.size() &&
                           std::ranges::none_of(wanted_.columns, is_number);
    for (std::size_t cell = 0; cell < header_.cells.size(); ++cell) {
      header_.cells[cell] = names_all ? wanted_.columns[cell] : std::to_string(cell + 1);
    }
  }

  void take_row_naming_columns() {
    const auto is_found = [this](const std::string& name) { return !places_of(name).empty(); };
    for (std::size_t line = 0; line < opening_.size(); ++line) {
      for (const char separator : separators) {
        header_ = split(line, separator);
        if (!std::ranges::all_of(wanted_.columns, is_found)) continue;
        // Columns asked for by number must not be found among the data.
        if (!wanted_.has_header && is_numeric(header_)) break;
        layout_.header_lines = line + 1;
        return;
      }
      if (const auto row = next_row(line); row && row->line == line && is_numeric(*row)) break;
    }
    take_first_row();
    if (layout_.header_lines == header_.line && !std::ranges::all_of(wanted_.columns, is_number)) {
      refuse(cat("there is no header that names ", list_of(wanted_.columns),
                 "; if the table has none, set data.header=false, and if it has further columns, "
                 "number the wanted ones from 1, as in data.columns=[2]"));
    }
  }

  /// The cells of the header that bear `name`: exactly, or failing that in any letter case.
  std::vector<std::size_t> places_of(const std::string& name) const {
    std::vector<std::size_t> same;
    std::vector<std::size_t> alike;
    const std::string folded = fold_case(name);
    for (std::size_t cell = 0; cell < header_.cells.size(); ++cell) {
      if (header_.cells[cell] == name) same.push_back(cell);
      if (fold_case(header_.cells[cell]) == folded) alike.push_back(cell);
    }
    return same.empty() ? alike : same;
  }

  std::size_t place_of(const std::string& name, const std::string& key) const {
    const std::vector<std::size_t> places = places_of(name);
    if (places.empty()) {
      refuse(cat("there is no column ", quote(name), " (see ", key, "); the table has ",
                 list_of(header_.cells)));
    }
    if (places.size() > 1)
      refuse(cat(places.size(), " columns are called ", quote(name), "; rename one"));
    return places[0];
  }

  /// The observations, where the header leaves no doubt about them.
  Names offered() const {
    Names others = {wanted_.sequence.value_or("sequence"), wanted_.labels.value_or("")};
    for (const ColumnSpec& covariate : collector_.covariates()) others.push_back(covariate.name);
    const Names sampled = {"sequence", "step", "state"};
    const bool is_sample = header_.cells.size() > 3 &&
                           std::equal(sampled.begin(), sampled.end(), header_.cells.begin());
    if (is_sample) others.insert(others.end(), sampled.begin(), sampled.end());
    Names rest = header_.cells;
    for (const std::string& other : others) {
      for (const std::size_t place : places_of(other)) rest[place].clear();
    }
    std::erase_if(rest, is_index);
    return rest.size() == 1 || is_sample ? rest : Names();
  }

  void place_sequence() {
    Names spare = header_.cells;
    for (const std::size_t cell : layout_.cells) spare[cell].clear();
    for (const std::size_t cell : places_of(wanted_.labels.value_or(""))) spare[cell].clear();
    layout_.has_other_columns = !std::ranges::all_of(spare, &std::string::empty);

    const std::vector<std::size_t> by_default = places_of("sequence");
    if (wanted_.sequence == "") return;
    if (wanted_.sequence && !places_of(*wanted_.sequence).empty()) {
      layout_.sequence = place_of(*wanted_.sequence, "data.sequence");
    } else if (!by_default.empty() && !spare[by_default[0]].empty()) {
      layout_.sequence = place_of("sequence", "data.sequence");
    } else if (wanted_.sequence && layout_.has_other_columns) {
      refuse(cat("there is no column ", quote(*wanted_.sequence), "; the table has ",
                 list_of(header_.cells),
                 ". Name another with data.sequence, or set data.sequence='\"\"' if it is all one "
                 "sequence"));
    }
  }

  /// A lone column of symbols looks the same with a header as without one.
  void refuse_doubtful_header() const {
    if (wanted_.has_header || !wanted_.columns.empty() || layout_.header_lines == header_.line ||
        layout_.width != 1 || layout_.specs.size() != 1 ||
        layout_.specs[0].kind != ColumnKind::symbol) {
      return;
    }
    const auto& symbols = layout_.specs[0].symbols;
    const std::string& name = header_.cells[0];
    if ((symbols && symbols->find(name) != missing_symbol) ||
        std::ranges::count(opening_, opening_[header_.line]) > 1) {
      refuse(cat(quote(name),
                 " could be a header or the first symbol; set data.header to true or false"));
    }
  }

  const Names& opening_;
  const Wanted& wanted_;
  const Position& file_;
  Collector& collector_;
  Row header_;
  Layout layout_;
};

}  // namespace

Layout find_layout(const Names& opening, const Wanted& wanted, const Position& file,
                   Collector& collector) {
  return Finder(opening, wanted, file, collector).find();
}

}  // namespace baum::table
