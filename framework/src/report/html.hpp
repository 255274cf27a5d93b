#pragma once

#include "baum/experiment/tables.hpp"

// The parts of a page. Every argument is plain text, unless its name says that it is markup.

namespace baum::report {

/// Text that stays text in HTML and in SVG, in an attribute too.
std::string escape(std::string_view text);
/// At most so many characters.
std::string shorten(std::string_view text, std::size_t most);

std::string figure(const std::string& markup, const std::string& caption, bool is_wide = false);
/// Nothing if there is no markup.
std::string section(const std::string& title, const std::string& markup);
std::string paragraph(const std::string& text);
std::string listing(const std::string& text);
/// `links`, if any, has a relative address for each row below the header.
std::string table(const Table& rows, const Names& links = {});
/// Rows of a label and a text.
std::string facts(const Table& pairs);

/// With its styles, which reach nothing outside it.
std::string fragment(const std::string& markup);
std::string page(const std::string& title, const std::string& markup);

}  // namespace baum::report
