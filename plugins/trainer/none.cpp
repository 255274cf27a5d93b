// Leaves the model as it was given.

#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

class NoTraining final : public Trainer {
 public:
  static Declaration declaration() {
    return {.name = "none",
            .summary = "Only evaluates. Every parameter must be given.",
            .example = "none"};
  }

  bool learns() const override { return false; }

  Outcome train(Model model, const Training& /*training*/) const override {
    return {std::move(model), {{.stop_reason = "not_trained"}}};
  }
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::NoTraining)
