// Viterbi over the states that are still in the running.

#include <cmath>

#include "baum/base/log.hpp"
#include "baum/base/pool.hpp"
#include "baum/runtime/registry.hpp"
#include "search.hpp"

namespace baum::beam {
namespace {

constexpr std::size_t few_states = 256;

class Beam final : public Decoder {
 public:
  static Declaration declaration() {
    return {.name = "beam",
            .summary =
                "Viterbi over the best states of each step alone, for models with thousands. It "
                "may miss the likeliest path.",
            .options = {{"width", Type::integer, "The most states that a step keeps. 0: no limit.",
                         Setting::integer(256), 0, 1e9},
                        {"margin", Type::number,
                         "Drop a state whose log probability is this far behind the best. Unset: "
                         "no limit.",
                         Setting(), 0}},
            .example = "{type: beam, width: 1000, margin: 20}"};
  }

  Beam(const Options& options, const Context& context)
      : viterbi_(context.registry->make<Decoder>(Setting::text("viterbi"), context)) {
    if (const std::int64_t width = options["width"].as_integer(); width > 0) limits_.width = width;
    if (!options["margin"].is_null()) limits_.margin = options["margin"].as_number();
  }

  Claim claim() const override {
    return limits_.width == SIZE_MAX && std::isinf(limits_.margin) ? Claim::likeliest_paths
                                                                   : Claim::none;
  }

  std::vector<Paths> decode(const Problem& problem, const Inference& inference) const override {
    // Where nothing could be dropped, a few states are quicker all together.
    if (problem.model.transition().inner_size() <= std::min(limits_.width, few_states) &&
        std::isinf(limits_.margin))
      return viterbi_->decode(problem, inference);
    std::vector<Paths> results(problem.data.size(), Paths(1));
    problem.executor.for_each(results.size(), [&](std::size_t sequence) {
      searches_.lend(
          [&](Search& search) { results[sequence][0] = find(search, problem, sequence); });
    });
    return results;
  }

 private:
  /// A beam that dies out proves nothing, so it is widened until it gets through or drops nothing.
  Path find(Search& search, const Problem& problem, std::size_t sequence) const {
    for (Limits limits = limits_;; limits = limits.widened()) {
      Search::Result result = search.run(problem, sequence, limits);
      if (result.path) return std::move(*result.path);
      if (!result.has_dropped) throw ImpossibleSequence(problem.data, sequence, result.last_step);
      log_detail(cat("widening the beam, which died out at step ", result.last_step));
    }
  }

  std::unique_ptr<Decoder> viterbi_;
  Limits limits_;
  Pool<Search> searches_;
};

}  // namespace
}  // namespace baum::beam

BAUM_PLUGIN(baum::beam::Beam)
