#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <functional>

#include "baum/experiment/experiment.hpp"

namespace baum::test {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// The shipped plugins and those in fixtures/strangers.cpp.
const Registry& registry();
Setting yaml(const std::string& text);

template <typename Interface>
std::unique_ptr<Interface> make(const std::string& block, std::size_t threads = 1) {
  return registry().make<Interface>(yaml(block), {.threads = threads});
}

const Executor& one_thread();
Model model_from(const Setting& block);
inline Model model_from(const std::string& block) { return model_from(yaml(block)); }

/// A sequence's values, step by step and within a step column by column. NaN is missing.
using Values = std::vector<double>;
/// The columns are the emission's, then the transition's. A symbol is given as its name's number.
Dataset dataset_for(const Model& model, const std::vector<Values>& sequences, std::size_t width = 1,
                    const std::vector<std::vector<State>>& labels = {});

Outcome train(const std::string& trainer, const Model& model, const Dataset& data,
              std::uint64_t seed = 0, const std::string& inference = "scaled");
double total_score(const Model& model, const Dataset& data);
/// One of a model's tables, such as "emission.means", row after row.
Values table_of(const Model& model, const std::string& path);

/// Runs `property` on streams from successive seeds, which a failure prints. BAUM_TEST_SEED sets
/// the first.
void for_many_seeds(int count, const std::function<void(Random&)>& property);
/// Runs `check` on each instruction set that this machine has.
void on_every_target(const std::function<void()>& check);

/// The message of the InputError that `work` throws.
std::string refusal(const std::function<void()>& work);
/// What `work` writes to standard error.
std::string notices(const std::function<void()>& work);

void expect_close(std::span<const double> actual, std::span<const double> expected,
                  double relative = 1e-10, double absolute = 1e-12);
void expect_close(double actual, double expected, double relative = 1e-10);

std::string contents(const fs::path& file);

struct Completed {
  int status;
  std::string out;
  std::string err;
};

/// A scratch folder, with `configs` linked into it and `baum` on the path.
class InFolder : public testing::Test {
 protected:
  InFolder();
  ~InFolder() override;

  fs::path write(const std::string& name, const std::string& text) const;
  Completed shell(const std::string& command) const;
  /// Standard output of a command that must succeed.
  std::string output(const std::string& command) const;
  /// Standard error of a command that must exit with 2.
  std::string complaint(const std::string& command) const;

  fs::path folder;
};

}  // namespace baum::test
