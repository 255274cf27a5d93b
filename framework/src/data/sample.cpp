#include "data/sample.hpp"

#include <cmath>
#include <set>

#include "baum/base/kernels.hpp"
#include "baum/data/excerpts.hpp"

namespace baum {
namespace {

constexpr std::size_t most_sampled_portions = 64;
constexpr std::size_t most_sampled_steps = 250'000;
constexpr std::size_t stretch_steps = 4096;
constexpr std::size_t landmark_steps = 512;
constexpr std::size_t landmarks_per_label = 8;

/// A stretch of `landmark_steps` in a sequence.
struct Place {
  std::size_t portion;
  std::size_t sequence;
  std::size_t first;

  auto operator<=>(const Place&) const = default;
};

/// Where each label occurs, and each column's least and greatest values. A few labels say which
/// state is which, and a rare state mostly holds some extreme.
class Landmarks {
 public:
  void survey(std::size_t portion, const Dataset& data) {
    Blocks observations;
    Blocks covariates;
    Blocks labels;
    for (std::size_t sequence = 0; sequence < data.size(); ++sequence) {
      const std::span<const Sequence> rows(&data[sequence], 1);
      observations.open(data.observations(), rows);
      covariates.open(data.covariates(), rows);
      labels.open(data.labels(), rows);
      for (std::size_t first = 0; first < rows[0].length; first += landmark_steps) {
        const std::size_t count = std::min(landmark_steps, rows[0].length - first);
        const Place place{portion, sequence, first};
        note_extremes(observations.at(first, count), 0, place);
        note_extremes(covariates.at(first, count), observations.width(), place);
        if (labels.width() > 0) note_labels(labels.at(first, count).symbols(0), place);
      }
    }
  }

  std::set<Place> places() const {
    std::set<Place> all;
    for (const Extreme& extreme : extremes_) {
      if (extreme.value > log_zero) all.insert(extreme.place);
    }
    for (const std::vector<Place>& own : by_label_) all.insert(own.begin(), own.end());
    return all;
  }

 private:
  struct Extreme {
    double value = log_zero;
    Place place{};
  };

  void note_extremes(const Block& block, std::size_t columns_before, const Place& place) {
    extremes_.resize(std::max(extremes_.size(), 2 * (columns_before + block.width())));
    for (std::size_t column = 0; column < block.width(); ++column) {
      Extent extent;
      if (!block.is_symbolic(column)) {
        extent = extent_of(block.reals(column));
      } else if (const Symbol most = std::ranges::max(block.symbols(column));
                 most != missing_symbol) {
        extent.most = most;
      }
      Extreme* own = &extremes_[2 * (columns_before + column)];
      for (const double value : {-extent.least, extent.most}) {
        if (value > own->value) *own = {value, place};
        ++own;
      }
    }
  }

  void note_labels(std::span<const Symbol> labels, const Place& place) {
    for (const Symbol label : labels) {
      if (label == missing_symbol) continue;
      by_label_.resize(std::max<std::size_t>(by_label_.size(), label + 1));
      std::vector<Place>& own = by_label_[label];
      if (own.size() < landmarks_per_label && (own.empty() || own.back() != place))
        own.push_back(place);
    }
  }

  std::vector<Extreme> extremes_;
  std::vector<std::vector<Place>> by_label_;
};

void add_landmarks(const Archive& archive, bool may_cut, Excerpts& sample) {
  Landmarks landmarks;
  for (std::size_t portion = 0; portion < archive.portions(); ++portion)
    landmarks.survey(portion, archive.load(portion));
  std::optional<Place> latest;
  std::optional<Dataset> data;
  for (const Place& place : landmarks.places()) {
    const bool is_loaded = latest && latest->portion == place.portion;
    if (!is_loaded || !data) data = archive.load(place.portion);
    const std::size_t length = (*data)[place.sequence].length;
    if (may_cut) {
      sample.add(*data, place.sequence, place.first,
                 std::min(landmark_steps, length - place.first));
    } else if (!(is_loaded && latest->sequence == place.sequence) && length <= most_sampled_steps) {
      sample.add(*data, place.sequence, 0, length);
    }
    latest = place;
  }
}

}  // namespace

Dataset sample_of(const Archive& archive, std::size_t most_bytes, Random& random, bool may_cut) {
  const std::size_t places = std::min(archive.portions(), most_sampled_portions);
  Excerpts sample;
  for (std::size_t place = 0; place < places; ++place) {
    Dataset portion = archive.load((2 * place + 1) * archive.portions() / (2 * places));
    const std::size_t row_bytes = bytes_held(portion.observations(), 1) + 1;
    const std::size_t wanted = std::min(most_sampled_steps, most_bytes / row_bytes + 1);
    if (!may_cut && portion.steps() > 4 * most_sampled_steps) return portion;  // not worth a copy

    const std::size_t due = (place + 1) * wanted / places;
    std::vector<std::size_t> order = portion.indices();
    random.shuffle(order);
    for (auto next = order.begin(); next != order.end() && sample.steps() < due; ++next) {
      const std::size_t length = portion[*next].length;
      const std::size_t stretches = (due - sample.steps()) / stretch_steps + 1;
      if (!may_cut || length < 2 * stretches * stretch_steps) {
        sample.add(portion, *next, 0, length);
        continue;
      }
      const std::size_t spacing = length / stretches;
      for (std::size_t stretch = 0; stretch < stretches; ++stretch)
        sample.add(portion, *next, stretch * spacing + random.below(spacing - stretch_steps),
                   stretch_steps);
    }
  }
  add_landmarks(archive, may_cut, sample);
  return std::move(sample).finish();
}

}  // namespace baum
