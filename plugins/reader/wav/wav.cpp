// Recordings become mel-frequency cepstral coefficients: a sequence a file, and a step a frame.

#include <array>

#include "baum/runtime/plugin.hpp"
#include "cepstrum.hpp"
#include "deltas.hpp"
#include "resampling.hpp"

namespace baum::wav {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 3> prefix_by_order = {"mfcc", "delta", "acceleration"};

/// 25 ms of a sawtooth, in 8 bits at 8,000 Hz.
std::string example_recording() {
  using namespace std::string_literals;
  std::string bytes =
      "RIFF\xec\0\0\0WAVE"
      "fmt \x10\0\0\0\1\0\1\0\x40\x1f\0\0\x40\x1f\0\0\1\0\x08\0"
      "data\xc8\0\0\0"s;
  for (int sample = 0; sample < 200; ++sample) bytes += static_cast<char>(sample * 16);
  return bytes;
}

std::size_t count_in(const Setting& setting) {
  return static_cast<std::size_t>(setting.as_integer());
}

Analysis analysis_in(const Options& options) {
  const auto rate = static_cast<int>(options["sample_rate"].as_integer());
  const auto samples_in = [&](const char* key, std::size_t least) {
    // Halves go to the even number, as with Python's round.
    const auto samples = static_cast<std::size_t>(std::lrint(options[key].as_number() * rate));
    if (samples < least) {
      options[key].refuse(cat("data.", key, " must span at least ", count_of(least, "sample"),
                              " at ", rate, " Hz"));
    }
    return samples;
  };
  const Analysis analysis{rate, samples_in("window", 4), samples_in("hop", 1),
                          count_in(options["bands"]), count_in(options["coefficients"])};
  if (analysis.coefficients > analysis.bands) {
    throw InputError(cat("data.coefficients (", analysis.coefficients,
                         ") cannot exceed data.bands (", analysis.bands, ")"));
  }
  return analysis;
}

/// Each file gets a new reader, and all those of a run want the same tables.
std::shared_ptr<const Cepstrum> shared_cepstrum(const Analysis& analysis) {
  thread_local std::shared_ptr<const Cepstrum> latest;
  if (!latest || latest->analysis() != analysis) latest = std::make_shared<Cepstrum>(analysis);
  return latest;
}

std::string sequence_name(const fs::path& file) {
  if (file == "-") return {};
  return (fold_case(file.extension().string()) == ".gz" ? file.stem() : file).stem();
}

class WavReader final : public Reader {
 public:
  static Declaration declaration() {
    return {
        .name = "wav",
        .summary =
            "A WAV or FLAC recording, as mel-frequency cepstral coefficients. It offers `mfcc0`, "
            "`mfcc1`..., then `delta0`, `delta1`...",
        .options =
            {{"sample_rate", Type::integer,
              "In Hz. A recording at a higher rate is resampled, and one at a lower is refused.",
              Setting::integer(8000), 100, highest_rate},
             {"window", Type::number, "The length of a frame, in seconds.", Setting::number(0.025),
              0.0001, 1},
             {"hop", Type::number, "From one frame to the next, in seconds.", Setting::number(0.01),
              0.0001, 1},
             {"bands", Type::integer, "How many mel bands cover 0 Hz to half of `sample_rate`.",
              Setting::integer(26), 1, 512},
             {"coefficients", Type::integer, "How many are kept; no more than `bands`.",
              Setting::integer(13), 1, 512},
             {"deltas", Type::integer,
              "1 adds each coefficient's slope over time, and 2 also its second derivative, as "
              "`acceleration0`, `acceleration1`...",
              Setting::integer(1), 0, 2},
             {"delta_width", Type::integer, "The odd number of frames that a delta is fitted to.",
              Setting::integer(9), 3, 99},
             {"columns", Type::names, "The features that are observed. Unset: all."}},
        .example = "{type: wav, sample_rate: 8000, coefficients: 13, deltas: 2}",
        .extensions = {".wav", ".flac"},
        .example_file = example_recording(),
    };
  }

