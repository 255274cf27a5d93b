#include "baum/data/archive.hpp"

#include "baum/base/log.hpp"
#include "baum/data/excerpts.hpp"
#include "data/sample.hpp"
#include "data/spool.hpp"

namespace baum {
namespace {

constexpr std::size_t portions_in_limit = 16;

class InMemory final : public Archive {
 public:
  InMemory(const Dataset& data, std::size_t count)
      : steps_(data.steps()), portions_(data.portions(data.steps() / count + 1)) {}

  std::size_t portions() const override { return portions_.size(); }
  std::size_t steps() const override { return steps_; }
  Dataset load(std::size_t portion) const override { return portions_[portion]; }

 private:
  std::size_t steps_;
  std::vector<Dataset> portions_;
};

}  // namespace

Archive::~Archive() = default;

void for_each_portion(const Dataset& data, const Archive* archive,
                      const std::function<void(const Dataset&)>& visit) {
  if (archive == nullptr) return visit(data);
  for (std::size_t portion = 0; portion < archive->portions(); ++portion)
    visit(archive->load(portion));
}

Intake sampled_beyond(std::size_t most_bytes, Intake intake, Random random, bool may_cut) {
  const std::size_t bytes = bytes_held(intake.data.observations(), intake.data.steps());
  if (intake.archive || most_bytes == 0 || bytes <= most_bytes) return intake;
  const auto whole =
      std::make_shared<const InMemory>(intake.data, portions_in_limit * bytes / most_bytes);
  return {sample_of(*whole, most_bytes / 2, random, may_cut), whole};
}

Dataset share_of(const Intake& intake, std::size_t index, std::size_t count) {
  if (count == 1 && !intake.archive) return intake.data;
  const std::size_t steps = intake.archive ? intake.archive->steps() : intake.data.steps();
  std::vector<std::size_t> own;
  std::optional<Excerpts> copies;
  std::size_t id = 0;
  std::size_t before = 0;
  for_each_portion(intake.data, intake.archive.get(), [&](const Dataset& portion) {
    for (std::size_t sequence = 0; sequence < portion.size(); ++sequence, ++id) {
      const std::size_t middle = before + portion[sequence].length / 2;
      before += portion[sequence].length;
      // The first share is never empty, since its process draws the report.
      if ((id == 0 ? 0 : middle * count / steps) != index) continue;
      if (intake.archive) {
        (copies ? *copies : copies.emplace(id)).add(portion, sequence);
      } else {
        own.push_back(sequence);
      }
    }
  });
  if (!copies) return intake.data.subset(own);
  log_detail(cat("this process keeps ", copies->steps(), " of ", steps, " steps"));
  return std::move(*copies).finish();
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
