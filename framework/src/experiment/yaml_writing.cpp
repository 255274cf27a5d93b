#include <yaml-cpp/emitter.h>
#include <yaml-cpp/null.h>

#include <algorithm>

#include "baum/experiment/yaml.hpp"

namespace baum {
namespace {

/// Whether every reader, of YAML 1.1 too, takes this for text when it has no quotes.
bool is_plain_word(const std::string& text) {
  static const Names reserved = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"};
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const auto is_inner = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '_'; };
  return !text.empty() && is_letter(text[0]) && std::ranges::all_of(text, is_inner) &&
         !std::ranges::contains(reserved, fold_case(text));
}

void write_text(const std::string& text, YAML::Emitter& out) {
  if (!is_plain_word(text)) out << YAML::DoubleQuoted;
  // yaml-cpp leaves these unescaped, and other readers refuse them or take them for line breaks.
  for (const char* const awkward : {"\x7f", "\u2028", "\u2029"}) {
    if (text.contains(awkward)) out << YAML::EscapeNonAscii;
  }
  out << text;
}

void write(const Setting& setting, YAML::Emitter& out) {
  if (setting.is_map()) {
    out << YAML::BeginMap;
    for (std::size_t entry = 0; entry < setting.keys().size(); ++entry) {
      write_text(setting.keys()[entry], out);
      write(setting.items()[entry], out);
    }
    out << YAML::EndMap;
  } else if (setting.is_list()) {
    if (std::ranges::all_of(setting.items(), &Setting::is_scalar)) out << YAML::Flow;
    out << YAML::BeginSeq;
    for (const Setting& item : setting.items()) write(item, out);
    out << YAML::EndSeq;
  } else if (const Matrix* const table = setting.as_table()) {
    out << YAML::BeginSeq;
    for (std::size_t row = 0; row < table->rows(); ++row)
      write(Setting::list(table->row(row)), out);
    out << YAML::EndSeq;
  } else if (setting.is_null()) {
    out << YAML::LowerNull << YAML::Null;
  } else if (setting.is_text()) {
    write_text(setting.as_text(), out);
  } else {
    out << setting.as_text();
  }
}

}  // namespace

std::string write_yaml(const Setting& setting) {
  YAML::Emitter out;
  write(setting, out);
  if (!out.good()) throw std::logic_error(out.GetLastError());
  return std::string(out.c_str(), out.size()) + '\n';
}

}  // namespace baum
