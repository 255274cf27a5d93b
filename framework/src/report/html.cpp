#include "report/html.hpp"

namespace baum::report {
namespace {

constexpr std::size_t longest_listing = 20'000;

constexpr std::string_view style = R"(<style>
.baum { font: 15px/1.45 Helvetica, Arial, sans-serif; color: #222; background: #fff; max-width: 960px; margin: 0 auto; padding: 8px 16px }
.baum h1 { font-size: 24px; margin: 16px 0 8px; overflow-wrap: anywhere }
.baum h2 { font-size: 17px; margin: 26px 0 8px; padding-bottom: 3px; border-bottom: 1px solid #ddd }
.baum section { display: flex; flex-wrap: wrap; gap: 12px 20px; align-items: flex-start }
.baum figure { margin: 0; width: calc(50% - 10px); min-width: min(340px, 100%) }
.baum figure.wide, .baum section > p, .baum pre, .baum .rows { width: 100% }
.baum figure > svg { display: block; max-width: 100%; height: auto }
.baum figcaption, .baum p { font-size: 13px; color: #555; margin: 4px 0 0 }
.baum .rows, .baum pre { overflow-x: auto }
.baum table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
.baum th, .baum td { padding: 3px 8px; text-align: right; white-space: nowrap; border-bottom: 1px solid #e4e4e4 }
.baum th { border-bottom-color: #888; vertical-align: bottom }
.baum th:first-child, .baum td:first-child { text-align: left }
.baum dl { display: grid; grid-template-columns: max-content 1fr; gap: 1px 18px; margin: 0 }
.baum dt { color: #666 }
.baum dd { margin: 0; overflow-wrap: anywhere }
.baum pre { font-size: 12px; background: #f6f6f6; padding: 10px; margin: 0; box-sizing: border-box }
.baum a { color: #0072b2 }
</style>
)";

std::string element(std::string_view tag, const std::string& markup) {
  return cat('<', tag, '>', markup, "</", tag, '>');
}

}  // namespace

std::string escape(std::string_view text) {
  std::string safe;
  for (const char letter : printable(text)) {
    const bool is_special = std::string_view("<>&\"'").contains(letter);
    is_special ? safe += cat("&#", int{letter}, ';') : safe += letter;
  }
  return safe;
}

std::string shorten(std::string_view text, std::size_t most) {
  for (std::size_t end = 0, characters = 0; end < text.size(); ++end) {
    if ((text[end] & 0xc0) != 0x80 && characters++ == most) return cat(text.substr(0, end), "…");
  }
  return std::string(text);
}

std::string figure(const std::string& markup, const std::string& caption, bool is_wide) {
  return cat(is_wide ? "<figure class=\"wide\">" : "<figure>", markup,
             element("figcaption", escape(caption)), "</figure>\n");
}

std::string section(const std::string& title, const std::string& markup) {
  return markup.empty() ? "" : cat(element("h2", escape(title)), element("section", markup), '\n');
}

std::string paragraph(const std::string& text) { return element("p", escape(text)); }

std::string listing(const std::string& text) {
  const std::string shown = shorten(text, longest_listing);
  std::string markup;
  for (std::string_view rest = shown; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    markup += escape(line) + '\n';
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  return element("pre", markup);
}

std::string table(const Table& rows, const Names& links) {
  constexpr std::size_t longest_cell = 80;
  std::string markup;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::string cells;
    for (const std::string& text : rows[row]) {
      std::string cell = escape(shorten(text, longest_cell));
      // A dotted name takes two lines, which keeps its column narrow.
      if (const std::size_t dot = cell.find('.'); row == 0 && dot != cell.npos)
        cell.insert(dot + 1, "<br>");
      if (row > 0 && cells.empty() && row <= links.size() && !links[row - 1].empty())
        cell = cat("<a href=\"./", escape(links[row - 1]), "\">", cell, "</a>");
      cells += element(row == 0 ? "th" : "td", cell);
    }
    markup += element("tr", cells) + '\n';
  }
  return rows.empty() ? "" : cat("<div class=\"rows\">", element("table", markup), "</div>");
}

std::string facts(const Table& pairs) {
  std::string markup;
  for (const Names& pair : pairs)
    markup += element("dt", escape(pair[0])) + element("dd", escape(pair[1]));
  return element("dl", markup);
}

std::string fragment(const std::string& markup) {
  return cat(style, "<div class=\"baum\">\n", markup, "</div>\n");
}

std::string page(const std::string& title, const std::string& markup) {
  return cat(
      "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
      element("title", escape(title)), "</head><body>\n",
      fragment(element("h1", escape(title)) + markup), "</body></html>\n");
}

}  // namespace baum::report
