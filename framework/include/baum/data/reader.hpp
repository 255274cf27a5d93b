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

/// An optional ability of a reader: `decode --format NAME` writes its format, with the states in
/// it.
class Writer {
 public:
  struct Tagged {
    void restart(std::string new_name) {
      name = std::move(new_name);
      words.clear();
      states.clear();
    }

    std::string name;
    /// What this reader gave to `keep_original`, if it read these very words.
    std::string_view original;
    /// If the words were found in raw text, that text. They are then views into it.
    std::string_view text;
    std::vector<std::string_view> words;
    std::vector<std::string_view> states;
  };

  virtual ~Writer();
  /// Appends one sequence to `out`.
  virtual void write(const Tagged& sequence, std::string& out) const = 0;
};

}  // namespace baum
