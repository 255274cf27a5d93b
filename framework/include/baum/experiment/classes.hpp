#pragma once

#include "baum/algorithm/classifier.hpp"
#include "baum/experiment/fitting.hpp"
#include "baum/experiment/tables.hpp"

// One model for each class of sequences: fitting, saving and using them.

namespace baum {

/// Each sequence's class, as `data.classes` has it. By label, that of one with none is empty.
Names classes_of(const Dataset& data, const std::string& source);
/// The distinct ones in order, if they will do for training.
Names distinct_classes(const Dataset& data, const Names& classes, const std::string& source);

struct ClassFit {
  Classifier classifier;  ///< Its priors are the classes' shares of the sequences.
  std::vector<Outcome> outcomes;
};

/// Fits the model of `fitting` to each class's part of `data`, which every process has whole.
ClassFit fit_classes(const Fitting& fitting, const Dataset& data,
                     const Checkpoints& checkpoints = {});

/// A model's file, with the classifier in place of its model.
Setting with_classes(Setting model_file, const Classifier& classifier);

/// A classifier from a config with `classes`.
class SavedClassifier {
 public:
  explicit SavedClassifier(const Setting& config, const Environment& environment = {});

  const Classifier& classifier() const { return classifier_; }
  /// The first class's model, which reads the data for them all.
  const SavedModel& reading() const { return first_; }
  Verdicts classify(const Dataset& data) const;
  Setting model_file() const { return with_classes(first_.model_file(), classifier_); }

 private:
  SavedModel first_;
  Classifier classifier_;
};

/// The table of `baum classify`.
void write_classes(const Classifier& classifier, const Dataset& data, const Verdicts& verdicts,
                   TableWriter& out);

}  // namespace baum
