#include "baum/model/model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "baum/base/log.hpp"

namespace baum {
namespace {

/// What states are sorted by: the row itself, led for a distribution by its mean index, which
/// unlike any one probability is not left to rounding when the probability is near zero.
std::vector<double> sort_key(const Parameter& parameter, std::size_t state) {
  if (parameter.shape == Shape::over_states) return {parameter.values(0, state)};
  const std::span<const double> row = parameter.values.row(state);
  std::vector<double> key = {0};
  for (std::size_t index = 0; index < row.size(); ++index) {
    if (parameter.domain == Domain::distribution) key[0] += static_cast<double>(index) * row[index];
    key.push_back(row[index]);
  }
  return key;
}

}  // namespace

IncompleteModel::IncompleteModel(const Position& position, const Names& absent)
    : InputError(position,
                 cat("the model is incomplete: give ", list_of(absent), ", or train it first")) {}

IncompleteModel::~IncompleteModel() = default;

Model::Model(std::unique_ptr<Transition> transition, std::unique_ptr<Emission> emission,
             const Setting& frozen)
    : transition_(std::move(transition)),
      emission_(std::move(emission)),
      frozen_(frozen.as_names()) {
  if (pair_emission() != nullptr) dynamic_cast<PairDensities&>(*emission_).expect_pairs();
  for (const Setting& name : frozen.as_items()) freeze(name);
  if (transition_->is_complete() && emission_->is_complete()) refresh();
}

Model::Model(const Model& other)
    : transition_(other.transition_->clone()),
      emission_(other.emission_->clone()),
      frozen_(other.frozen_) {}

Model& Model::operator=(Model other) noexcept {
  transition_ = std::move(other.transition_);
  emission_ = std::move(other.emission_);
  frozen_ = std::move(other.frozen_);
  derived_ = std::move(other.derived_);
  return *this;
}

std::vector<std::pair<std::string, Parameter*>> Model::named_parameters() const {
  std::vector<std::pair<std::string, Parameter*>> named;
  for (Parameter* parameter : transition_->parameters()) {
    const bool is_boundary = parameter->name == "start" || parameter->name == "end";
    named.emplace_back((is_boundary ? "" : "transition.") + parameter->name, parameter);
  }
  for (Parameter* parameter : emission_->parameters()) {
    named.emplace_back("emission." + parameter->name, parameter);
  }
  return named;
}

void Model::freeze(const Setting& name) {
  Names known = {"transition", "emission"};
  for (const auto& [path, parameter] : named_parameters()) {
    for (const std::string& group : {path, path.substr(0, path.rfind('.'))}) {
      if (!std::ranges::contains(known, group)) known.push_back(group);
    }
    if (path != name.as_text() && !path.starts_with(name.as_text() + '.')) continue;
    // A start that is left out is uniform, which is worth holding. Other defaults are guesses.
    if (!parameter->given && path != "start") {
      log_notice(cat(path, " is frozen but not given, so it is held at its initial guess"));
    }
    parameter->frozen = true;
  }
  if (!std::ranges::contains(known, name.as_text())) {
    name.refuse(cat("cannot freeze ", quote(name.as_text()), suggest(name.as_text(), known)));
  }
}

void Model::refresh() {
  transition_->refresh();
  emission_->refresh();
  derived_ = {};
}

const PairDensities* Model::pair_emission() const {
  return transition_->pairs_states() ? dynamic_cast<const PairDensities*>(emission_.get())
                                     : nullptr;
}

const EdgeTable& Model::edges() const {
  return derived_.edges.get([this] {
    EdgeTable table;
    table.build(*transition_, {});
    return table;
  });
}

const EdgeLists& Model::entering() const {
  return derived_.entering.get([this] {
    EdgeLists lists;
    for (std::size_t state = 0; state < edges().states(); ++state) {
      for (const EdgeTable::Incoming& edge : edges().into(state))
        lists.add(edge.from, std::ldexp(edge.mantissa, static_cast<int>(edge.exponent)),
                  edge.log_weight);
      lists.end_list();
    }
    return lists;
  });
}

const EdgeLists& Model::leaving() const {
  return derived_.leaving.get([this] {
    EdgeLists lists;
    for (State from = 0; from < static_cast<State>(transition_->inner_size()); ++from)
      lists.add_leaving(*transition_, from, {});
    return lists;
  });
}

bool Model::has_few_edges(std::size_t most) const {
  if (!transition_->covariates().empty()) return false;
  std::vector<Edge> edges;
  std::size_t count = 0;
  for (State from = 0; from < static_cast<State>(transition_->inner_size()) && count <= most;
       ++from) {
    edges.clear();
    transition_->successors(from, {}, edges);
    count += edges.size();
  }
  return count <= most;
}

Request Model::request(bool with_labels) const {
  Request request{[this](const Names& offered) { return emission_->columns(offered); },
                  transition_->covariates()};
  if (with_labels) request.labels = {"label", ColumnKind::symbol, states().vocabulary()};
  return request;
}

Request Model::covariate_request() const {
  std::vector<ColumnSpec> inputs = emission_->columns({});
  std::erase_if(inputs, [](const ColumnSpec& spec) { return !spec.is_covariate(); });
  std::vector<ColumnSpec> covariates = transition_->covariates();
  if (pair_emission() != nullptr || (!covariates.empty() && covariates.back().lag > 0)) {
    throw InputError(cat("a model with the transition ", transition_->type(), " and the emission ",
                         emission_->type(), " cannot run on past its data"));
  }
  for (auto* specs : {&inputs, &covariates}) {
    for (ColumnSpec& spec : *specs) spec.gaps = Gaps::nowhere;
  }
  return {[inputs](const Names& /*offered*/) { return inputs; }, covariates};
}

void Model::adapt(const Dataset& data) {
  const std::vector<ColumnSummary> observations = data.summarise(data.observations());
  blaming(data.position(0).at(0), [&] {
    for (const ColumnSummary& column : observations) {
      if (column.present == 0 && !emission_->is_complete()) {
        if (column.spec.lag > 0)
          throw InputError(cat("no sequence is long enough for a lag of ", column.spec.lag));
        throw InputError(cat("every value in column ", quote(column.spec.name), " is missing"));
      }
    }
    adapt(observations, data.summarise(data.covariates()));
  });
}

void Model::adapt(std::span<const ColumnSummary> observations,
                  std::span<const ColumnSummary> covariates) {
  emission_->adapt(observations);
  transition_->adapt(covariates);
  refresh();
}

void Model::require_complete(const Position& position) const {
  Names absent;
  for (const auto& [path, parameter] : named_parameters()) {
    if (parameter->values.empty() && !std::ranges::contains(absent, "model." + path))
      absent.push_back("model." + path);
  }
  if (!absent.empty()) throw IncompleteModel(position, absent);
}

bool Model::needs_guesses() const {
  return std::ranges::any_of(parameters(), [](const Named& named) {
    return !named.second->given && named.first != "start";
  });
}

void Model::update(Statistics& statistics, Update& update) {
  transition_->update(statistics.transition(), update);
  emission_->update(statistics.emission(), update);
  refresh();
}

double Model::log_prior() const { return transition_->log_prior() + emission_->log_prior(); }

std::size_t Model::free_parameters() const {
  return transition_->free_parameters() + emission_->free_parameters();
}

std::vector<Model::Named> Model::parameters() const {
  const auto named = named_parameters();
  return {named.begin(), named.end()};
}

std::vector<double> Model::values() const {
  std::vector<double> all;
  for (const auto& tables : {transition_->parameters(), emission_->parameters()}) {
    for (const Parameter* table : tables)
      all.insert(all.end(), table->values.flat().begin(), table->values.flat().end());
  }
  return all;
}

void Model::set_values(std::span<const double> values) {
  for (const auto& tables : {transition_->parameters(), emission_->parameters()}) {
    for (Parameter* table : tables) {
      const std::span<double> own = table->values.flat();
      if (!table->frozen) std::ranges::copy(values.first(own.size()), own.begin());
      values = values.subspan(own.size());
    }
  }
  refresh();
}

void Model::keep(Snapshot& snapshot) {
  for (const auto& named : named_parameters()) snapshot.keep(named.second->values);
  snapshot.keep(*transition_, *emission_);
  if (snapshot.is_restoring()) refresh();
}

bool Model::treats_states_alike() const {
  return transition_->treats_states_alike() && emission_->treats_states_alike();
}

std::vector<std::size_t> Model::reordered_cells(std::span<const std::size_t> order) const {
  std::vector<std::size_t> cells;
  for (const Named& named : parameters()) {
    Parameter places = *named.second;
    std::ranges::iota(places.values.flat(), cells.size());
    places.reorder_states(order);
    cells.insert(cells.end(), places.values.flat().begin(), places.values.flat().end());
  }
  return cells;
}

std::vector<double> Model::reordered_values(std::span<const std::size_t> order) const {
  std::vector<double> before = values();
  if (std::ranges::is_sorted(order) || !treats_states_alike()) return before;
  std::vector<double> moved;
  for (const std::size_t cell : reordered_cells(order)) moved.push_back(before[cell]);
  std::size_t cell = 0;
  for (const Named& named : parameters()) {
    const Parameter& table = *named.second;
    for (std::size_t own = 0; own < table.values.flat().size(); ++own, ++cell) {
      if ((table.frozen || !table.allows(0, own)) && moved[cell] != before[cell]) return before;
    }
  }
  return moved;
}

std::vector<std::size_t> Model::sort_states() {
  std::vector<std::size_t> order(states().size());
  std::ranges::iota(order, 0);
  const auto all = named_parameters();
  if (std::ranges::none_of(emission_->view_parameters(), &Parameter::given)) {
    emission_->sort_parts();
    emission_->refresh();
  }
  if (states().are_named() || !treats_states_alike() ||
      std::ranges::any_of(all, [](const auto& named) { return named.second->given; })) {
    return order;
  }
  std::vector<std::vector<double>> keys;
  for (const std::size_t state : order)
    keys.push_back(sort_key(*emission_->parameters()[0], state));
  std::ranges::stable_sort(order, [&](std::size_t a, std::size_t b) { return keys[a] < keys[b]; });
  for (const auto& named : all) named.second->reorder_states(order);
  refresh();
  return order;
}

Setting Model::save() const {
  Setting transition = transition_->saved();
  Setting block = Setting::map();
  block.set("states", states().save());
  for (const char* const boundary : {"start", "end"}) {
    if (transition.contains(boundary)) block.set(boundary, transition[boundary]);
    transition.erase(boundary);
  }
  block.set("transition", std::move(transition));
  block.set("emission", emission_->saved());
  if (!frozen_.empty()) block.set("frozen", Setting::list(frozen_));
  return block;
}

}  // namespace baum
