#pragma once

#include "baum/experiment/classes.hpp"
#include "experiment/assessment.hpp"

// What a run does otherwise when it has `data.classes`.

namespace baum {

/// Refuses data with no classes, and what does not go with them.
void check_classes(const Experiment& experiment);

/// The classes' fits as one: each iteration has the sum of their likelihoods.
Outcome taken_together(const ClassFit& fit);

struct ClassFindings {
  Findings findings;  ///< Judged. Its confusion counts sequences.
  Verdicts verdicts;
};

ClassFindings assess_classes(const Fitting& fitting, const Classifier& classifier,
                             const Dataset& data);

/// Writes each sequence's segments under its likeliest class. Returns the first few of each class.
std::vector<Decoded> write_class_segments(const Setup& setup, const Classifier& classifier,
                                          const Dataset& data, const Verdicts& verdicts,
                                          TableWriter& out);

}  // namespace baum
