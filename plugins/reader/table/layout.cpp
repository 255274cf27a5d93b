#include "layout.hpp"

#include <algorithm>
#include <map>

namespace baum::table {
namespace {

/// Fewer rows say too little about which values are usual.
constexpr std::size_t enough_rows = 20;

/// Finds cells by name: exactly, or failing that in any letter case.
class Header {
 public:
  explicit Header(Row header_row = {}) : row(std::move(header_row)) {
    for (std::size_t cell = 0; cell < row.cells.size(); ++cell)
      folded_.emplace(fold_case(row.cells[cell]), cell);
  }

  std::vector<std::size_t> places_of(const std::string& name) const {
    std::vector<std::size_t> same;
    std::vector<std::size_t> alike;
    for (auto [at, end] = folded_.equal_range(fold_case(name)); at != end; ++at) {
      (row.cells[at->second] == name ? same : alike).push_back(at->second);
    }
    return same.empty() ? alike : same;
  }
  bool has_all(const Names& names) const {
    return std::ranges::none_of(
        names, [this](const std::string& name) { return places_of(name).empty(); });
  }

  Row row;

 private:
  std::multimap<std::string, std::size_t> folded_;
};

class Finder {
 public:
  Finder(const Names& lines, const Dialect& dialect, const Wanted& wanted, const Position& file,
         Collector& collector)
      : opening_(lines, dialect),
        has_header_(dialect.has_header),
        wanted_(wanted),
        file_(file),
        collector_(collector),
        is_by_number_(!wanted.columns.empty() && std::ranges::all_of(wanted.columns, is_number)) {}

  Layout find() {
    if (wanted_.columns.empty() || is_by_number_ || has_header_ == false || !find_named_header())
      take_first_row();
    layout_.specs =
        collector_.declare(file_, wanted_.columns.empty() ? offered() : wanted_.columns);
    layout_.separator = header_.row.separator;
    layout_.width = names().size();
    layout_.has_one_column =
        std::ranges::count(names(), "") + 1 == std::ssize(names()) && !names()[0].empty();
    for (const ColumnSpec& spec : layout_.specs) {
      if (spec.name.empty()) {
        refuse(
            cat("name the columns that hold the observations, as in data.columns=[x,y]; this table "
                "has ",
                list_of(names())));
      }
      layout_.cells.push_back(place_of(spec.name, "data.columns"));
    }
    if (wanted_.labels && collector_.wants_labels() &&
        (collector_.needs_labels() || header_.has_all({*wanted_.labels}))) {
      layout_.labels = place_of(*wanted_.labels, "data.labels");
    }
    place_sequence();
    refuse_doubtful_symbol_header();
    return layout_;
  }

 private:
  const Names& names() const { return header_.row.cells; }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw InputError(file_.at(header_.row.line + 1), cause);
  }

  [[noreturn]] void ask_about_header() const {
    refuse(cat(quote(opening_.lines()[header_.row.line]),
               " could be a header or the first step; set data.header to true or false"));
  }

  void use_as_header(Row row) {
    // R's write.table gives its row names no cell in the header.
    const std::vector<Row> below = opening_.rows_below(row);
    const auto is_one_longer = [&](const Row& other) {
      return other.cells.size() == row.cells.size() + 1;
    };
    if (row.separator != ',' && !below.empty() && std::ranges::all_of(below, is_one_longer) &&
        std::ranges::any_of(below, [](const Row& other) { return !other.cells.back().empty(); })) {
      row.cells.insert(row.cells.begin(), "");
    }
    is_sample_ = row.separator == '\t' && is_sample(opening_.lines()[row.line]) &&
                 row.cells.size() > 3 && !row.cells[0].empty();
    layout_.header_lines = row.line + 1;
    header_ = Header(std::move(row));
  }

  /// The first row that names the columns. A lone cell is only a title if a wider row does so too.
  bool find_named_header() {
    std::optional<Row> found;
    for (auto row = opening_.next_row(0); row && !opening_.is_numeric(*row);
         row = opening_.next_row(row->line + 1)) {
      for (const char separator : Opening::separators) {
        const Header header(opening_.split(row->line, separator));
        if (header.has_all(wanted_.columns) &&
            (!found || (found->cells.size() == 1 && header.row.cells.size() > 1)))
          found = header.row;
      }
      if (found && (found->cells.size() > 1 || row->line > found->line)) break;
    }
    if (found) use_as_header(*found);
    return found.has_value();
  }

  bool guess_whether_header(const Row& row) const {
    if (opening_.is_numeric(row)) {
      // pandas calls unnamed columns 0, 1, 2...
      const auto has_fraction = [](const std::string& line) { return line.contains('.'); };
      if (row.cells == numbered(row.cells.size()) &&
          std::ranges::any_of(opening_.lines(), has_fraction))
        ask_about_header();
      return false;
    }
    if (!is_by_number_) return true;
    if (header_.has_all(wanted_.columns)) ask_about_header();
    return std::ranges::none_of(row.cells, is_number);
  }

