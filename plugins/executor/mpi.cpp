// Spans the processes that mpirun started, each with threads of its own.

#include <mpi.h>

#include <climits>
#include <cstdlib>
#include <numeric>
#include <thread>

#include "baum/base/log.hpp"
#include "baum/runtime/registry.hpp"

namespace baum {
namespace {

/// MPI can begin only once in a process, so all executors share this. A failure of MPI itself ends
/// the job, with the library's message.
struct World {
  static World& instance() {
    static World world;
    return world;
  }

  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World() {
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    if (has_ended != 0) return;
    if (counter != MPI_WIN_NULL) MPI_Win_free(&counter);
    if (was_begun == 0) MPI_Finalize();
  }

  int was_begun = 0;  ///< By the host program, which then ends it too.
  MPI_Comm all = MPI_COMM_NULL;
  int size = 1;
  int rank = 0;
  int neighbours = 1;  ///< The processes on this machine.
  MPI_Win counter = MPI_WIN_NULL;
  std::mutex mutex;

 private:
  World() {
    // Without mpirun there is one process, which needs no daemon.
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    MPI_Initialized(&was_begun);
    int provided = 0;
    if (was_begun == 0) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_dup(MPI_COMM_WORLD, &all);
    MPI_Comm_size(all, &size);
    MPI_Comm_rank(all, &rank);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &neighbours);
    MPI_Comm_free(&machine);
  }
};

int message_size(std::size_t count) {
  if (count > INT_MAX) throw std::length_error("a message is larger than MPI can send");
  return static_cast<int>(count);
}

class Mpi final : public Executor {
 public:
  static Declaration declaration() {
    return {.name = "mpi",
            .summary =
                "Uses the processes of `mpirun`, which share a fit's sequences or a sweep's runs. "
                "Each takes its part of its machine's cores, or `--threads`.",
            .example = "mpi"};
  }

  Mpi(const Options& /*options*/, Context context) : world_(World::instance()) {
    if (context.threads == 0)
      context.threads = std::max(std::thread::hardware_concurrency() / world_.neighbours, 1U);
    local_ = context.registry->make<Executor>(Setting::text("threads"), context);
  }

  void for_each(std::size_t count, const std::function<void(std::size_t)>& task) const override {
    local_->for_each(count, task);
  }
  std::size_t threads() const override { return local_->threads(); }
  std::size_t processes() const override { return world_.size; }
  std::size_t process() const override { return world_.rank; }

  void sum_over_processes(std::span<double> values) const override {
    if (world_.size == 1) return;
    if (values.size() > 1) log_detail(cat("summing ", values.size_bytes(), " bytes"));
    MPI_Allreduce(MPI_IN_PLACE, values.data(), message_size(values.size()), MPI_DOUBLE, MPI_SUM,
                  world_.all);
  }

  std::vector<std::string> exchange(const std::string& own) const override {
    if (world_.size == 1) return {own};
    const int own_size = message_size(own.size());
    std::vector<int> sizes(world_.size);
    MPI_Allgather(&own_size, 1, MPI_INT, sizes.data(), 1, MPI_INT, world_.all);
    const std::size_t total = std::accumulate(sizes.begin(), sizes.end(), std::size_t{0});
    message_size(total);
    std::string all(total, 0);
    std::vector<int> firsts(world_.size);
    std::exclusive_scan(sizes.begin(), sizes.end(), firsts.begin(), 0);
    MPI_Allgatherv(own.data(), own_size, MPI_CHAR, all.data(), sizes.data(), firsts.data(),
                   MPI_CHAR, world_.all);
    std::vector<std::string> each;
    for (int rank = 0; rank < world_.size; ++rank)
      each.push_back(all.substr(firsts[rank], sizes[rank]));
    return each;
  }

  // The count lies in the first process's memory, which the others reach without its help.
  std::function<std::size_t()> tickets() const override {
    if (world_.size == 1) return Executor::tickets();
    if (world_.counter != MPI_WIN_NULL) MPI_Win_free(&world_.counter);
    std::uint64_t* count = nullptr;
    MPI_Win_allocate(sizeof *count, sizeof *count, MPI_INFO_NULL, world_.all,
                     static_cast<void*>(&count), &world_.counter);
    if (world_.rank == 0) apply(world_, MPI_REPLACE, 0);
    MPI_Barrier(world_.all);
    return [&world = world_] { return apply(world, MPI_SUM, 1); };
  }

 private:
  /// Returns the count as it was.
  static std::uint64_t apply(World& world, MPI_Op operation, std::uint64_t value) {
    const std::scoped_lock lock(world.mutex);
    std::uint64_t before = 0;
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, world.counter);
    MPI_Fetch_and_op(&value, &before, MPI_UINT64_T, 0, 0, operation, world.counter);
    MPI_Win_unlock(0, world.counter);
    return before;
  }

  World& world_;
  std::unique_ptr<Executor> local_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Mpi)