  explicit WavReader(const Options& options)
      : analysis_(analysis_in(options)),
        cepstrum_(shared_cepstrum(analysis_)),
        deltas_(count_in(options["deltas"])),
        delta_width_(count_in(options["delta_width"])) {
    if (delta_width_ % 2 == 0) options["delta_width"].refuse("data.delta_width must be odd");
    if (cepstrum_->has_empty_band()) {
      throw InputError(cat("a window of ", analysis_.window, " samples is too short to resolve ",
                           count_of(analysis_.bands, "band"),
                           "; lower data.bands or raise data.window"));
    }
    for (std::size_t order = 0; order <= deltas_; ++order) {
      for (std::size_t index = 0; index < analysis_.coefficients; ++index)
        offered_.push_back(cat(prefix_by_order[order], index));
    }
    observed_ = options["columns"].is_null() ? offered_ : options["columns"].as_names();
  }

  void read(const fs::path& path, Collector& collector) const override {
    const Position position = Position::in_file(path);
    const std::vector<std::size_t> rows = declare_rows(position, collector);
    const Matrix features = blaming(position, [&] { return features_of(path, !rows.empty()); });
    collector.begin_sequence(sequence_name(path));
    for (std::size_t frame = 0; frame < features.columns(); ++frame) {
      for (std::size_t column = 0; column < rows.size(); ++column)
        collector.put_number(column, features(rows[column], frame));
      collector.end_step();
    }
  }

 private:
  /// For each column that the model wants, its row among the features.
  std::vector<std::size_t> declare_rows(const Position& position, Collector& collector) const {
    Names observed = observed_;
    for (const std::string& covariate : collector.covariates()) std::erase(observed, covariate);
    std::vector<std::size_t> rows;
    for (const ColumnSpec& spec : collector.declare(position, observed)) {
      if (spec.kind != ColumnKind::real)
        collector.refuse("a recording gives real numbers, and the model takes symbols or counts");
      const auto found = std::ranges::find(offered_, spec.name);
      if (found == offered_.end())
        collector.refuse(
            cat("there is no column ", quote(spec.name), suggest(spec.name, offered_)));
      rows.push_back(static_cast<std::size_t>(found - offered_.begin()));
    }
    return rows;
  }

  /// Features by frames. If they are not wanted, it has no rows.
  Matrix features_of(const fs::path& path, bool are_wanted) const {
    Recording recording(path);
    if (recording.rate() < analysis_.rate) {
      throw InputError(cat("it is recorded at ", recording.rate(), " Hz, below data.sample_rate (",
                           analysis_.rate, "), so it lacks the highest bands"));
    }
    if (!are_wanted) {
      while (!recording.next_block().empty()) {
      }
      return {0, analysis_.frames_in(recording.length_at(analysis_.rate))};
    }
    const std::vector<double> samples = samples_at(analysis_.rate, recording);
    const std::size_t frames = analysis_.frames_in(samples.size());
    require_memory(
        static_cast<double>(frames) * (offered_.size() + analysis_.bands) * sizeof(double),
        count_of(frames, "frame"));
    Matrix features(offered_.size(), frames);
    const auto of_order = [&](std::size_t order) {
      return features.tile().band(order * analysis_.coefficients, analysis_.coefficients);
    };
    cepstrum_->compute(samples, of_order(0));
    for (std::size_t order = 1; order <= deltas_; ++order)
      differentiate(of_order(0), order, delta_width_, of_order(order));
    return features;
  }

  Analysis analysis_;
  std::shared_ptr<const Cepstrum> cepstrum_;
  std::size_t deltas_;
  std::size_t delta_width_;
  Names offered_;
  Names observed_;
};

}  // namespace
}  // namespace baum::wav

BAUM_PLUGIN(baum::wav::WavReader)
