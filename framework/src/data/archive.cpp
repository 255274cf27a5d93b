#include "baum/data/archive.hpp"

#include "baum/base/log.hpp"
#include "data/spool.hpp"

namespace baum {
namespace {

constexpr std::size_t portions_in_limit = 16;
constexpr std::size_t most_sampled_portions = 64;
constexpr std::size_t most_sampled_steps = 250'000;
constexpr std::size_t stretch_steps = 4096;

/// Copies of some sequences, or of stretches of them.
class Sample {
 public:
  std::size_t steps() const { return steps_; }

  void add(const Dataset& data, std::size_t sequence, std::size_t first, std::size_t length) {
    const Sequence rows{data[sequence].first + first, length};
    copy(data.observations(), rows, storage_.observations);
    copy(data.covariates(), rows, storage_.covariates);
    copy(data.labels(), rows, storage_.labels);
    storage_.sources.push_back(
        {first == 0 ? data.name(sequence) : cat(data.name(sequence), " from step ", first),
         data.position(sequence), lengths_.size()});
    steps_ += lengths_.emplace_back(length);
  }

  Dataset finish() && { return {std::move(storage_), lengths_}; }

 private:
  static void copy(std::span<const Column> from, const Sequence& rows, std::vector<Column>& to) {
    for (std::size_t index = 0; index < from.size(); ++index) {
      if (index == to.size()) to.push_back({from[index].spec});
      append_rows(from[index], rows, to[index]);
    }
  }

  Dataset::Storage storage_;
  std::vector<std::size_t> lengths_;
  std::size_t steps_ = 0;
};

/// From all over the data, since the start of a sorted file says little about the rest.
Dataset sample_of(const Archive& archive, std::size_t most_bytes, Random& random, bool may_cut) {
  const std::size_t places = std::min(archive.portions(), most_sampled_portions);
  Sample sample;
  for (std::size_t place = 0; place < places; ++place) {
    Dataset portion = archive.load((2 * place + 1) * archive.portions() / (2 * places));
    const std::size_t row_bytes = bytes_held(portion.observations(), 1) + 1;
    const std::size_t wanted = std::min(most_sampled_steps, most_bytes / row_bytes + 1);
    if (!may_cut && portion.steps() > 4 * wanted) return portion;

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
  return std::move(sample).finish();
}

}  // namespace

Archive::~Archive() = default;

void for_each_portion(const Dataset& data, const Archive* archive,
                      const std::function<void(const Dataset&)>& visit) {
  if (archive == nullptr) return visit(data);
  for (std::size_t portion = 0; portion < archive->portions(); ++portion)
    visit(archive->load(portion));
}

Intake collect_within(std::size_t most_bytes, const Request& request, const Feed& feed,
                      Random random, bool may_cut) {
  if (most_bytes == 0) return {collect(request, feed)};
  try {
    Collector collector(request);
    std::shared_ptr<Spool> spool;
    const auto set_aside = [&] {
      const std::optional<Arrivals> arrivals = collector.drain(true);
      if (!arrivals) return;
      if (!spool) spool = std::make_shared<Spool>(most_bytes / portions_in_limit + 1);
      spool->append(*arrivals);
    };
    collector.when_holding(most_bytes, set_aside);
    feed(collector);
    if (!spool) return {std::move(collector).finish()};
    set_aside();
    collector.finish_draining();
    spool->close(collector);
    log_detail(cat("the data is kept on disk, in ", count_of(spool->portions(), "portion")));
    return {sample_of(*spool, most_bytes / 2, random, may_cut), spool};
  } catch (const Spool::Interleaved&) {
    log_notice(
        "the rows of different sequences are interleaved, so all the data is held in memory; to "
        "avoid that, sort the file by sequence");
    return {collect(request, feed)};
  }
}

}  // namespace baum
