#include "baum/base/log.hpp"
#include "bindings.hpp"

namespace baum::python {

Environment environment_of(std::size_t threads, const nb::list& bridges) {
  Environment environment{threads};
  for (const nb::handle bridge : bridges) environment.offers.push_back(to_offer(bridge));
  return environment;
}

}  // namespace baum::python

NB_MODULE(_core, module) {
  using namespace baum;
  using namespace baum::python;
  nb::set_leak_warnings(false);  // any model that a user keeps until exit would set them off
  const nb::exception<InputError> input_error(module, "InputError", PyExc_ValueError);
  input_error.attr("__doc__") = "The data, the parameters or the config is at fault.";
  input_error.attr("__module__") = "baum";
  const nb::exception<IncompleteModel> incomplete(module, "IncompleteModel", input_error);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::system_error& error) {
      PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code().value(), error.what()).ptr());
    }
  });
  redirect_notices([](const std::string& message) {
    const WithGil gil;
    nb::module_::import_("logging").attr("getLogger")("baum").attr("warning")("%s", message);
  });

  nb::module_::import_("atexit").attr("register")(nb::cpp_function(begin_exit));

  module.attr("version") = version();
  bind_collector(module);
  bind_engine(module);
  bind_training(module);
}
