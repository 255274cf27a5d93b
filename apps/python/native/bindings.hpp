#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "baum/experiment/fitting.hpp"
#include "gil.hpp"

namespace baum::python {

namespace nb = nanobind;

/// A Python object, so held that C++ may copy and drop it without the GIL.
template <typename Object>
std::shared_ptr<const Object> share(Object object) {
  return {new Object(std::move(object)), [](const Object* held) {
            const WithGil gil;
            delete held;
          }};
}
using Shared = std::shared_ptr<const nb::object>;

template <typename Work>
auto without_gil(const Work& work) {
  const WithoutGil release;
  return work();
}

/// Hands `owner`, whose memory starts at `data`, over to NumPy without a copy.
template <typename Owner, typename Value>
nb::object to_numpy(Owner owner, Value* data, std::initializer_list<std::size_t> shape) {
  const nb::capsule keeper(new Owner(std::move(owner)),
                           [](void* held) noexcept { delete static_cast<Owner*>(held); });
  return nb::ndarray<nb::numpy, Value>(data, shape, keeper).cast();
}

inline nb::object to_numpy(Matrix table) {
  double* const data = table.flat().data();
  const std::size_t rows = table.rows();
  const std::size_t columns = table.columns();
  return to_numpy(std::move(table), data, {rows, columns});
}

template <typename Value>
nb::object to_numpy(std::vector<Value> values) {
  Value* const data = values.data();
  const std::size_t size = values.size();
  return to_numpy(std::move(values), data, {size});
}

/// Errors name a value by its keys. The `plugins` key counts as the user's own word.
Setting to_setting(nb::handle value);
nb::object to_python(const Setting& setting);

/// `source` is a function that is called with a Collector.
Feed to_feed(nb::object source);
/// The offer of an emission class written in Python, through its bridge.
Offer to_offer(nb::handle bridge);
Environment environment_of(std::size_t threads, const nb::list& bridges);

void bind_collector(nb::module_& module);
void bind_engine(nb::module_& module);
void bind_training(nb::module_& module);

}  // namespace baum::python
