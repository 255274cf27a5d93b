#pragma once

#include "baum/base/random.hpp"
#include "baum/data/collector.hpp"

namespace baum {

/// Data that is kept in temporary files, and loaded a portion of whole sequences at a time.
class Archive {
 public:
  virtual ~Archive();

  virtual std::size_t portions() const = 0;
  virtual std::size_t steps() const = 0;
  /// Safe from any thread. Numbers stay in the files, so one sequence may exceed the memory.
  virtual Dataset load(std::size_t portion) const = 0;
};

/// Data that is all in memory, or else a sample of an archive.
struct Intake {
  Dataset data;
  std::shared_ptr<const Archive> archive;
};

/// Calls `visit` with each portion of the archive in order, or with `data` if that is null.
void for_each_portion(const Dataset& data, const Archive* archive,
                      const std::function<void(const Dataset&)>& visit);

/// Makes an archive and a sample of data that came whole, as an array does, if it is that large.
Intake sampled_beyond(std::size_t most_bytes, Intake intake, Random random, bool may_cut);

/// One of `count` runs of consecutive sequences that have about as many steps each. It may be
/// empty.
Dataset share_of(const Intake& intake, std::size_t index, std::size_t count);

/// As `collect`, but what takes more than `most_bytes` goes to an archive; 0 sets no limit. With
/// `may_cut`, the sample may take stretches of long sequences.
Intake collect_within(std::size_t most_bytes, const Request& request, const Feed& feed,
                      Random random, bool may_cut);

}  // namespace baum
