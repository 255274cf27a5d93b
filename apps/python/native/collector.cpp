// Arrays and lists of tokens into a Collector.

#include "bindings.hpp"

namespace baum::python {
namespace {

using AnyColumn = nb::ndarray<nb::ro, nb::ndim<1>, nb::device::cpu>;
using AnyTable = nb::ndarray<nb::ro, nb::device::cpu>;
using Lengths = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <typename AnyArray>
char kind_of(const AnyArray& array) {
  switch (static_cast<nb::dlpack::dtype_code>(array.dtype().code)) {
    case nb::dlpack::dtype_code::Float:
      return 'f';
    case nb::dlpack::dtype_code::Int:
      return 'i';
    case nb::dlpack::dtype_code::UInt:
      return 'u';
    case nb::dlpack::dtype_code::Bool:
      return 'b';
    default:
      return '?';
  }
}

void put_array(Collector& collector, std::size_t column, const AnyColumn& array) {
  const Array view{array.data(),
                   array.size(),
                   array.stride(0) * static_cast<std::int64_t>(array.itemsize()),
                   kind_of(array),
                   array.itemsize(),
                   share(array)};
  without_gil([&] { collector.put_array(column, view); });
}

/// All of a small array, as one sequence, in one call. False, with nothing done, unless the model
/// wants just its columns.
bool take_all(Collector& collector, const AnyTable& array) {
  const std::size_t width = array.ndim() == 1 ? 1 : array.shape(1);
  if (!collector.covariates().empty() || (width > 1 && !collector.accepts(width))) return false;
  const Names offered = numbered(width);
  if (!std::ranges::equal(collector.declare({}, offered), offered, {}, &ColumnSpec::name))
    return false;
  const std::size_t steps = array.shape(0);
  const auto item = static_cast<std::int64_t>(array.itemsize());
  collector.add_sequences(std::array{static_cast<std::int64_t>(steps)}, steps);
  for (std::size_t column = 0; column < width; ++column) {
    const std::int64_t offset =
        column == 0 ? 0 : static_cast<std::int64_t>(column) * array.stride(1) * item;
    collector.put_array(column, {static_cast<const char*>(array.data()) + offset, steps,
                                 array.stride(0) * item, kind_of(array), array.itemsize()});
  }
  return true;
}

void put_objects(Collector& collector, std::size_t column, const nb::list& values) {
  for (const nb::handle value : values) {
    if (value.is_none()) {
      collector.put_missing(column);
    } else if (PyUnicode_Check(value.ptr())) {
      Py_ssize_t size = 0;
      const char* const bytes = PyUnicode_AsUTF8AndSize(value.ptr(), &size);
      if (bytes == nullptr) throw nb::python_error();
      const std::string_view text(bytes, static_cast<std::size_t>(size));
      is_ascii(text) ? collector.put_text(column, text)
                     : collector.put_text(column, compose(text).value_or(""));
    } else if (PyIndex_Check(value.ptr()) != 0) {  // as text, which is exact at any size
      collector.put_text(column, nb::str(nb::int_(value)).c_str());
    } else if (double number = 0;
               PySequence_Check(value.ptr()) == 0 && nb::try_cast(value, number)) {
      collector.put_number(column, number);
    } else {
      collector.refuse(
          cat("a step must be a number, a string or None, not ", nb::inst_name(value).c_str()));
    }
  }
}

Names names_of(const std::vector<ColumnSpec>& specs) {
  Names names;
  for (const ColumnSpec& spec : specs) names.push_back(spec.name);
  return names;
}

}  // namespace

Feed to_feed(nb::object source) {
  return [shared = share(std::move(source))](Collector& collector) {
    const WithGil gil;
    (*shared)(nb::cast(&collector, nb::rv_policy::reference));
  };
}

void bind_collector(nb::module_& module) {
  nb::class_<Collector>(module, "Collector")
      .def("accepts", &Collector::accepts)
      .def("covariates", &Collector::covariates)
      .def("declare", [](Collector& collector,
                         const Names& offered) { return names_of(collector.declare({}, offered)); })
      .def("add_sequences",
           [](Collector& collector, const Lengths& lengths, std::size_t steps) {
             collector.add_sequences({lengths.data(), lengths.size()}, steps);
           })
      .def("take_all", take_all)
      .def("put", put_objects)
      .def("put", put_array)
      .def("wants_labels", &Collector::wants_labels)
      .def("label_column", &Collector::label_column);
}

}  // namespace baum::python
