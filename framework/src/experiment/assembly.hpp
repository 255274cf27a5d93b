#pragma once

#include "baum/experiment/experiment.hpp"

// What saved models and fits both read from a config.

namespace baum {

Options model_options(const Options& config);
Model make_model(const Registry& registry, const Options& options, const States& states);
/// Throws IncompleteModel if the config leaves them out.
States given_states(const Options& config);
/// `model_file` with what a later fit needs to go on with more data.
Setting with_memory(Setting model_file, const Setting& trainer, const Setting& memory);

}  // namespace baum
