#include "baum/algorithm/decoder.hpp"

namespace baum {

Decoder::~Decoder() = default;
TextDecoder::~TextDecoder() = default;
OnlineDecoder::~OnlineDecoder() = default;
OnlineDecoder::Decoding::~Decoding() = default;

std::vector<Paths> blank_paths(const Problem& problem) {
  std::vector<Paths> results(problem.data.size());
  for (std::size_t sequence = 0; sequence < results.size(); ++sequence) {
    results[sequence].push_back(
        {Symbols(problem.data[sequence].length, problem.model.states().size())});
  }
  return results;
}

void require_memory_for_paths(const Problem& problem, std::size_t count) {
  const std::size_t per_step = problem.model.states().size() > 128 ? 4 : 1;
  const std::size_t each = problem.data.steps() * per_step + problem.data.size() * 2 * sizeof(Path);
  require_memory(static_cast<double>(count) * static_cast<double>(each),
                 cat(count_of(count, "path"), " for each sequence"));
}

std::vector<Paths> decode(const Decoder& decoder, const Problem& problem,
                          const Inference& inference) {
  std::vector<Paths> results = decoder.decode(problem, inference);
  const auto fail = [&](const std::string& what) {
    throw std::runtime_error(cat("the decoder ", decoder.type(), " gave ", what));
  };
  if (results.size() != problem.data.size())
    fail(cat("paths for ", results.size(), " of ", count_of(problem.data.size(), "sequence")));
  for (std::size_t sequence = 0; sequence < results.size(); ++sequence) {
    if (results[sequence].empty())
      fail("no path for a sequence; if it is impossible, throw ImpossibleSequence");
    for (const Path& path : results[sequence]) {
      if (path.states.size() != problem.data[sequence].length) {
        fail(cat("a path of ", count_of(path.states.size(), "state"), " for ",
                 count_of(problem.data[sequence].length, "observation")));
      }
      const auto [least, most] = path.states.extremes();
      if (least < 0 || most >= std::ssize(problem.model.states())) {
        fail(cat("state ", least < 0 ? least : most, ", and the model has ",
                 problem.model.states().size(), "; paths hold outer states"));
      }
    }
  }
  return results;
}

}  // namespace baum
