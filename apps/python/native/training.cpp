// Fits and runs, which Ctrl-C can stop.

#include <atomic>
#include <future>

#include "baum/experiment/classes.hpp"
#include "baum/experiment/config.hpp"
#include "baum/experiment/run.hpp"
#include "bindings.hpp"

namespace baum::python {
namespace {

/// Not a runtime_error, which would count as the failure of just one restart.
struct Interrupted : std::exception {};

/// Runs `work(environment)` on another thread, while this one watches for signals: Python handles
/// them only on its main thread, and that may be idle while others work.
template <typename Work>
auto interruptibly(Environment environment, const Work& work) {
  std::atomic<bool> is_interrupted = false;
  environment.poll = [&] {
    stop_here_if_exiting();
    if (is_interrupted) throw Interrupted();
  };
  auto result = std::async(std::launch::async, [&] { return work(environment); });
  const auto is_done = [&] {
    return result.wait_for(std::chrono::milliseconds(20)) == std::future_status::ready;
  };
  while (!without_gil(is_done)) {
    if (PyErr_CheckSignals() == 0) continue;
    const std::exception_ptr signal = std::make_exception_ptr(nb::python_error());
    is_interrupted = true;
    without_gil([&] { result.wait(); });
    std::rethrow_exception(signal);
  }
  return result.get();
}

double likelihood_of(const Fitting& fitting, const Outcome& outcome) {
  // With labels, the history has the likelihood of the observations and the labels together.
  const std::vector<Iterate>& history = outcome.chosen().history;
  if (!fitting.is_supervised() && !history.empty()) return history.back().log_likelihood;
  double total = 0;
  fitting.data.for_each_portion([&](const Dataset& part) {
    if (part.size() > 0)
      total += sum(fitting.setup.inference->score(fitting.setup.problem(part.without_labels())));
  });
  return total_of(*fitting.setup.executor, total);
}

/// The draws' values, each table's name and shape, and the free cells' names and places.
nb::tuple describe(Draws draws, const Model& model, std::span<const NamedCell> cells) {
  nb::list tables;
  for (const auto& [path, table] : model.parameters()) {
    const std::size_t rows = table->values.rows();
    const std::size_t columns = table->values.columns();
    tables.append(nb::make_tuple(path, table->shape == Shape::over_states ? std::vector{columns}
                                       : table->shape == Shape::matrix_by_state
                                           ? std::vector{rows, rows, rows}
                                           : std::vector{rows, columns}));
  }
  nb::list named;
  for (const NamedCell& cell : cells) named.append(nb::make_tuple(cell.name, cell.cell));
  const std::size_t chains = draws.chains;
  return nb::make_tuple(to_numpy(std::move(draws.values)), chains, tables, named);
}

/// A row for each of `cells`, with the fields of its Interval.
nb::object intervals(const nb::ndarray<const double, nb::ndim<2>, nb::c_contig>& values,
                     std::size_t chains, const std::vector<std::size_t>& cells, double level) {
  const ConstTile all{values.data(), values.shape(0), values.shape(1), values.shape(1)};
  Matrix table(cells.size(), interval_fields.size());
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const Interval own = interval_of(all.slice(cells[row], 1), chains, level);
    for (std::size_t field = 0; field < interval_fields.size(); ++field)
      table(row, field) = own.*interval_fields[field];
  }
  return to_numpy(std::move(table));
}

/// `work(fitting)` on `source`. From files, it sets `data` to what a model needs of their options.
template <typename Work>
auto with_fitting(nb::handle settings, const nb::object& source, Environment environment,
                  Setting& data, const Work& work) {
  const Setting given = to_setting(settings);
  const bool is_feed = PyCallable_Check(source.ptr()) != 0;
  const Feed feed = is_feed ? to_feed(source) : Feed();
  const auto path = is_feed ? std::filesystem::path() : nb::cast<std::filesystem::path>(source);
  return interruptibly(std::move(environment), [&](const Environment& polled) {
    const Options config(config_schema(), given, "the config");
    const std::unique_ptr<Registry> registry = registry_for(given, polled);
    DataSource::check_keys(*registry, config["data"]);
    std::optional<DataSource> files;
    if (!is_feed) {
      Setting block = config["data"];
      block.set("train", Setting::text(path));
      files.emplace(*registry, block);
    }
    Fitting fitting(*registry, config, files ? files->feed(files->train()) : feed, polled);
    if (files) data = files->for_model(fitting.data.intake.data);
    return work(fitting);
  });
}

/// The `classes` and `data` blocks of the classifier's file.
nb::tuple fit_classifier(nb::handle settings, const nb::object& source, std::size_t threads,
                         const nb::list& bridges) {
  Setting data;
  const Setting file = with_fitting(
      settings, source, environment_of(threads, bridges), data, [](const Fitting& fitting) {
        return with_classes(Setting::map(),
                            fit_classes(fitting, fitting.data.intake.data).classifier);
      });
  return nb::make_tuple(to_python(file["classes"]), to_python(data));
}

nb::dict fit_model(nb::handle settings, const nb::object& source, std::size_t threads,
                   const nb::list& bridges) {
  Setting data;
  double log_likelihood = 0;
  std::vector<NamedCell> cells;
  Outcome outcome =
      with_fitting(settings, source, environment_of(threads, bridges), data, [&](Fitting& fitting) {
        if (fitting.has_classes())
          throw InputError("one model for each class is a baum.Classifier");
        Outcome fitted = fitting.run();
        if (fitted.draws) cells = free_cells(fitted.model, fitting.data.intake.data);
        log_likelihood = likelihood_of(fitting, fitted);
        return fitted;
      });

  std::vector<double> history;
  std::vector<double> objectives;
  for (const Iterate& iterate : outcome.chosen().history) {
    history.push_back(iterate.log_likelihood);
    objectives.push_back(iterate.objective);
  }
  nb::dict result;
  result["model"] = to_python(outcome.model.save());
  result["data"] = to_python(data);
  result["log_likelihood"] = log_likelihood;
  result["free_parameters"] = outcome.model.free_parameters();
  result["history"] = history;
  result["objectives"] = objectives;
  const std::string restarts = to_bytes(outcome.restarts);
  result["restarts"] = nb::make_tuple(nb::bytes(restarts.data(), restarts.size()), outcome.best);
  result["memory"] = to_python(outcome.memory);
  if (outcome.draws) result["draws"] = describe(std::move(*outcome.draws), outcome.model, cells);
  result["iterations"] = outcome.iterations();
  result["stop_reason"] = outcome.chosen().stop_reason;
  return result;
}

nb::tuple run_config(const nb::object& config, const Names& overrides,
                     const std::filesystem::path& out, bool replace, std::size_t threads,
                     const nb::list& bridges) {
  RunOptions options{.folder = out, .replace = replace};
  Setting given;
  if (nb::isinstance<nb::dict>(config)) {
    given = to_setting(config);
    for (const std::string& assignment : overrides) apply_override(given, assignment);
  } else {
    const auto path = nb::cast<std::filesystem::path>(config);
    given = load_config(path, overrides);
    options.name = path.stem();
  }
  const Finished finished =
      interruptibly(environment_of(threads, bridges), [&](const Environment& environment) {
        return Job(given, overrides, environment).run(options);
      });
  return nb::make_tuple(
      finished.folder, finished.summary, finished.is_sweep,
      to_python(given["plugins"].is_null() ? Setting() : absolute_paths(given["plugins"])));
}

}  // namespace

void bind_training(nb::module_& module) {
  module.def("fit", fit_model);
  module.def("fit_classes", fit_classifier);
  module.def("intervals", intervals);
  module.def("run", run_config);
}

}  // namespace baum::python
