#include "report/portrait.hpp"

#include <numeric>

namespace baum::report {
namespace {

/// The long run takes the cube of this many states, or about as long for a sparse chain of the
/// next.
constexpr std::size_t most_dense_states = 300;
constexpr std::size_t most_sparse_edges = 20'000;

/// With any covariates at their medians.
std::optional<LongRun> long_run_of(const Model& model, const Decoded* decoded) {
  const Transition& transition = model.transition();
  if (transition.inner_size() > most_dense_states &&
      (model.states().size() > most_dense_states || !model.has_few_edges(most_sparse_edges)))
    return {};
  if (transition.covariates().empty()) return LongRun(transition);
  if (decoded == nullptr) return {};
  std::vector<Column> row;
  append_rows(decoded->data.covariates(), {decoded->data[0].first + decoded->data[0].length - 1, 1},
              row);
  for (std::size_t column = 0;
       const ColumnSummary& own : decoded->data.summarise(decoded->data.covariates())) {
    if (!row[column].is_symbolic()) row[column].reals = {own.median};
    if (own.spec.lag > 0) row[column].symbols.set(0, missing_symbol);
    ++column;
  }
  return LongRun(transition, Blocks(row, {0, 1}).all());
}

}  // namespace

std::vector<State> largest(std::span<const double> values, std::size_t most) {
  std::vector<State> indices(values.size());
  std::ranges::iota(indices, 0);
  std::ranges::stable_sort(indices, std::greater(), [&](State index) { return values[index]; });
  indices.resize(std::min(most, indices.size()));
  std::ranges::sort(indices);
  return indices;
}

Portrait::Portrait(const Setup& model_setup, const Model& shown, std::vector<ColumnSpec> specs,
                   const Decoded* opening, const Random& stream)
    : setup(model_setup),
      subject(shown),
      columns(std::move(specs)),
      decoded(opening),
      random(stream),
      long_run(long_run_of(model(), decoded)),
      shares(model().states().size()) {
  if (decoded != nullptr) {
    for (const Paths& paths : decoded->paths) {
      for_each_segment(paths.front().states, [&](const Segment& segment) {
        shares[segment.state] += static_cast<double>(segment.end - segment.start);
      });
    }
    for (double& share : shares) share /= static_cast<double>(decoded->data.steps());
  } else if (long_run) {
    shares = long_run->shares;
  }
  coloured = largest(shares, colour_count);
  places.resize(shares.size(), coloured.size());
  for (std::size_t place = 0; place < coloured.size(); ++place) places[coloured[place]] = place;
}

Names Portrait::names_of(std::span<const State> states) const {
  Names names;
  for (const State state : states) names.push_back(model().states()[state]);
  return names;
}

std::vector<std::size_t> Portrait::produced(std::size_t most) const {
  std::vector<std::size_t> chosen;
  for (std::size_t column = 0; column < columns.size() && chosen.size() < most; ++column) {
    if (!columns[column].is_input) chosen.push_back(column);
  }
  return chosen;
}

Legend Portrait::legend() const {
  constexpr std::size_t longest_name = 24;
  Legend keys;
  for (const std::string& name : names_of(coloured))
    keys.push_back({model().states().are_named() ? shorten(name, longest_name) : "state " + name,
                    colour(keys.size())});
  return keys;
}

}  // namespace baum::report
