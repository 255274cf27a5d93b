#include <boost/program_options/value_semantic.hpp>

#include "baum/base/log.hpp"
#include "baum/conformance/check.hpp"
#include "baum/experiment/classes.hpp"
#include "baum/experiment/config.hpp"
#include "baum/experiment/run.hpp"
#include "baum/experiment/words.hpp"
#include "command.hpp"

namespace baum::cli {
namespace {

using Add = po::options_description_easy_init;

auto* text_value(const char* name) { return po::value<std::string>()->value_name(name); }

void label_flag(Add& add) { add("use-labels", "hold the steps that DATA labels to those states"); }

bool uses_labels(const Invocation& call) { return call.flags.count("use-labels") > 0; }

Dataset data_of(const Invocation& call, const SavedModel& saved) {
  return saved.read(std::filesystem::path(call.arguments[1]), uses_labels(call));
}

void run_experiment(const Invocation& call) {
  const std::filesystem::path file = call.arguments[0];
  RunOptions options{.name = file.stem(), .replace = call.flags.count("replace") > 0};
  if (call.flags.count("out") > 0) options.folder = call.flags["out"].as<std::string>();
  const auto& seconds = call.flags["checkpoint"].as<std::string>();
  options.checkpoint_seconds = parse_number(seconds).value_or(-1);
  if (options.checkpoint_seconds < 0)
    throw InputError(cat("--checkpoint must be a number of seconds, not ", quote(seconds)));

  const Job job(load_config(file, call.overrides), call.overrides, {call.threads});
  try {
    const Finished finished = job.run(options);
    if (job.is_first()) print(finished.summary);
    if (finished.failed_runs == 0) return;
    const std::string message =
        cat(count_of(finished.failed_runs, "run"), " failed; see summary.tsv");
    if (finished.is_input_at_fault) throw InputError(message);
    throw std::runtime_error(message);
  } catch (const std::exception&) {
    if (!job.is_first()) set_verbosity(Verbosity::silent);  // the first has the same message
    throw;
  }
}

/// Opens MODEL and prints the table that `write(saved, out)` makes.
template <typename Write>
void print_table(const Invocation& call, const Write& write) {
  const SavedModel saved(load_config(call.arguments[0], call.overrides), {call.threads});
  TableWriter out(print);
  write(saved, out);
  out.flush();
}

/// The same for `write(setup, data, extra..., out)`, on DATA.
template <typename Write, typename... Extra>
void print_for_data(const Invocation& call, const Write& write, Extra... extra) {
  print_table(call, [&](const SavedModel& saved, TableWriter& out) {
    write(saved.setup(), data_of(call, saved), extra..., out);
  });
}

/// Which of `names` the flag --format is.
std::ptrdiff_t format_of(const Invocation& call, const Names& names) {
  const auto& name = call.flags["format"].as<std::string>();
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw InputError(cat("unknown --format ", quote(name), suggest(name, names)));
  return found - names.begin();
}

void decode(const Invocation& call) {
  print_table(call, [&](const SavedModel& saved, TableWriter& out) {
    write_decoded_file(saved, call.arguments[1], call.flags["format"].as<std::string>(),
                       uses_labels(call), out);
  });
}

void classify(const Invocation& call) {
  const SavedClassifier saved(load_config(call.arguments[0], call.overrides), {call.threads});
  const Dataset data = data_of(call, saved.reading());
  TableWriter out(print);
  write_classes(saved.classifier(), data, saved.classify(data), out);
  out.flush();
}

void filter(const Invocation& call) {
  print_table(call, [&](const SavedModel& saved, TableWriter& out) {
    if (call.arguments[1] == "-" && saved.can_listen())
      return write_filtered_stream(saved, uses_labels(call), out);
    write_marginals(saved.setup(), data_of(call, saved), Marginals::filtered, out);
  });
}

void check(const Invocation& call) {
  for (const std::string& assignment : call.overrides) {
    if (!assignment.starts_with("plugins="))
      throw InputError(
          "check tries each component's own example, and takes no override but plugins=[...]");
  }
  const std::size_t broken =
      conformance::check_library(call.arguments[0], overrides_only(call), print);
  if (broken > 0) throw std::runtime_error(cat(count_of(broken, "law"), " broke"));
}

/// Null without the flag.
std::unique_ptr<const Dataset> covariates_of(const Invocation& call, const SavedModel& saved) {
  if (call.flags.count("covariates") == 0) return nullptr;
  return std::make_unique<const Dataset>(
      saved.read_covariates(std::filesystem::path(call.flags["covariates"].as<std::string>())));
}

void forecast(const Invocation& call) {
  print_table(call, [&](const SavedModel& saved, TableWriter& out) {
    const std::size_t steps = call.count("steps");
    write_forecast(saved.setup(), data_of(call, saved), steps, covariates_of(call, saved).get(),
                   out);
  });
}

void sample(const Invocation& call) {
  print_table(call, [&](const SavedModel& saved, TableWriter& out) {
    write_samples(saved, call.count("sequences"), call.count("length"),
                  covariates_of(call, saved).get(), out);
  });
}

void chain(const Invocation& call) {
  const bool is_drawing = format_of(call, {"table", "dot"}) == 1;
  print_table(call, [&](const SavedModel& saved, TableWriter& out) {
    const States& states = saved.setup().model.states();
    const LongRun run = saved.long_run(covariates_of(call, saved).get());
    is_drawing ? print(to_graphviz(states, run)) : write_long_run(states, run, out);
  });
}

}  // namespace

Setting overrides_only(const Invocation& invocation) {
  Setting config = Setting::map();
  for (const std::string& assignment : invocation.overrides) apply_override(config, assignment);
  return Options(config_schema(), config, "the config").values();
}

const std::vector<Command>& commands() {
  static const std::vector<Command> all = {
      {"run",
       {"CONFIG"},
       "train, evaluate, decode and report; or a sweep of runs",
       "Prints a summary, and writes the model, the metrics, the segments and report.html to a\n"
       "folder. Run again, it skips what is finished and goes on with what was interrupted.",
       {"baum run configs/lambda-phage.yaml",
        "baum run configs/nile.yaml model.states=3 --out nile-3",
        "baum run configs/coins.yaml trainer=online_em trainer.batch_size=4",
        "baum run configs/nile.yaml 'sweep.model.states=[1,2,3]' validation.folds=5"},
       [](Add& add) {
         add("out", text_value("DIR"), "the run's folder (default: runs/<config>-<hash>)");
         add("replace", "do finished work again, and overwrite another run in that folder");
         add("checkpoint",
             text_value("SECONDS")->default_value(exact(RunOptions().checkpoint_seconds)),
             "the work between two checkpoints");
       },
       run_experiment},
      {"score",
       {"MODEL", "DATA"},
       "the log-likelihood of each sequence",
       "Columns: sequence, steps, log_likelihood (-inf for an impossible sequence).",
       {"baum score configs/weather.yaml configs/data/weather.txt",
        "echo sleep eat | baum score configs/weather.yaml -"},
       label_flag,
       [](const Invocation& call) { print_for_data(call, write_scores); }},
      {"decode",
       {"MODEL", "DATA"},
       "the hidden states",
       "Formats:\n"
       "  steps     sequence, step, state\n"
       "  paths     sequence, rank, log_probability, states\n"
       "  segments  sequence, start, end, state (the end is not included)\n"
       "  bed       the same segments as a BED file\n"
       "  conllu    CoNLL-U; from CoNLL-U, with all but the states kept\n"
       "With decoder=lattice, DATA is raw text, and the tables have a column for the words.\n"
       "With decoder=fixed_lag, standard input is answered as it arrives.",
       {"echo game game sleep | baum decode configs/weather.yaml - --format paths",
        "baum decode configs/weather.yaml configs/data/weather.txt decoder=posterior",
        "baum decode configs/weather.yaml configs/data/weather.txt decoder=n_best --format paths"},
       [](Add& add) {
         add("format", text_value("F")->default_value("steps"), "one of the formats above");
         label_flag(add);
       },
       decode},
      {"filter",
       {"MODEL", "DATA"},
       "P(state at t | observations up to t)",
       "Columns: sequence, step, then one for each state.\n"
       "On standard input, each observation is answered as it arrives.",
       {"echo game game sleep | baum filter configs/weather.yaml -"},
       label_flag,
       filter},
      {"smooth",
       {"MODEL", "DATA"},
       "P(state at t | the whole sequence)",
       "Columns: sequence, step, then one for each state.",
       {"echo game game sleep | baum smooth configs/weather.yaml -"},
       label_flag,
       [](const Invocation& call) { print_for_data(call, write_marginals, Marginals::smoothed); }},
      {"forecast",
       {"MODEL", "DATA"},
       "states and observations past the end",
       "Columns: sequence, horizon, one for each state, then p(SYMBOL) for each symbol,\n"
       "or mean(COLUMN) and sd(COLUMN).",
       {"echo game game sleep | baum forecast configs/weather.yaml - --steps 3"},
       [](Add& add) {
         add("steps", text_value("H")->required(), "how many steps ahead");
         add("covariates", text_value("FILE"),
             "the model's covariates, with a row for each of those steps");
         label_flag(add);
       },
       forecast},
      {"sample",
       {"MODEL"},
       "simulated states and observations",
       "Columns: sequence, step, state, then the observation. Saved as .tsv, it reads as data.",
       {"baum sample configs/weather.yaml --length 7",
        "baum sample configs/models/casino.yaml --length 100 --sequences 5 seed=2"},
       [](Add& add) {
         add("length", text_value("T")->required(),
             "steps per sequence; a cap if the model can end");
         add("sequences", text_value("S")->default_value("1"), "how many sequences");
         add("covariates", text_value("FILE"), "the model's covariates, with a row for each step");
       },
       sample},
      {"classify",
       {"MODEL", "DATA"},
       "the likeliest class of each sequence",
       "MODEL has one model for each class, as a run with data.classes saves it.\n"
       "Columns: sequence, class, log_likelihood, then p(CLASS) for each class.",
       {"echo 1 6 6 6 2 6 | baum classify configs/models/dice.yaml -"},
       [](Add& /*add*/) {},
       classify},
      {"chain",
       {"MODEL"},
       "the stationary distribution and stays, or a drawing",
       "Formats:\n"
       "  table  state, stationary (its long-run share of the steps), expected_stay\n"
       "  dot    the states and moves, for Graphviz",
       {"baum chain configs/weather.yaml", "baum chain configs/weather.yaml --format dot"},
       [](Add& add) {
         add("format", text_value("F")->default_value("table"), "one of the formats above");
         add("covariates", text_value("FILE"), "the model's covariates; the first row is used");
       },
       chain},
      {"check",
       {"LIBRARY"},
       "hold a plugin library to its interfaces' laws",
       "Tries each component on its own example, in a child process, and says which law broke.\n"
       "The exit status is 1 if any did.",
       {"baum check \"$(baum plugins emission | grep -o '/.*poisson.so')\""},
       [](Add& /*add*/) {},
       check},
      {"plugins",
       {"[KIND]", "[NAME]"},
       "the components, and their parameters",
       "Lists what can be named in a config and where it comes from, or describes one component.",
       {"baum plugins", "baum plugins trainer", "baum plugins emission gaussian"},
       [](Add& add) {
         add("reference", "print every key and component as a Markdown page");
         add("schema", "print a JSON Schema of configs, for editors");
         add("manifest", text_value("LIBRARY"),
             "write a library's manifest beside it; builds do this");
       },
       describe_plugins},
  };
  return all;
}

}  // namespace baum::cli
