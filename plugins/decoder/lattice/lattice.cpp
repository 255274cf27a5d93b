// Finds the words of raw text and their states together.

#include "baum/data/text_file.hpp"
#include "baum/runtime/registry.hpp"
#include "lexicon.hpp"
#include "search.hpp"

namespace baum::lattice {
namespace {

class Lattice final : public Decoder, public TextDecoder {
 public:
  static Declaration declaration() {
    Option encoding = TextFile::encoding_option();
    encoding.help = "The lexicon's character encoding, by any name that iconv knows.";
    return {.name = "lattice",
            .summary = "The likeliest words and states of text that has no spaces.",
            .options = {{"lexicon", Type::paths,
                         "Files or folders of words, one at the start of each line."},
                        encoding,
                        {"words", Type::block, "The same as a list. A saved model has them so."},
                        {"longest", Type::integer, "The most characters in a word.",
                         Setting::integer(20), 1, SpanDensities::longest_span}},
            .example = "{type: lattice, longest: 12}"};
  }

  Lattice(const Options& options, const Context& context)
      : listed_(std::make_shared<const Names>(
            options["lexicon"].is_null()
                ? options["words"].as_lines()
                : read_lexicon(options["lexicon"], options["encoding"].as_text()))),
        longest_(options["longest"].as_integer()),
        viterbi_(context.registry->make<Decoder>(Setting::text("viterbi"), context)) {}

  void pin(Setting& block) const override {
    if (block["lexicon"].is_null()) return;
    block.set("lexicon", {});
    block.set("words", Setting::lines(*listed_));
  }

  void check(const Model& model) const override {
    densities_of(model);
    if (!model.transition().covariates().empty()) {
      settings().refuse(cat("lattice needs moves that do not depend on the data, and those of ",
                            model.transition().type(), " do"));
    }
  }

  Claim claim() const override { return Claim::likeliest_paths; }

  /// Where the words are given, only their states are left to find.
  std::vector<Paths> decode(const Problem& problem, const Inference& inference) const override {
    return viterbi_->decode(problem, inference);
  }

  std::vector<Analysis> analyse(const Model& model, std::span<const std::string> texts,
                                const Executor& executor) const override {
    constexpr std::size_t share_bytes = 1 << 15;
    std::vector<std::size_t> bounds;
    for (std::size_t index = 0, bytes = share_bytes; index < texts.size();
         bytes += texts[index++].size()) {
      if (bytes < share_bytes) continue;
      bounds.push_back(index);
      bytes = 0;
    }
    bounds.push_back(texts.size());
    std::vector<Analysis> results(texts.size());
    executor.for_each(bounds.size() - 1, [&](std::size_t share) {
      Search search(model.transition(), densities_of(model).scanner(listed_, longest_));
      for (std::size_t index = bounds[share]; index < bounds[share + 1]; ++index)
        results[index] = search.run(texts[index]);
    });
    return results;
  }

 private:
  const SpanDensities& densities_of(const Model& model) const {
    return require<SpanDensities>(model.emission(), *this,
                                  "the densities of spans of text, as word has");
  }

  std::shared_ptr<const Names> listed_;
  std::size_t longest_;
  std::unique_ptr<Decoder> viterbi_;
};

}  // namespace
}  // namespace baum::lattice

BAUM_PLUGIN(baum::lattice::Lattice)
