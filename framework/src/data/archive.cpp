#include "baum/data/archive.hpp"

#include "baum/base/log.hpp"
#include "data/sample.hpp"
#include "data/spool.hpp"

namespace baum {
namespace {

constexpr std::size_t portions_in_limit = 16;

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
