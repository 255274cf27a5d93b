// What a complete model can do. Each method reads its data, then works without the GIL.

#include "baum/algorithm/forecast.hpp"
#include "baum/algorithm/known_paths.hpp"
#include "baum/algorithm/residuals.hpp"
#include "baum/algorithm/simulation.hpp"
#include "baum/experiment/classes.hpp"
#include "baum/experiment/config.hpp"
#include "baum/experiment/evaluation.hpp"
#include "baum/experiment/model_file.hpp"
#include "baum/experiment/report.hpp"
#include "baum/experiment/words.hpp"
#include "bindings.hpp"

namespace baum::python {
namespace {

/// `work(inference, problem)` on `source`: a path, or a function that fills a Collector. Either in
/// a tuple is read with its labels.
template <typename Work>
auto solve(const SavedModel& saved, const nb::object& given, const Work& work) {
  const bool with_labels = PyTuple_Check(given.ptr()) != 0;
  const nb::object source = with_labels ? nb::object(given[0]) : given;
  const bool is_feed = PyCallable_Check(source.ptr()) != 0;
  const Feed feed = is_feed ? to_feed(source) : Feed();
  const auto path = is_feed ? std::filesystem::path() : nb::cast<std::filesystem::path>(source);
  return without_gil([&] {
    const Dataset data = is_feed ? saved.read(feed, with_labels) : saved.read(path, with_labels);
    return work(*saved.setup().inference, saved.setup().problem(data));
  });
}

nb::object score(const SavedModel& saved, const nb::object& source) {
  return to_numpy(solve(saved, source, [](const Inference& inference, const Problem& problem) {
    return inference.score(problem);
  }));
}

double total_score(const SavedModel& saved, const nb::object& source) {
  return solve(saved, source, [](const Inference& inference, const Problem& problem) {
    return sum(inference.score(problem));
  });
}

std::vector<double> criteria(const SavedModel& saved, const nb::object& source) {
  return solve(saved, source, [&](const Inference& inference, const Problem& problem) {
    const Evaluation evaluation{problem.data.size(), problem.data.steps(),
                                sum(inference.score(problem))};
    return std::vector{evaluation.aic(saved.free_parameters()),
                       evaluation.bic(saved.free_parameters())};
  });
}

/// Puts the best paths end to end. In parallel, since first touching that much memory takes long.
void widen(const Problem& problem, const std::vector<Paths>& results, std::span<std::int64_t> out) {
  constexpr std::size_t share = 1 << 18;
  const std::vector<Sequence>& sequences = problem.data.sequences();
  problem.executor.for_each((out.size() + share - 1) / share, [&](std::size_t task) {
    const std::size_t end = std::min((task + 1) * share, out.size());
    auto own = std::ranges::upper_bound(sequences, task * share, {}, &Sequence::first) - 1;
    for (std::size_t row = task * share; row < end; ++own) {
      const std::size_t count = std::min(end, own->first + own->length) - row;
      results[own->id].front().states.visit(
          [&](auto path) { std::ranges::copy(path.subspan(row - own->first, count), &out[row]); });
      row += count;
    }
  });
}

nb::tuple decode(const SavedModel& saved, const nb::object& source, bool wants_probability) {
  double total = 0;
  Scratch<std::int64_t> memory;
  std::span<std::int64_t> states;
  solve(saved, source, [&](const Inference& inference, const Problem& problem) {
    const std::vector<Paths> results = baum::decode(*saved.setup().decoder, problem, inference);
    states = {memory.room_for(problem.data.steps()), problem.data.steps()};
    widen(problem, results, states);
    for (std::size_t sequence = 0; wants_probability && sequence < results.size(); ++sequence)
      total += log_probability_of(results[sequence].front(), problem, sequence);
  });
  return nb::make_tuple(total, to_numpy(std::move(memory), states.data(), {states.size()}));
}

/// For each text, a list of its words with their entries in `states`.
nb::list analyse(const SavedModel& saved, Names texts, const nb::list& states) {
  const Setup& setup = saved.setup();
  if (setup.text_decoder() == nullptr)
    throw InputError("finding words needs a decoder that can, such as lattice");
  const std::vector<Analysis> analyses = without_gil([&] {
    for (std::string& text : texts) text = compose(text).value_or(text);
    return setup.text_decoder()->analyse(setup.model, texts, *setup.executor);
  });
  require_analysed(analyses, [](std::size_t index) { return cat("text ", index); });
  nb::list results;
  for (const Analysis& analysis : analyses) {
    nb::list words;
    for (const auto& [word, state] : analysis.words)
      words.append(nb::make_tuple(nb::str(word.data(), word.size()), states[state]));
    results.append(words);
  }
  return results;
}

/// For each sequence, its paths' log probabilities, and their states end to end.
nb::list all_paths(const SavedModel& saved, const nb::object& source) {
  std::vector<std::pair<std::vector<double>, std::vector<std::int64_t>>> all;
  solve(saved, source, [&](const Inference& inference, const Problem& problem) {
    const std::vector<Paths> results = baum::decode(*saved.setup().decoder, problem, inference);
    require_memory_for_paths(problem, sizeof(std::int64_t) * results.front().size());
    all.resize(results.size());
    problem.executor.for_each(results.size(), [&](std::size_t sequence) {
      auto& [log_probabilities, states] = all[sequence];
      states.reserve(results[sequence].size() * problem.data[sequence].length);
      for (const Path& path : results[sequence]) {
        log_probabilities.push_back(log_probability_of(path, problem, sequence));
        path.states.visit(
            [&into = states](auto own) { into.insert(into.end(), own.begin(), own.end()); });
      }
    });
  });
  nb::list results;
  for (auto& own : all)
    results.append(nb::make_tuple(to_numpy(std::move(own.first)), to_numpy(std::move(own.second))));
  return results;
}

nb::object marginals(const SavedModel& saved, const nb::object& source, bool is_smoothed) {
  return to_numpy(solve(saved, source, [=](const Inference& inference, const Problem& problem) {
    return state_marginals(inference, problem,
                           is_smoothed ? Marginals::smoothed : Marginals::filtered);
  }));
}

nb::object residuals(const SavedModel& saved, const nb::object& source) {
  return to_numpy(solve(saved, source, [&](const Inference& inference, const Problem& problem) {
    return pseudo_residuals(inference, problem, saved.random());
  }));
}

nb::list forward_backward(const SavedModel& saved, const nb::object& source) {
  std::vector<std::pair<double, std::vector<Matrix>>> all;
  solve(saved, source, [&](const Inference& inference, const Problem& problem) {
    const std::vector<double> scores = inference.score(problem);
    for (std::size_t sequence = 0; sequence < scores.size(); ++sequence) {
      const Trellis trellis = inference.trellis(problem, sequence);
      const Dataset one = problem.data.subset({&sequence, 1});
      all.push_back({scores[sequence],
                     {trellis.forward, trellis.backward,
                      state_marginals(inference, saved.setup().problem(one), Marginals::smoothed),
                      pair_posteriors(problem, sequence, trellis)}});
    }
  });
  nb::list results;
  for (auto& [log_likelihood, tables] : all) {
    nb::list fields;
    for (Matrix& table : tables) fields.append(to_numpy(std::move(table)));
    fields.append(log_likelihood);
    results.append(fields);
  }
  return results;
}

/// Null if `source` is None.
std::unique_ptr<const Dataset> covariates_in(const SavedModel& saved, const nb::object& source) {
  if (source.is_none()) return nullptr;
  return std::make_unique<const Dataset>(
      PyCallable_Check(source.ptr()) != 0
          ? saved.read_covariates(to_feed(source))
          : saved.read_covariates(nb::cast<std::filesystem::path>(source)));
}

/// The fields of each Outlook, end to end.
nb::list foresee(const SavedModel& saved, const nb::object& source, std::int64_t steps,
                 const nb::object& covariates) {
  const std::size_t horizons = positive_count("steps", Setting::integer(steps));
  const auto future = covariates_in(saved, covariates);
  constexpr std::array fields = {&Outlook::states, &Outlook::symbols, &Outlook::means,
                                 &Outlook::deviations};
  std::array<std::vector<double>, fields.size()> tables;
  solve(saved, source, [&](const Inference& inference, const Problem& problem) {
    const auto keep = [&](const Outlook& outlook) {
      for (std::size_t index = 0; index < fields.size(); ++index) {
        const std::vector<double>& values = outlook.*fields[index];
        if (outlook.sequence == 0 && outlook.horizon == 1)
          require_memory(8.0 * static_cast<double>(horizons) *
                             static_cast<double>(problem.data.size() * values.size()),
                         "the forecast");
        tables[index].insert(tables[index].end(), values.begin(), values.end());
      }
    };
    forecast(inference, problem, horizons, keep, future.get());
  });
  nb::list arrays;
  for (std::vector<double>& table : tables) arrays.append(to_numpy(std::move(table)));
  return arrays;
}

nb::dict long_run(const SavedModel& saved, const nb::object& covariates) {
  const auto row = covariates_in(saved, covariates);
  const LongRun run = without_gil([&] { return saved.long_run(row.get()); });
  nb::dict result;
  result["shares"] = to_numpy(run.shares);
  result["stays"] = to_numpy(run.stays);
  return result;
}

std::string graphviz(const SavedModel& saved, const nb::object& covariates) {
  const auto row = covariates_in(saved, covariates);
  return without_gil(
      [&] { return to_graphviz(saved.setup().model.states(), saved.long_run(row.get())); });
}

nb::tuple simulate(const SavedModel& saved, std::int64_t length, std::int64_t sequences,
                   std::int64_t seed, std::uint64_t stream, const nb::object& covariates) {
  const auto future = covariates_in(saved, covariates);
  const std::size_t most_steps = positive_count("length", Setting::integer(length));
  const std::size_t count = positive_count("sequences", Setting::integer(sequences));
  const Model& model = saved.setup().model;
  if (!model.transition().can_end())
    require_memory(24.0 * static_cast<double>(length) * static_cast<double>(sequences),
                   "the sample");
  std::vector<double> observations;
  std::vector<std::int64_t> states;
  std::vector<std::int64_t> starts;
  without_gil([&] {
    Random random = seed < 0 ? saved.random() : Random(static_cast<std::uint64_t>(seed));
    if (stream > 0) random = random.child(stream);
    const std::vector<ColumnSpec> specs = model.emission().columns({});
    const auto keep = [&](const Sampled& piece) {
      for (std::size_t n = 0; n < piece.states.size(); ++n) {
        if (piece.steps[n] == 0) starts.push_back(std::ssize(states));
        states.push_back(piece.states[n]);
        for (std::size_t column = 0; column < specs.size(); ++column) {
          if (!specs[column].is_input) observations.push_back(piece.observations(column, n));
        }
      }
    };
    sample(model, count, most_steps, random, keep, future.get());
  });
  return nb::make_tuple(to_numpy(std::move(observations)), to_numpy(std::move(states)),
                        to_numpy(std::move(starts)));
}

/// `source` may be None. `restarts` and `best` are those of a fit.
std::string figures(const SavedModel& saved, const nb::object& source, const nb::bytes& restarts,
                    std::size_t best) {
  std::vector<Restart> all;
  if (restarts.size() > 0) Snapshot({restarts.c_str(), restarts.size()}).keep(all);
  if (source.is_none())
    return without_gil([&] { return model_figures(saved, nullptr, all, best); });
  return solve(saved, source, [&](const Inference& /*inference*/, const Problem& problem) {
    return model_figures(saved, &problem.data, all, best);
  });
}

/// For each column that the emission produces, its alphabet or None.
nb::list alphabets(const SavedModel& saved) {
  nb::list all;
  for (const ColumnSpec& spec : saved.setup().model.emission().columns({})) {
    if (!spec.is_input) all.append(spec.symbols ? nb::cast(spec.symbols->names()) : nb::none());
  }
  return all;
}

/// Each sequence's class, or -1, and the classes' probabilities.
nb::tuple classify(const SavedClassifier& saved, const nb::object& source) {
  Verdicts verdicts =
      solve(saved.reading(), source, [&](const Inference& /*inference*/, const Problem& problem) {
        return saved.classify(problem.data);
      });
  return nb::make_tuple(to_numpy(std::move(verdicts.classes)),
                        to_numpy(std::move(verdicts.posteriors)));
}

/// A model file's contents, checked, in the form that this release saves.
nb::object load(const std::filesystem::path& path, nb::handle plugins, const nb::list& bridges) {
  Setting config = load_config(path, {});
  if (!plugins.is_none()) {
    nb::dict own;
    own["plugins"] = plugins;
    config.set("plugins", to_setting(own)["plugins"]);
  }
  const Environment environment = environment_of(1, bridges);
  Setting whole = config["classes"].is_null() ? SavedModel(config, environment).model_file()
                                              : SavedClassifier(config, environment).model_file();
  whole.set("seed", config["seed"]);
  return to_python(whole);
}

}  // namespace

void bind_engine(nb::module_& module) {
  nb::class_<SavedModel>(module, "Engine")
      .def("__init__",
           [](SavedModel* self, nb::handle config, std::size_t threads, const nb::list& bridges) {
             new (self) SavedModel(to_setting(config), environment_of(threads, bridges));
           })
      .def("score", score)
      .def("total_score", total_score)
      .def("criteria", criteria)
      .def("decode", decode)
      .def("analyse", analyse)
      .def("all_paths", all_paths)
      .def("marginals", marginals)
      .def("residuals", residuals)
      .def("figures", figures, nb::arg().none(), nb::arg(), nb::arg())
      .def("forward_backward", forward_backward)
      .def("forecast", foresee, nb::arg(), nb::arg(), nb::arg().none())
      .def("sample", simulate, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("long_run", long_run, nb::arg().none())
      .def("graphviz", graphviz, nb::arg().none())
      .def("alphabets", alphabets)
      .def("states",
           [](const SavedModel& saved) {
             return saved.setup().model.states().vocabulary()->names();
           })
      .def("block", [](const SavedModel& saved) { return to_python(saved.setup().model.save()); })
      .def("save", [](const SavedModel& saved, const std::filesystem::path& path) {
        save_model(saved.model_file(), path);
      });
  nb::class_<SavedClassifier>(module, "Classes")
      .def("__init__",
           [](SavedClassifier* self, nb::handle config, std::size_t threads,
              const nb::list& bridges) {
             new (self) SavedClassifier(to_setting(config), environment_of(threads, bridges));
           })
      .def("classify", classify)
      .def("save", [](const SavedClassifier& saved, const std::filesystem::path& path) {
        save_model(saved.model_file(), path);
      });
  module.def("load", load, nb::arg(), nb::arg().none(), nb::arg());
}

}  // namespace baum::python
