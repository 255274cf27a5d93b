#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "baum/base/matrix.hpp"
#include "baum/data/array.hpp"

namespace baum {

/// An array in NumPy's .npy format. A plain file is mapped into memory; a gzipped one is read.
class NpyFile {
 public:
  /// Throws InputError unless it holds numbers in 1, 2 or 3 dimensions, and as many as it says.
  explicit NpyFile(const std::filesystem::path& path);

  const std::vector<std::size_t>& shape() const { return shape_; }
  /// The last dimension, if there are several.
  std::size_t width() const { return shape_.size() == 1 ? 1 : shape_.back(); }
  /// The other dimensions, as one.
  std::size_t rows() const { return shape_.size() == 3 ? shape_[0] * shape_[1] : shape_[0]; }
  Array column(std::size_t index) const;
  Matrix to_matrix() const;

  static std::string encode(const Matrix& table);

 private:
  void load(const std::filesystem::path& path);
  void read_header();
  void read_type(std::string_view text);
  void read_shape(std::string_view text);

  std::shared_ptr<const void> keeper_;
  std::string_view data_;
  std::vector<std::size_t> shape_;
  char kind_ = 'f';
  std::size_t item_size_ = 0;
  bool is_fortran_ = false;
  bool is_swapped_ = false;
};

}  // namespace baum
