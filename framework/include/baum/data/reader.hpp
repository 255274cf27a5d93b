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
  /// Replaces, in this reader's block, each key that names a further file by what that file said.
  /// A run's config.yaml then repeats the run from anywhere.
  virtual void pin(Setting& /*block*/) const {}
};

}  // namespace baum
