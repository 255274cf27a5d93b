#pragma once

#include "baum/runtime/registry.hpp"

namespace baum {

using Files = std::vector<std::filesystem::path>;

/// The `data` block: which files there are, and which reader reads each with what options.
class DataSource {
 public:
  /// For a run: the files are `data.train` and `data.test`, and each option must suit their
  /// readers.
  DataSource(const Registry& registry, const Setting& block);
  /// For new data: the block's options apply as far as the reader of `file` has them.
  DataSource(const Registry& registry, const Setting& block, const std::filesystem::path& file);

  const Files& train() const { return train_; }
  const Files& test() const { return test_; }
  /// Reads `files`. This source must outlive the result.
  Feed feed(Files files) const;
  /// That reader, with those of the options that it has.
  std::unique_ptr<Reader> reader(const Setting& type) const;
  /// Whether it reads all of `test()`.
  bool is_read_as(const std::string& type) const;

  /// The block with absolute paths and every default.
  Setting resolved() const;
  /// What a model that was trained on `data` needs of the block.
  Setting for_model(const Dataset& data) const;

  /// The block without the files of a run, and with `type` limited to files of their kind.
  static Setting for_new_data(const Setting& block);
  /// Refuses keys that no reader has.
  static void check_keys(const Registry& registry, const Setting& block);

 private:
  struct NoFiles {};
  DataSource(const Registry& registry, const Setting& block, NoFiles);
  Files expand(const std::filesystem::path& path, const Position& position) const;
  Files files_of(const Setting& paths) const;
  void check_options(const Files& files, bool tolerates_other_readers) const;
  Setting reader_type(const std::filesystem::path& file) const;
  std::unique_ptr<Reader> reader_for(const std::filesystem::path& file) const {
    return reader(reader_type(file));
  }

  const Registry* registry_;
  Setting own_;             ///< The keys of `data_schema`.
  Setting reader_options_;  ///< The rest.
  Files train_;
  Files test_;
};

}  // namespace baum
