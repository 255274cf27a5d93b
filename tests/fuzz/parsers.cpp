// A libFuzzer target for the parser that BAUM_FUZZ names: a reader, `graphviz` or `model`. Any
// input must be read, or refused with an InputError.

#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "baum/base/log.hpp"
#include "baum/experiment/config.hpp"
#include "baum/experiment/experiment.hpp"
#include "baum/experiment/yaml.hpp"

namespace baum {
namespace {

namespace fs = std::filesystem;

template <typename Work>
void read_or_refuse(const Work& work) {
  try {
    work();
  } catch (const InputError&) {
  }
}

void read_data(const Reader& reader, const fs::path& file) {
  for (const ColumnKind kind : {ColumnKind::real, ColumnKind::count, ColumnKind::symbol}) {
    const auto columns = [=](const Names& offered) { return offered_columns(offered, kind, 0); };
    read_or_refuse([&] {
      collect({.observations = columns,
               .labels = ColumnSpec{"label", ColumnKind::symbol},
               .keeps_originals = true},
              [&](Collector& collector) { reader.read(file, collector); });
    });
  }
}

/// What opens must also be saved in a form that opens.
void open_model(const fs::path& file) {
  std::string saved;
  read_or_refuse([&] { saved = write_yaml(SavedModel(load_config(file, {}), {1}).model_file()); });
  if (!saved.empty()) SavedModel(parse_yaml(saved, {}), {1}).model_file();
}

class Target {
 public:
  explicit Target(std::string name) : name_(std::move(name)) {
    set_verbosity(Verbosity::silent);
    registry_->libraries();  // libFuzzer follows only those that are open before it starts
    fs::create_directory(folder_);
    std::ofstream(folder_ / "graph.yaml")
        << "model: {states: [a, b], start: [1, 0], emission: precomputed,"
           " transition: {type: graph, graphviz: input}}";
    if (name_ != "model" && name_ != "graphviz")
      reader_ = registry_->make<Reader>(Setting::text(name_));
  }

  void attempt(std::string_view bytes) const {
    std::ofstream(folder_ / "input", std::ios::binary) << bytes;
    if (reader_) return read_data(*reader_, folder_ / "input");
    open_model(folder_ / (name_ == "model" ? "input" : "graph.yaml"));
  }

 private:
  std::string name_;
  fs::path folder_ = fs::temp_directory_path() / cat("baum-fuzz-", getpid());
  std::unique_ptr<Registry> registry_ = Registry::standard();
  std::unique_ptr<Reader> reader_;
};

const Target& target() {
  const char* const name = std::getenv("BAUM_FUZZ");
  static const Target chosen(name == nullptr ? "model" : name);
  return chosen;
}

}  // namespace
}  // namespace baum

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  baum::target();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  baum::target().attempt({bytes, size});
  return 0;
}
