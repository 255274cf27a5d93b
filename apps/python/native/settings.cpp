// Settings to and from dictionaries, lists and arrays.

#include <cmath>

#include "baum/experiment/yaml.hpp"
#include "bindings.hpp"

namespace baum::python {
namespace {

using Table = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

Setting convert(nb::handle value, const Position& position, std::size_t depth);

Setting convert_dict(const nb::dict& dict, const Position& position, std::size_t depth) {
  Setting map = Setting::map();
  for (const auto& entry : dict) {
    const std::string key = convert(entry.first, position, depth + 1).as_text();
    // The keys under `model` are keyword arguments of their own.
    const std::string& outer = position.origin->name;
    const std::string path = depth == 0 || outer == "model" ? key : cat(outer, '.', key);
    const Position inner{
        std::make_shared<const Origin>(Origin{path, {}, depth == 0 && key == "plugins"})};
    if (map.contains(key)) throw InputError(inner, "this key is repeated");
    map.append(key, convert(entry.second, inner, depth + 1));
  }
  return map;
}

/// A pandas object with a labelled index is a map by name, whatever order it is in.
nb::object by_label(nb::handle labelled, const Position& position) {
  if (!nb::hasattr(labelled, "columns")) return labelled.attr("to_dict")();
  // Only probabilities have columns with names: states or symbols.
  const bool names_columns = position.origin->name.ends_with("probabilities") &&
                             !nb::hasattr(labelled.attr("columns"), "step");
  return names_columns ? labelled.attr("to_dict")("index")
                       : labelled.attr("T").attr("to_dict")("list");
}

Setting convert_unplaced(nb::handle value, const Position& position, std::size_t depth) {
  if (value.is_none()) return {};
  if (nb::isinstance<nb::bool_>(value)) return Setting::flag(nb::cast<bool>(value));
  if (PyLong_Check(value.ptr())) return Setting::plain(nb::str(nb::int_(value)).c_str());
  if (PyFloat_Check(value.ptr())) {
    // 2.0 and 2 are one symbol, as they are in data.
    const double number = PyFloat_AsDouble(value.ptr());
    const bool is_whole = number == std::floor(number) && std::abs(number) < 1e15;
    return is_whole ? Setting::integer(static_cast<std::int64_t>(number)) : Setting::number(number);
  }
  if (PyUnicode_Check(value.ptr())) return Setting::text(nb::cast<std::string>(value));
  if (nb::hasattr(value, "__fspath__"))
    return Setting::text(nb::cast<std::filesystem::path>(value));
  if (PyDict_Check(value.ptr())) return convert_dict(nb::borrow<nb::dict>(value), position, depth);
  if (nb::hasattr(value, "iloc") && !nb::hasattr(value.attr("index"), "step")) {
    return convert(by_label(value, position), position, depth + 1);
  }
  if (nb::hasattr(value, "__array__")) {
    const nb::object array = nb::module_::import_("numpy").attr("asarray")(value);
    Table table;
    if (nb::cast<int>(array.attr("ndim")) != 2 ||
        nb::cast<std::size_t>(array.attr("size")) < 1000 || !nb::try_cast(array, table)) {
      const nb::object plain = array.attr("tolist")();
      if (!plain.is(value)) return convert(plain, position, depth + 1);
    } else {
      Matrix rows(table.shape(0), table.shape(1));
      std::copy_n(table.data(), table.size(), rows.flat().begin());
      return Setting::table(std::move(rows));
    }
  }
  if (PySequence_Check(value.ptr()) != 0 && !PyBytes_Check(value.ptr())) {
    Setting list = Setting::list();
    for (const nb::handle item : value) list.push_back(convert(item, position, depth + 1));
    return list;
  }
  throw InputError(position, cat("expected a number, text, a list, an array or a dict, not ",
                                 nb::inst_name(value).c_str()));
}

Setting convert(nb::handle value, const Position& position, std::size_t depth) {
  if (depth > deepest_nesting)
    throw InputError(position, cat("nesting is deeper than the limit of ", deepest_nesting));
  return convert_unplaced(value, position, depth).placed(position);
}

}  // namespace

Setting to_setting(nb::handle value) {
  return convert(value, {std::make_shared<const Origin>(Origin{"the config"})}, 0);
}

nb::object to_python(const Setting& setting) {
  if (setting.is_null()) return nb::none();
  if (const Matrix* const table = setting.as_table()) return to_numpy(*table);
  if (setting.is_map()) {
    nb::dict dict;
    for (const std::string& key : setting.keys()) dict[nb::cast(key)] = to_python(setting[key]);
    return dict;
  }
  if (setting.is_list()) {
    nb::list list;
    for (const Setting& item : setting.items()) list.append(to_python(item));
    return list;
  }
  // Only what would be written back the same is converted, so that a name such as 010 stays text.
  const std::string& text = setting.as_text();
  if (!setting.is_text()) {
    if (text == "true" || text == "false") return nb::cast(text == "true");
    if (const std::optional<double> number = parse_number(text)) {
      if (text == decimals(*number, 0)) return nb::int_(nb::cast(text));
      if (text == Setting::number(*number).as_text()) return nb::cast(*number);
    }
  }
  return nb::cast(text);
}

}  // namespace baum::python
