// Varadhan and Roland's squared extrapolation. After two updates of EM it leaps along their curve,
// updates once more, and keeps the result only if the objective has not fallen.

#include <cmath>

#include "baum/algorithm/iterative_trainer.hpp"
#include "baum/runtime/plugin.hpp"
#include "extrapolation.hpp"

namespace baum::squarem {
namespace {

/// The bound on a leap grows by this factor when one reaches it, and shrinks when one fails.
constexpr double growth = 4;
/// A shorter leap than this, in steps of EM, is not worth its two passes.
constexpr double shortest = 1.2;

/// Each step is one pass over the data, and `model` is always the best so far.
class LeapingAscent final : public Ascent {
 public:
  LeapingAscent(Model start, const Training& training)
      : Ascent(std::move(start)), training_(training) {
    expect();
  }

  void step(Update& update) override {
    may_stop = false;
    if (landing_) {
      may_stop = try_landing(std::move(*landing_));
      landing_.reset();
    } else if (before_.empty() || is_last_step || !leap()) {
      may_stop = !before_.empty();
      before_ = before_.empty() ? model.values() : std::vector<double>();
      model.update(statistics_, update_ = {});
      expect();
    }
    update = update_;
  }

  bool keep(Snapshot& snapshot) override {
    bool has_leapt = landing_.has_value();
    snapshot.keep(statistics_, update_, before_, longest_, has_leapt);
    if (has_leapt && !landing_) landing_ = Landing{model};
    if (landing_) snapshot.keep(landing_->model, landing_->update, landing_->length);
    return true;
  }

 private:
  /// An update of the point that was leapt to. Only that is a model whose sums can be trusted.
  struct Landing {
    Model model;
    Update update;
    double length;
  };

  void expect() {
    statistics_ = expect_everywhere(model, training_.data, training_);
    log_likelihood = statistics_.log_likelihood();
  }

  /// False if it made no pass, because there is nothing to gain over EM.
  bool leap() {
    Landing landing{model};
    Statistics statistics = statistics_;
    Update second;
    landing.model.update(statistics, second);
    const Extrapolation curve(landing.model, before_, model.values());
    landing.length = std::min(curve.reach(), longest_);
    if (!(landing.length > shortest) || second.unfinished) {
      if (landing.length == longest_) longest_ *= growth;
      return false;
    }
    before_.clear();
    try {
      landing.model.set_values(curve.at(landing.model, landing.length));
      statistics = expect_everywhere(landing.model, training_.data, training_);
      landing.model.update(statistics, landing.update);
      landing_ = std::move(landing);
    } catch (const std::runtime_error&) {  // such as a covariance that is not positive definite
      fall_short(landing.length);
    }
    return true;
  }

  bool try_landing(Landing landing) {
    Statistics statistics;
    double reached = log_zero;
    try {
      statistics = expect_everywhere(landing.model, training_.data, training_);
      reached = statistics.log_likelihood() + landing.model.log_prior();
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): it has reached nothing
    }
    // A leap onto a floor would gain by a spike, which EM might never have come to.
    if (!(reached >= objective()) || landing.update.floored.size() > update_.floored.size()) {
      fall_short(landing.length);
      return false;
    }
    if (landing.length == longest_) longest_ *= growth;
    model = std::move(landing.model);
    update_ = std::move(landing.update);
    statistics_ = std::move(statistics);
    log_likelihood = statistics_.log_likelihood();
    return true;
  }

  void fall_short(double length) { longest_ = std::max(length / growth, 1.0); }

  const Training& training_;
  Statistics statistics_;       ///< Under `model`.
  Update update_;               ///< That gave `model`.
  std::vector<double> before_;  ///< The values that it came from, if a leap is due.
  std::optional<Landing> landing_;
  double longest_ = growth;
};

class Squarem final : public IterativeTrainer {
 public:
  static Declaration declaration() {
    return {.name = "squarem",
            .summary =
                "EM that leaps ahead where it is slow, and never lowers the objective. An "
                "iteration is one pass over the data.",
            .options = options(1000, 1e-5),
            .example = "squarem"};
  }

  using IterativeTrainer::IterativeTrainer;

  std::unique_ptr<Ascent> begin(Model start, const Training& training,
                                Random /*random*/) const override {
    return std::make_unique<LeapingAscent>(std::move(start), training);
  }
};

}  // namespace
}  // namespace baum::squarem

BAUM_PLUGIN(baum::squarem::Squarem)
