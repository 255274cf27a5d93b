// Paths drawn from the posterior.

#include "baum/algorithm/path_sampling.hpp"
#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

class SampledPaths final : public Decoder {
 public:
  static Declaration declaration() {
    return {.name = "sampled",
            .summary = "Paths drawn independently from the posterior, as the `seed` fixes them.",
            .options = {{"paths", Type::integer, "How many for each sequence.", Setting::integer(1),
                         1, 10'000'000}},
            .example = "{type: sampled, paths: 20}"};
  }

  SampledPaths(const Options& options, const Context& context)
      : count_(options["paths"].as_integer()), seed_(context.seed) {}

  Claim claim() const override { return Claim::posterior_draws; }

  std::vector<Paths> decode(const Problem& problem, const Inference& inference) const override {
    return draw_paths(problem, inference, count_, seed_);
  }

 private:
  std::size_t count_;
  std::uint64_t seed_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::SampledPaths)
