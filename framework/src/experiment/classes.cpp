#include "baum/experiment/classes.hpp"

#include "baum/base/log.hpp"
#include "experiment/assembly.hpp"

namespace baum {
namespace {

namespace fs = std::filesystem;

std::string label_of(const Dataset& data, std::size_t sequence) {
  Symbol found = missing_symbol;
  if (data.labels().empty()) return "";
  const Column& labels = data.labels()[0];
  for (const Symbol label : labels.symbols.unpacked(data[sequence].first, data[sequence].length)) {
    if (label != missing_symbol && found != missing_symbol && label != found) {
      throw InputError(
          data.position(sequence),
          cat("sequence ", quote(data.name(sequence)), " has the labels ",
              quote((*labels.spec.symbols)[found]), " and ", quote((*labels.spec.symbols)[label]),
              ", and can be of one class only; check data.sequence"));
    }
    found = std::max(found, label);
  }
  return found == missing_symbol ? "" : (*labels.spec.symbols)[found];
}

std::string class_of(const Dataset& data, std::size_t sequence, const std::string& source) {
  if (source == "label") return label_of(data, sequence);
  const std::string& name = data.source(sequence).name;
  const Position& position = data.source(sequence).position;
  if (source == "name" && !name.empty()) return name.substr(0, name.find('_'));
  if (!position.origin || !position.origin->is_file) return "";
  const fs::path file = fs::absolute(position.origin->name).lexically_normal();
  const std::string own = source == "folder" ? file.parent_path().filename() : file.filename();
  return compose(own.substr(0, own.find_first_of(source == "folder" ? "" : "_."))).value_or(own);
}

Setting first_class_of(Setting config) {
  const Setting& classes = config["classes"];
  if (classes.is_null())
    config.refuse(
        "this is one model, and a classifier has one for each class; train it with data.classes");
  if (!classes.is_list() || classes.items().empty())
    classes.refuse("classes must be a list of `name`, `prior` and `model`");
  config.set("class", Setting(classes.items()[0]["name"]));
  return config;
}

bool read_alike(const Model& one, const Model& other) {
  const auto are_alike = [](const ColumnSpec& a, const ColumnSpec& b) {
    return a.name == b.name && a.kind == b.kind && a.lag == b.lag && a.least == b.least &&
           a.most == b.most &&
           (a.symbols && b.symbols ? a.symbols->names() == b.symbols->names()
                                   : a.symbols == b.symbols);
  };
  return std::ranges::equal(one.emission().columns({}), other.emission().columns({}), are_alike) &&
         std::ranges::equal(one.transition().covariates(), other.transition().covariates(),
                            are_alike);
}

}  // namespace

Names classes_of(const Dataset& data, const std::string& source) {
  Names classes;
  for (std::size_t sequence = 0; sequence < data.size(); ++sequence)
    classes.push_back(class_of(data, sequence, source));
  return classes;
}

Names distinct_classes(const Dataset& data, const Names& classes, const std::string& source) {
  if (const auto none = std::ranges::find(classes, ""); none != classes.end()) {
    const auto sequence = static_cast<std::size_t>(none - classes.begin());
    throw InputError(
        data.position(sequence),
        cat("sequence ", quote(data.name(sequence)), " has no ", source, " to take its class from",
            source == "label" ? "; name their column with data.labels" : ""));
  }
  Names names = Vocabulary(classes).sorted().names();
  if (names.size() > 1) return names;
  throw InputError(data.position(0).at(0),
                   cat("by its ", source, ", every sequence is of the class ", quote(names[0]),
                       "; see data.classes"));
}

ClassFit fit_classes(const Fitting& fitting, const Dataset& data, const Checkpoints& checkpoints) {
  const Names classes = classes_of(data, fitting.classes);
  const Vocabulary names(distinct_classes(data, classes, fitting.classes));
  std::vector<std::vector<std::size_t>> members(names.size());
  for (std::size_t sequence = 0; sequence < data.size(); ++sequence)
    members[names.find(classes[sequence])].push_back(sequence);

  const Executor& executor = *fitting.setup.executor;
  std::vector<std::unique_ptr<Outcome>> outcomes(names.size());
  std::vector<Names> notices(names.size());
  Progress progress("training the classes", static_cast<double>(names.size()));
  for_each_in_step(executor, names.size(), [&](std::size_t index) {
    const HeldNotices held;
    const auto work = [&](const Training& training) {
      outcomes[index] =
          std::make_unique<Outcome>(fit(*fitting.trainer, fitting.setup.model, training));
    };
    try {
      fitting.with_training(share_out({data.subset(members[index])}, executor),
                            checkpoints.part(cat("class-", index)), work);
    } catch (const InputError& error) {
      throw InputError(cat(error.what(), "\n  in the class ", quote(names[index])));
    }
    notices[index] = held.messages();
    progress.advance(1);
  });

  ClassFit result{{names.names()}};
  for (std::size_t index = 0; index < names.size(); ++index) {
    for (const std::string& notice : notices[index])
      log_notice(cat("in the class ", quote(names[index]), ", ", notice));
    result.classifier.priors.push_back(static_cast<double>(members[index].size()) /
                                       static_cast<double>(data.size()));
    result.classifier.models.push_back(outcomes[index]->model);
    result.outcomes.push_back(std::move(*outcomes[index]));
  }
  return result;
}

Setting with_classes(Setting model_file, const Classifier& classifier) {
  Setting classes = Setting::list();
  for (std::size_t index = 0; index < classifier.models.size(); ++index) {
    Setting own = Setting::map();
    own.set("name", Setting::text(classifier.names[index]));
    own.set("prior", Setting::number(classifier.priors[index]));
    own.set("model", classifier.models[index].save());
    classes.push_back(std::move(own));
  }
  for (const char* const key : {"model", "free_parameters"}) model_file.erase(key);
  model_file.set("classes", std::move(classes));
  return model_file;
}

SavedClassifier::SavedClassifier(const Setting& config, const Environment& environment)
    : first_(first_class_of(config), environment) {
  static const Schema schema = {{"name", Type::text},
                                {"prior", Type::number, "", Setting::number(1), 0, 1e300},
                                {"model", Type::block}};
  Setting names = Setting::list();
  for (const Setting& block : config["classes"].items()) {
    const Options own(schema, Setting(block).confined(), "a class");
    if (own["name"].is_null()) block.refuse("a class needs a name");
    names.push_back(own["name"]);
    classifier_.priors.push_back(own["prior"].as_number());
    const Model& model = classifier_.models.emplace_back(
        make_model(first_.registry(), model_options(own), given_states(own)));
    model.require_complete(block.position());
    if (!read_alike(model, first_.setup().model))
      block.refuse("every class must read the same columns and symbols as the first");
  }
  classifier_.names = names.as_names();
  const double total = sum(classifier_.priors);
  if (total == 0) config["classes"].refuse("every prior is 0");
  for (double& prior : classifier_.priors) prior /= std::abs(total - 1) > 1e-12 ? total : 1;
}

Verdicts SavedClassifier::classify(const Dataset& data) const {
  return baum::classify(classifier_, *first_.setup().inference, data, *first_.setup().executor);
}

void write_classes(const Classifier& classifier, const Dataset& data, const Verdicts& verdicts,
                   TableWriter& out) {
  Names header = {"sequence", "class", "log_likelihood"};
  for (const std::string& name : classifier.names) header.push_back(cat("p(", name, ')'));
  out.header(header);
  const Names names = TableWriter::escape(classifier.names);
  for (std::size_t sequence = 0; sequence < data.size(); ++sequence) {
    const Symbol best = verdicts.classes[sequence];
    out.cell(TableWriter::escape(data.name(sequence)))
        .cell(best == missing_symbol ? "" : names[best]);
    out.cell(verdicts.log_likelihoods[sequence]).cells(verdicts.posteriors.row(sequence)).end_row();
  }
  if (const auto count = std::ranges::count(verdicts.classes, missing_symbol); count > 0) {
    log_notice(cat("no class can produce ", count_of(count, "sequence"),
                   "; a `pseudocount` on the emission lets a model allow what it has not seen"));
  }
}

}  // namespace baum
