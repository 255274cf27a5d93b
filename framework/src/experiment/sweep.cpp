#include "experiment/sweep.hpp"

#include "baum/experiment/config.hpp"
#include "baum/experiment/yaml.hpp"
#include "experiment/run_folder.hpp"
#include "experiment/single_run.hpp"
#include "experiment/staged_files.hpp"
#include "report/pages.hpp"

namespace baum {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t hash_digits = 12;
constexpr std::size_t longest_slug = 80;
constexpr std::size_t most_rows_shown = 20;
constexpr std::size_t most_notices_shown = 20;

struct Failure {
  void keep(Snapshot& snapshot) { snapshot.keep(run, message, is_input); }

  std::size_t run = 0;
  std::string message;
  bool is_input = false;
};

/// What decides how runs can be compared.
struct Traits {
  bool validates = false;
  bool tests = false;
  bool has_labels = false;
  bool finds_words = false;
  std::size_t unscored = 0;  ///< The steps at the start of a sequence that serve only as lags.
};

Traits traits_of(const Experiment& experiment) {
  const Dataset& data = experiment.fitting.data.own;
  const Setting& warm_up = experiment.config["data"]["warm_up"];
  Traits traits{!experiment.validation.is_null(), experiment.test.has_value(),
                !data.labels().empty() ||
                    (experiment.test && !experiment.test->own.labels().empty()) ||
                    experiment.fitting.has_classes(),
                experiment.fitting.setup.text_decoder() != nullptr,
                warm_up.is_null() ? 0 : positive_count("warm_up", warm_up)};
  for (const Column& column : data.observations())
    traits.unscored = std::max(traits.unscored, column.spec.lag);
  return traits;
}

std::string choose_criterion(const Setting& rank_by, std::span<const Traits> runs) {
  const bool validate = std::ranges::all_of(runs, &Traits::validates);
  const bool test = std::ranges::all_of(runs, &Traits::tests);
  if (rank_by.is_null())
    return validate ? "validation.log_likelihood" : test ? "test.log_likelihood" : "train.bic";
  for (const auto& [word, is_there, needed] :
       {std::tuple("validation.", validate, "a `validation` block"),
        {"test.", test, "data.test"},
        {".accuracy", std::ranges::any_of(runs, &Traits::has_labels), "labels"},
        {"_f1", std::ranges::any_of(runs, &Traits::finds_words), "a decoder that finds words"}}) {
    if (!is_there && rank_by.as_text().contains(word))
      rank_by.refuse(cat("to be ranked by ", rank_by.as_text(), ", the runs need ", needed));
  }
  return rank_by.as_text();
}

/// A run's description as part of a file's name that needs no quoting.
std::string slug_of(const std::string& description) {
  std::string slug;
  for (const char letter : description) {
    const bool is_plain =
        is_ascii({&letter, 1}) && (std::isalnum(letter) != 0 || letter == '.' || letter == '_');
    if (is_plain || (!slug.empty() && slug.back() != '-')) slug += is_plain ? letter : '-';
  }
  slug.resize(std::min(slug.size(), longest_slug));
  return slug.ends_with('-') ? slug : slug + '-';
}

/// With each dotted heading on two lines, so that more fits on a terminal.
Table narrowed(Table table) {
  Names first_line;
  for (std::string& heading : table[0]) {
    const std::size_t end = heading.rfind('.') + 1;
    first_line.push_back(heading.substr(0, end));
    heading.erase(0, end);
  }
  table.insert(table.begin(), first_line);
  return table;
}

/// One process runs each run alone, on its own threads.
Environment for_runs(Environment environment) {
  if (environment.executor->processes() > 1) {
    environment.threads = std::exchange(environment.executor, nullptr)->threads();
    environment.executor = executor_for(*Registry::standard(), {}, environment);
  }
  environment.shelf = std::make_shared<Shelf>();
  return environment;
}

class Sweep {
 public:
  Sweep(const Setting& config, const Names& overrides, const Environment& environment,
        RunOptions options)
      : plan_(config, overrides),
        everyone_(*environment.executor),
        environment_(for_runs(environment)),
        options_(std::move(options)),
        identities_(plan_.runs()),
        records_(plan_.runs()) {
    check_runs(config["rank_by"]);
    // Its own lists are left out, so that a longer sweep finds the runs of a shorter one.
    if (options_.folder.empty())
      options_.folder =
          cat("runs/", options_.name, '-', hash_of(write_yaml(plan_.base())).substr(0, 8));
  }

