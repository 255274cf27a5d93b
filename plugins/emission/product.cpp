// Any families side by side, each on its own columns, and independent given the state.

#include "baum/runtime/registry.hpp"

namespace baum {
namespace {

/// One family with its columns. A copy has a family of its own.
struct Part {
  Part(const Setting& block, const Context& context) : columns(block["columns"].as_names()) {
    if (!block.is_map() || columns.empty())
      block.refuse("each part needs its columns, as in {type: gamma, columns: [step]}");
    Setting own = block;
    own.erase("columns");
    emission = context.registry->make<Emission>(own, context);
    width = blaming(block.position(), [&] { return emission->columns(columns).size(); });
  }
  Part(const Part& other)
      : columns(other.columns), emission(other.emission->clone()), width(other.width) {}
  Part& operator=(const Part&) = delete;
  ~Part() = default;

  Names columns;
  std::unique_ptr<Emission> emission;
  std::size_t width = 0;  ///< Of its blocks.
};

class Product final : public Copyable<Product, Emission> {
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
    for (const Setting& block : options["parts"].as_items()) {
      for (const std::string& name : parts_.emplace_back(block, context).columns) {
        if (std::ranges::count(names_, name) > 0)
          block["columns"].refuse(cat("the column ", quote(name), " is in two parts"));
        names_.push_back(name);
      }
    }
  }

  std::vector<ColumnSpec> columns(const Names& offered) const override {
    if (offered.size() > names_.size()) {
      throw InputError(cat("the parts take only ", list_of(names_), ", and the data gives ",
                           list_of(offered), "; see data.columns"));
    }
    std::vector<ColumnSpec> specs;
    for (const Part& part : parts_)
      std::ranges::copy(part.emission->columns(part.columns), std::back_inserter(specs));
    return specs;
  }

  std::vector<Parameter*> parameters() override {
    std::vector<Parameter*> all;
    for (const Part& part : parts_)
      std::ranges::copy(part.emission->parameters(), std::back_inserter(all));
    return all;
  }

  void adapt(std::span<const ColumnSummary> columns) override {
    for (const Part& part : parts_) {
      part.emission->adapt(columns.first(part.width));
      columns = columns.subspan(part.width);
    }
  }

  void refresh() override {
    for (const Part& part : parts_) part.emission->refresh();
  }

  std::size_t preferred_block() const override {
    std::size_t most = 0;
    for (const Part& part : parts_) most = std::max(most, part.emission->preferred_block());
    return most;
  }

  void log_densities(const Block& observations, Tile out) const override {
    Scratch<double> memory;
    const Tile further{memory.room_for(out.rows * out.columns), out.rows, out.columns, out.columns};
    for (std::size_t first = 0; const Part& part : parts_) {
      part.emission->log_densities(observations.some_columns(first, part.width),
                                   first == 0 ? out : further);
      for (std::size_t state = 0; state < out.rows && first > 0; ++state)
        std::ranges::transform(out.row(state), further.row(state), &out(state, 0), std::plus());
      first += part.width;
    }
  }

  std::size_t statistics_size() const override { return total(&Emission::statistics_size); }
  std::size_t free_parameters() const override { return total(&Emission::free_parameters); }
  double log_prior() const override { return total(&Emission::log_prior); }

  void accumulate(const Block& observations, ConstTile weights,
                  std::span<double> statistics) const override {
    for (std::size_t first = 0; const Part& part : parts_) {
      part.emission->accumulate(observations.some_columns(first, part.width), weights,
                                take(statistics, part));
      first += part.width;
    }
  }

  void update(std::span<double> statistics, Update& update) override {
    for (const Part& part : parts_) part.emission->update(take(statistics, part), update);
  }

  void sample(std::span<const State> states, Random& random, Tile out) const override {
    for (std::size_t first = 0; const Part& part : parts_) {
      part.emission->sample(states, random, out.band(first, part.width));
      first += part.width;
    }
  }

  void save(Setting& block) const override {
    Setting parts = Setting::list();
    for (const Part& part : parts_) {
      Setting own = part.emission->saved();
      own.set("columns", Setting::list(part.columns));
      parts.push_back(std::move(own));
    }
    block.set("parts", std::move(parts));
  }

 private:
  /// The part's share, off the front of `statistics`.
  static std::span<double> take(std::span<double>& statistics, const Part& part) {
    const std::span<double> own = statistics.first(part.emission->statistics_size());
    statistics = statistics.subspan(own.size());
    return own;
  }

  template <typename Number>
  Number total(Number (ModelPart::*member)() const) const {
    Number all = 0;
    for (const Part& part : parts_) all += (*part.emission.*member)();
    return all;
  }

  std::vector<Part> parts_;
  Names names_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Product)