  void take_first_row() {
    std::optional<Row> row = opening_.first_row();
    if (!row) throw InputError(file_, "there is no data");
    header_ = Header(*row);
    if (has_header_ ? *has_header_ : guess_whether_header(*row)) return use_as_header(*row);
    if (!wanted_.columns.empty() && !is_by_number_ && !has_header_) {
      refuse(cat("there is no header that names ", list_of(wanted_.columns),
                 "; if the table has none, set data.header=false, and if it has further columns, "
                 "number the wanted ones from 1, as in data.columns=[2]"));
    }
    while (trim(opening_.lines()[layout_.header_lines]).empty()) ++layout_.header_lines;
    Names& cells = row->cells;
    const auto ends_empty = [](const Row& any) {
      return any.cells.empty() || any.cells.back().empty();
    };
    if (ends_empty(*row) && std::ranges::all_of(opening_.rows_below(*row), ends_empty))
      cells.pop_back();
    const bool names_all = wanted_.columns.size() == cells.size() && !is_by_number_;
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
      cells[cell] = names_all ? wanted_.columns[cell] : std::to_string(cell + 1);
    }
    is_headerless_ = true;
    header_ = Header(*row);
  }

  std::size_t place_of(const std::string& name, const std::string& key) const {
    const std::vector<std::size_t> places = header_.places_of(name);
    if (places.size() == 1 || (is_sample_ && places.size() == 2)) return places.back();
    if (!places.empty())
      refuse(cat(places.size(), " columns are called ", quote(name), "; rename one"));
    const Names positions = numbered(names().size() + 1);
    if (const auto found = std::find(positions.begin() + 1, positions.end(), name);
        found != positions.end() && std::ranges::none_of(names(), is_number)) {
      return static_cast<std::size_t>(found - positions.begin()) - 1;
    }
    refuse(cat("there is no column ", quote(name), " (see ", key, "); the table has ",
               list_of(names()),
               is_headerless_ ? ". If its first row is a header, set data.header=true" : ""));
  }

  /// The observations, where the header leaves no doubt about them.
  Names offered() const {
    Names others = {wanted_.sequence.value_or("sequence"), wanted_.labels.value_or("")};
    for (const std::string& covariate : collector_.covariates()) others.push_back(covariate);
    Names rest = names();
    if (is_sample_) std::fill_n(rest.begin(), 3, "");
    for (const std::string& other : others) {
      for (const std::size_t place : header_.places_of(other)) rest[place].clear();
    }
    std::erase_if(rest, is_index);
    return rest.size() == 1 || is_sample_ ? rest : Names();
  }

  void place_sequence() {
    Names spare = names();
    for (const std::size_t cell : layout_.cells) spare[cell].clear();
    for (const std::size_t cell : header_.places_of(wanted_.labels.value_or("")))
      spare[cell].clear();
    layout_.has_other_columns = !std::ranges::all_of(spare, &std::string::empty);

    if (wanted_.sequence == "") return;
    const std::string name = wanted_.sequence.value_or("sequence");
    const std::vector<std::size_t> places = header_.places_of(name);
    if (is_sample_) {
      layout_.sequence = 0;
    } else if (!places.empty() && (wanted_.sequence || !spare[places[0]].empty())) {
      layout_.sequence = place_of(name, "data.sequence");
    } else if (wanted_.sequence && layout_.has_other_columns) {
      refuse(cat("there is no column ", quote(name), "; the table has ", list_of(names()),
                 ". Name another with data.sequence, or set data.sequence='\"\"' if it is all one "
                 "sequence"));
    }
  }

  /// A column of symbols looks the same with a header as without one, unless the first cell stands
  /// out as the only one of its kind.
  void refuse_doubtful_symbol_header() const {
    const bool is_guessed = !has_header_ && !is_headerless_ &&
                            (is_by_number_ || (wanted_.columns.empty() && layout_.has_one_column));
    if (!is_guessed || layout_.specs.size() != 1 || layout_.specs[0].kind != ColumnKind::symbol)
      return;
    const std::size_t cell = layout_.cells[0];
    if (const auto& symbols = layout_.specs[0].symbols) {
      if (symbols->find(names()[cell]) != missing_symbol) ask_about_header();
      return;
    }
    Names values;
    for (const Row& row : opening_.rows_below(header_.row)) {
      if (cell < row.cells.size() && !is_number(row.cells[cell])) values.push_back(row.cells[cell]);
    }
    const auto is_lone = [&](const std::string& value) {
      return std::ranges::count(values, value) == 1;
    };
    if (std::ranges::contains(values, names()[cell])) ask_about_header();
    if (values.size() >= enough_rows &&
        (is_lone(values[0]) || 5 * std::ranges::count_if(values, is_lone) > std::ssize(values))) {
      refuse(cat("it is not clear that ", quote(names()[cell]),
                 " is the header; name the column with "
                 "data.columns, or set data.header=false"));
    }
  }

  Opening opening_;
  std::optional<bool> has_header_;
  const Wanted& wanted_;
  const Position& file_;
  Collector& collector_;
  bool is_by_number_;
  bool is_sample_ = false;
  bool is_headerless_ = false;
  Header header_;
  Layout layout_;
};

}  // namespace

Layout find_layout(const Names& opening, const Dialect& dialect, const Wanted& wanted,
                   const Position& file, Collector& collector) {
  return Finder(opening, dialect, wanted, file, collector).find();
}

}  // namespace baum::table