  Finished run() {
    const Stopwatch stopwatch;
    std::optional<RunFolder> folder;
    std::vector<std::size_t> pending;
    if (everyone_.process() == 0) {
      write_config(folder.emplace(options_.folder, "sweep", "of runs", false));
      pending = find_folders();
    }
    share_plan(pending);
    const std::vector<Failure> failures = work_through(pending);
    Finished finished{options_.folder, "", true, failures.size(),
                      std::ranges::all_of(failures, &Failure::is_input)};
    if (!folder) return finished;

    for (const Failure& failure : failures) records_[failure.run].error = failure.message;
    environment_.executor->for_each(records_.size(), [&](std::size_t run) {
      if (records_[run].error.empty()) records_[run].metrics = read_metrics(path_of(run));
    });
    std::string account =
        cat(count_of(plan_.runs(), "run"), " in ", decimals(stopwatch.seconds(), 2), " s");
    if (pending.size() < plan_.runs())
      account += cat("; ", plan_.runs() - pending.size(), " finished earlier");
    if (!failures.empty()) account += cat("; ", failures.size(), " failed");
    finished.summary = conclude(account);
    return finished;
  }

 private:
  fs::path path_of(std::size_t run) const { return options_.folder / records_[run].folder; }

  /// Assembles each run and reads its data, which shows any mistake before the work starts.
  std::vector<Traits> assemble_runs() {
    std::vector<Traits> all(plan_.runs());
    Progress progress("checking the sweep", static_cast<double>(plan_.runs()));
    environment_.executor->for_each(plan_.runs(), [&](std::size_t run) {
      const HeldNotices unheard;  // the run will give them
      try {
        const Experiment experiment(plan_.config(run), environment_);
        identities_[run] =
            Fingerprint(experiment, *environment_.shelf).identity.substr(0, hash_digits);
        all[run] = traits_of(experiment);
      } catch (const InputError& error) {
        throw InputError(
            cat(error.what(), "\n  in the sweep's run ", printable(plan_.describe(run))));
      }
      progress.advance(1);
    });
    return all;
  }

  void check_runs(const Setting& rank_by) {
    const std::vector<Traits> runs = assemble_runs();
    // Otherwise a longer lag would win or lose by scoring fewer steps, as the data's units have it.
    if (const auto [least, most] = std::ranges::minmax(runs, {}, &Traits::unscored);
        least.unscored < most.unscored) {
      log_notice(cat("so that all runs score the same steps, data.warm_up is ", most.unscored));
      plan_.set("data.warm_up", Setting::integer(static_cast<std::int64_t>(most.unscored)));
      assemble_runs();
    }
    std::unordered_map<std::string, std::size_t> firsts;
    for (std::size_t run = 0; run < plan_.runs(); ++run) {
      if (const auto [first, is_new] = firsts.emplace(identities_[run], run); !is_new) {
        throw InputError(
            cat("two runs of the sweep are the same: ", printable(plan_.describe(first->second)),
                ", and ", printable(plan_.describe(run))));
      }
    }
    criterion_ = choose_criterion(rank_by, runs);
  }

  void write_config(const RunFolder& folder) const {
    std::vector<FileContents> config = encode_model(plan_.whole(), "config.yaml");
    config.back().bytes.insert(0, folder.stamp() + '\n');
    StagedFiles files(folder.path());
    for (auto file = config.rbegin(); file != config.rend(); ++file)
      files.stage(file->name, file->bytes);
    files.commit();
  }

  /// A folder is known by the hash that ends its name. Returns the runs that are still to do.
  std::vector<std::size_t> find_folders() {
    std::unordered_map<std::string, std::string> found;
    for (const fs::directory_entry& entry : fs::directory_iterator(options_.folder)) {
      const std::string name = entry.path().filename();
      if (name.size() > hash_digits && entry.is_directory())
        found[name.substr(name.size() - hash_digits)] = name;
    }
    std::vector<std::size_t> pending;
    for (std::size_t run = 0; run < plan_.runs(); ++run) {
      const auto earlier = found.extract(identities_[run]);
      records_[run].folder =
          earlier ? earlier.mapped() : slug_of(plan_.describe(run)) + identities_[run];
      if (!earlier || options_.replace || !is_finished_run(path_of(run))) pending.push_back(run);
    }
    if (!found.empty()) {
      log_notice(cat("keeping ", count_of(found.size(), "folder"),
                     " that this sweep no longer lists, such as ",
                     printable(found.begin()->second)));
    }
    return pending;
  }

