#include "baum/base/snapshot.hpp"

#include <stdexcept>

namespace baum {

void Snapshot::keep_one(Matrix& table) {
  const std::size_t rows = agreed_size(table.rows());
  const std::size_t columns = agreed_size(table.columns());
  if (is_restoring_) table = Matrix(rows, columns);
  transfer(table.flat().data(), table.flat().size_bytes());
}

std::size_t Snapshot::agreed_size(std::size_t own) {
  transfer(&own, sizeof own);
  return own;
}

void Snapshot::transfer(void* place, std::size_t size) {
  if (size == 0) return;
  if (!is_restoring_) return void(bytes_.append(static_cast<const char*>(place), size));
  if (size > bytes_.size() - read_) throw std::logic_error("a `keep` restores more than it stored");
  read_ += bytes_.copy(static_cast<char*>(place), size, read_);
}

}  // namespace baum
