#pragma once

#include <optional>

#include "baum/algorithm/inference.hpp"

namespace baum {

struct Path {
  Symbols states;  ///< The user's states, one for each step.
  /// log P(path, observations), if the decoder comes by it; `joint_log_probability` gives it too.
  std::optional<double> log_probability;
};

/// One sequence's paths, best first unless they were drawn. There is at least one.
using Paths = std::vector<Path>;

/// What a decoder promises, and `baum check` holds it to.
enum class Claim {
  none,
  likeliest_paths,   ///< Its k paths are the k likeliest.
  likeliest_states,  ///< Each step has its likeliest state, given the whole sequence.
  posterior_draws,   ///< Its paths are independent draws from the posterior.
};

/// Chooses hidden paths.
class Decoder : public Component {
 public:
  ~Decoder() override;

  /// Called when an experiment is assembled. Throws InputError, as `require` does, if the model
  /// lacks something that this decoder needs.
  virtual void check(const Model& /*model*/) const {}
  virtual Claim claim() const { return Claim::none; }
  /// The paths of each sequence. Throws ImpossibleSequence.
  virtual std::vector<Paths> decode(const Problem& problem, const Inference& inference) const = 0;
};

/// An optional ability of a decoder: deciding while a sequence is still coming in.
class OnlineDecoder {
 public:
  /// One sequence in progress. Each call appends the states that it can now decide to `decided`.
  class Decoding {
   public:
    virtual ~Decoding();
    /// Takes `sequence` of the problem as the next piece. Throws ImpossibleSequence.
    virtual void extend(const Problem& problem, std::size_t sequence,
                        std::vector<State>& decided) = 0;
    /// False if the sequence cannot end here.
    virtual bool finish(const Model& model, std::vector<State>& decided) = 0;
  };

  virtual ~OnlineDecoder();
  virtual std::unique_ptr<Decoding> begin() const = 0;
};

/// The words that some text falls into.
struct Analysis {
  struct Word {
    std::string_view text;  ///< A view into the whole.
    State state;
  };

  std::vector<Word> words;
  double log_probability = log_zero;  ///< Of the words and states; `log_zero` if none can be.
};

/// An optional ability of a decoder: finding the observations as well, in raw text.
class TextDecoder {
 public:
  virtual ~TextDecoder();
  /// Spaces part words, and belong to none.
  virtual std::vector<Analysis> analyse(const Model& model, std::span<const std::string> texts,
                                        const Executor& executor) const = 0;
};

/// One path of zeros for each sequence, with room for any state.
std::vector<Paths> blank_paths(const Problem& problem);

/// Refuses so many paths for each sequence, if they cannot fit.
void require_memory_for_paths(const Problem& problem, std::size_t count);

/// `decoder.decode`, with the shape of its result checked, so that a plugin's slip is named.
std::vector<Paths> decode(const Decoder& decoder, const Problem& problem,
                          const Inference& inference);

}  // namespace baum