  void share_plan(std::vector<std::size_t>& pending) {
    if (everyone_.processes() == 1) return;
    const auto keep = [&](Snapshot snapshot) {
      snapshot.keep(pending);
      for (const std::size_t run : pending) snapshot.keep(records_[run].folder);
      return snapshot.bytes();
    };
    keep(Snapshot(everyone_.exchange(everyone_.process() == 0 ? keep({}) : "")[0]));
  }

  // Each thread of each process takes the next run when it is free. Once none are left, its
  // threads help with the loops inside the runs that remain.
  std::vector<Failure> work_through(const std::vector<std::size_t>& pending) {
    const std::function<std::size_t()> next_ticket = everyone_.tickets();
    Progress progress(
        "sweep", static_cast<double>(pending.size()) / static_cast<double>(everyone_.processes()));
    environment_.executor->for_each(environment_.executor->threads(), [&](std::size_t /*worker*/) {
      for (std::size_t ticket = next_ticket(); ticket < pending.size(); ticket = next_ticket()) {
        give_notices(pending[ticket], attempt(pending[ticket]));
        progress.advance(1);
      }
    });
    if (notices_.size() > most_notices_shown)
      log_notice("there were more notices; each run's report has its own");
    std::vector<Failure> all;
    for (const std::string& bytes : everyone_.exchange(to_bytes(failures_)))
      std::ranges::move(from_bytes<std::vector<Failure>>(bytes), std::back_inserter(all));
    return all;
  }

  /// Returns its notices.
  Names attempt(std::size_t run) {
    const HeldNotices notices;
    try {
      RunOptions own = options_;
      own.folder = path_of(run);
      own.name = plan_.describe(run);
      Experiment experiment(plan_.config(run), environment_);
      run_once(experiment, Fingerprint(experiment, *environment_.shelf), own, notices);
    } catch (const std::bad_alloc&) {
      fail({run, "out of memory"});
    } catch (const std::exception& error) {
      if (environment_.poll) environment_.poll();  // being stopped is no failure of this run
      fail({run, error.what(), dynamic_cast<const InputError*>(&error) != nullptr});
    }
    return notices.messages();
  }

  void fail(Failure failure) {
    log_error(
        cat("the run ", printable(plan_.describe(failure.run)), " failed: ", failure.message));
    const std::scoped_lock lock(mutex_);
    failures_.push_back(std::move(failure));
  }

  /// Each once, however many runs give it.
  void give_notices(std::size_t run, const Names& messages) {
    for (const std::string& message : messages) {
      std::unique_lock lock(mutex_);
      if (!notices_.insert(message).second || notices_.size() > most_notices_shown) continue;
      lock.unlock();
      log_notice(cat(printable(plan_.describe(run)), ": ", message));
    }
  }

  /// Writes the tables and the report, and returns the summary.
  std::string conclude(const std::string& account) const {
    const Ranking ranking(plan_, records_, criterion_);
    const fs::path& folder = options_.folder;
    StagedFiles files(folder);
    files.stage_table("summary.tsv", std::bind_front(write_rows, ranking.summary()));
    files.stage_table("ranking.tsv", std::bind_front(write_rows, ranking.in_full()));
    files.stage("report.html", sweep_page(options_.name, account, ranking, folder));
    files.commit();

    std::string text = align_columns(narrowed(ranking.in_brief(most_rows_shown)));
    if (plan_.variants() > most_rows_shown)
      text += cat("and ", plan_.variants() - most_rows_shown, " more in ranking.tsv\n");
    for (const std::string& caveat : ranking.caveats()) text += caveat + '\n';
    text += '\n' + summary_line("sweep", account);
    const fs::path link = folder / best_run_link;
    if (fs::is_symlink(link)) fs::remove(link);
    if (const RunRecord* const best = ranking.best()) {
      std::error_code error;  // some file systems have no links
      fs::create_directory_symlink(best->folder, link, error);
      text += summary_line("best", cat(printable(plan_.describe(best - records_.data())), ", in ",
                                       printable((error ? folder / best->folder : link).string())));
    } else {
      log_notice(cat("no variant has a finite ", criterion_, ", so none is best"));
    }
    return text + summary_line("files", printable((folder / "").string()));
  }

  SweepPlan plan_;
  const Executor& everyone_;
  Environment environment_;  ///< For each run.
  RunOptions options_;
  std::string criterion_;
  Names identities_;
  std::vector<RunRecord> records_;
  std::mutex mutex_;
  std::vector<Failure> failures_;  ///< In this process.
  std::set<std::string> notices_;
};

}  // namespace

Finished run_sweep(const Setting& config, const Names& overrides, const Environment& environment,
                   const RunOptions& options) {
  return Sweep(config, overrides, environment, options).run();
}

}  // namespace baum
