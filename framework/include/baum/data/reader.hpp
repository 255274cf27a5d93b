#pragma once

#include <filesystem>

#include "baum/base/component.hpp"
#include "baum/data/collector.hpp"

namespace baum {

/// Knows one file format. It holds no data itself: it hands each step to a Collector.
class Reader : public Component {
 public:
  ~Reader() override;

  /// `file` is "-" for standard input. Throws InputError for anything that it cannot read.
  virtual void read(const std::filesystem::path& file, Collector& collector) const = 0;
};

}  // namespace baum
