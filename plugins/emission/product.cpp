// Any families side by side, each on its own columns, and independent given the state.

#include "baum/model/composite.hpp"
#include "baum/runtime/registry.hpp"

namespace baum {
namespace {

class Product final : public Copyable<Product, Composite>, public KnownMoments, public Conjugate {
 public:
  static Declaration declaration() {
    return {.name = "product",
            .summary = "Different families over different columns, independent given the state.",
            .options = {{"parts", Type::block,
                         "A list of emissions, each with the `columns` that it takes."}},
            .example =
                "{type: product, parts: [{type: poisson, columns: [n], rates: [1, 7]}, "
                "{type: gaussian, columns: [x], means: [0, 2], variances: [1, 3]}]}"};
  }

  Product(const Options& options, const Context& context) : Copyable(context) {
    if (options["parts"].as_items().empty())
      options.values().refuse("a product needs a list of `parts`");
    for (const Setting& block : options["parts"].as_items()) add_part(block, context);
  }

  std::vector<ColumnSpec> columns(const Names& offered) const override {
    std::vector<ColumnSpec> specs;
    for (std::size_t part = 0; part < parts_.size(); ++part)
      std::ranges::copy(parts_[part]->columns(names_[part]), std::back_inserter(specs));
    const auto is_wanted = [&](const std::string& name) {
      return std::ranges::contains(specs, name, &ColumnSpec::name);
    };
    if (offered.size() > taken_.size() && !std::ranges::all_of(offered, is_wanted)) {
      throw InputError(cat("the parts take only ", list_of(taken_), ", and the data gives ",
                           list_of(offered), "; see data.columns"));
    }
    return specs;
  }

  void adapt(std::span<const ColumnSummary> columns) override {
    for (std::size_t part = 0; part < parts_.size(); ++part) {
      const auto own = columns.subspan(firsts_[part], width(part));
      parts_[part]->adapt(own);
      for (Parameter* table : parts_[part]->parameters()) {
        if (table->headings.empty())
          table->headings = own[0].spec.symbols ? own[0].spec.symbols->names() : names_[part];
      }
    }
  }

  void log_densities(const Block& observations, Tile out) const override {
    Scratch<double> memory;
    const Tile further = memory.tile(out.rows, out.columns);
    for (std::size_t part = 0; part < parts_.size(); ++part) {
      parts_[part]->log_densities(share(observations, part), part == 0 ? out : further);
      for (std::size_t state = 0; state < out.rows && part > 0; ++state)
        std::ranges::transform(out.row(state), further.row(state), &out(state, 0), std::plus());
    }
  }

  void accumulate(const Block& observations, ConstTile weights,
                  std::span<double> statistics) const override {
    for (std::size_t part = 0; part < parts_.size(); ++part)
      parts_[part]->accumulate(share(observations, part), weights, take(statistics, *parts_[part]));
  }

  void update(std::span<double> statistics, Update& update) override {
    for (const auto& part : parts_) part->update(take(statistics, *part), update);
  }

  void check_prior(const Component& user) const override {
    for (const auto& part : parts_) require_conjugate(*part, user);
  }

  void tell_parts_apart(const WeightedData& data, Random& random) override {
    for (std::size_t part = 0; part < parts_.size(); ++part) {
      const auto own = [&](const VisitWeighted& visit) {
        data([&](const Block& block, ConstTile weights) { visit(share(block, part), weights); });
      };
      parts_[part]->tell_parts_apart(own, random);
    }
  }

  void sample(std::span<const State> states, Random& random, Tile out) const override {
    for (std::size_t part = 0; part < parts_.size(); ++part)
      parts_[part]->sample(states, random, out.band(firsts_[part], width(part)));
  }

  double mean(State state, std::size_t column) const override {
    return mean_of(*parts_[owner(column)], state, column - firsts_[owner(column)]);
  }
  double variance(State state, std::size_t column) const override {
    return variance_of(*parts_[owner(column)], state, column - firsts_[owner(column)]);
  }

  void save(Setting& block) const override {
    Setting blocks = Setting::list();
    for (std::size_t part = 0; part < parts_.size(); ++part) {
      Setting own = parts_[part]->saved();
      own.set("columns", Setting::list(names_[part]));
      blocks.push_back(std::move(own));
    }
    block.set("parts", std::move(blocks));
  }

 private:
  void add_part(const Setting& block, const Context& context) {
    const Names& names = names_.emplace_back(block["columns"].as_names());
    if (!block.is_map() || names.empty())
      block.refuse("each part needs its columns, as in {type: gamma, columns: [step]}");
    Setting own = block;
    own.erase("columns");
    const Emission& part = *parts_.emplace_back(context.registry->make<Emission>(own, context));
    firsts_.push_back(firsts_.back() +
                      blaming(block.position(), [&] { return part.columns(names).size(); }));
    for (const std::string& name : names) {
      if (std::ranges::contains(taken_, name))
        block["columns"].refuse(cat("the column ", quote(name), " is in two parts"));
      taken_.push_back(name);
    }
  }

  std::size_t width(std::size_t part) const { return firsts_[part + 1] - firsts_[part]; }
  std::size_t owner(std::size_t column) const {
    return std::ranges::upper_bound(firsts_, column) - firsts_.begin() - 1;
  }
  Block share(const Block& observations, std::size_t part) const {
    return observations.some_columns(firsts_[part], width(part));
  }

  std::vector<Names> names_;
  Names taken_;
  std::vector<std::size_t> firsts_ = {0};  ///< Where each part's columns begin in a block.
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Product)
