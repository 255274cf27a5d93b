// NumPy's .npy files. They are mapped into memory, so a column of doubles is never copied.

#include "baum/data/npy_file.hpp"
#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

namespace fs = std::filesystem;

/// A list of numbers as it is, or else the contents of the .npy file that it names.
Setting listed(const Setting& lengths) {
  if (!lengths.is_scalar() || parse_number(lengths.as_text())) return lengths;
  const Matrix numbers = NpyFile(lengths.as_path()).to_matrix();
  if (numbers.columns() > 1) lengths.refuse("lengths must be a flat array");
  Setting list = Setting::list();
  for (const double length : numbers.flat())
    list.push_back(Setting::plain(significant(length, 17)));
  return std::move(list).placed(lengths.position());
}

class NpyReader final : public Reader {
 public:
  static Declaration declaration() {
    return {
        .name = "npy",
        .summary = "A NumPy array: steps, steps by columns, or sequences by steps by columns.",
        .options =
            {{.name = "lengths",
              .type = Type::block,
              .help =
                  "Cuts the steps into sequences: a list or a .npy file, or a map of those by the "
                  "data file's name. Unset: one sequence. A saved model does not keep it.",
              .describes_files = true}},
        .example = "{type: npy, lengths: [1, 2]}",
        .extensions = {".npy"},
        .example_file = NpyFile::encode(Matrix(3, 2, 0.5)),
    };
  }

  explicit NpyReader(const Options& options) : lengths_(options["lengths"]) {
    if (!lengths_.is_map()) lengths_ = listed(lengths_);
    for (const std::string& name : Names(lengths_.keys()))
      lengths_.set(name, listed(lengths_[name]));
  }

  void pin(Setting& block) const override { block.set("lengths", lengths_); }

  void read(const fs::path& path, Collector& collector) const override {
    const NpyFile file(path);
    const Names offered = numbered(file.width());
    Names observed = offered;
    for (const std::string& covariate : collector.covariates()) std::erase(observed, covariate);
    const std::vector<ColumnSpec> specs = collector.declare(Position::in_file(path), observed);
    collector.add_sequences(lengths_of(file, path, collector), file.rows());
    for (std::size_t column = 0; column < specs.size(); ++column) {
      const auto found = std::ranges::find(offered, specs[column].name);
      if (found == offered.end()) {
        collector.refuse(cat("there is no column ", quote(specs[column].name),
                             "; an array's are called 0, 1, 2..."));
      }
      collector.put_array(column, file.column(static_cast<std::size_t>(found - offered.begin())));
    }
  }

 private:
  std::vector<std::int64_t> lengths_of(const NpyFile& file, const fs::path& path,
                                       const Collector& collector) const {
    const std::string name = path.filename();
    if (lengths_.is_map() && !lengths_.contains(name))
      lengths_.refuse(cat("lengths has no entry for ", quote(name)));
    const Setting& given = lengths_.is_map() ? lengths_[name] : lengths_;
    const std::vector<std::size_t>& shape = file.shape();
    if (given.is_null()) {
      return shape.size() == 3 ? std::vector(shape[0], static_cast<std::int64_t>(shape[1]))
                               : std::vector{static_cast<std::int64_t>(shape[0])};
    }
    if (shape.size() == 3)
      collector.refuse("a 3-D array is already cut into sequences; leave data.lengths out");
    std::vector<std::int64_t> lengths;
    for (const Setting& length : given.as_items()) lengths.push_back(length.as_integer());
    return lengths;
  }

  Setting lengths_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::NpyReader)
