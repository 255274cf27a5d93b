#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "baum/base/error.hpp"
#include "baum/base/text.hpp"

namespace baum {
namespace {

/// Containers and batch systems set theirs on the process's control group, or on one above it.
double least_with_control_groups(double least) {
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_unified = line.starts_with("0::");
    if (!is_unified && !line.contains(":memory:")) continue;
    const std::filesystem::path root = is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    std::filesystem::path group = line.substr(line.find('/') + 1);
    for (;; group = group.parent_path()) {
      std::ifstream file(root / group / (is_unified ? "memory.max" : "memory.limit_in_bytes"));
      if (double bytes = 0; file >> bytes) least = std::min(least, bytes);
      if (!group.has_relative_path()) break;
    }
  }
  return least;
}

double memory_limit() {
  double least =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0)
      least = std::min(least, static_cast<double>(limit.rlim_cur));
  }
  return least_with_control_groups(least);
}

}  // namespace

void require_memory(double bytes, const std::string& purpose) {
  static const double limit = memory_limit();
  if (bytes > limit) {
    throw InputError(cat(purpose, " would need ", decimals(bytes / 1e9, 2),
                         " GB of memory, and this process may use ", decimals(limit / 1e9, 2)));
  }
}

}  // namespace baum
