#include "support/support.hpp"

#include <hwy/targets.h>
#include <sys/wait.h>

#include <cmath>
#include <fstream>

#include "baum/base/kernels.hpp"
#include "baum/experiment/config.hpp"
#include "baum/experiment/yaml.hpp"

namespace baum::test {

const Registry& registry() {
  static const auto all = Registry::standard({BAUM_FIXTURES "/strangers"});
  return *all;
}

Setting yaml(const std::string& text) { return parse_yaml(text, Position::in_file("test.yaml")); }

const Executor& one_thread() {
  static const auto executor = make<Executor>("threads");
  return *executor;
}

Model model_from(const Setting& block) {
  Setting config = Setting::map();
  config.set("model", block);
  return Setup(registry(), Options(config_schema(), config, "test"), States::from(block["states"]),
               {1})
      .model;
}

Dataset dataset_for(const Model& model, const std::vector<Values>& sequences, std::size_t width,
                    const std::vector<std::vector<State>>& labels) {
  Collector collector(model.request(true));
  collector.declare({}, numbered(width - collector.covariates().size()));
  for (std::size_t index = 0; index < sequences.size(); ++index) {
    collector.begin_sequence();
    for (std::size_t step = 0; step < sequences[index].size() / width; ++step) {
      for (std::size_t column = 0; column < width; ++column) {
        collector.put_number(column, sequences[index][step * width + column]);
      }
      if (!labels.empty() && labels[index][step] >= 0)
        collector.put_label(model.states()[labels[index][step]]);
      collector.end_step();
    }
  }
  return std::move(collector).finish();
}

Outcome train(const std::string& trainer, const Model& model, const Dataset& data,
              std::uint64_t seed, const std::string& inference) {
  return fit(*make<Trainer>(trainer), model,
             {data, *make<Inference>(inference), one_thread(), Random(seed)});
}

double total_score(const Model& model, const Dataset& data) {
  return sum(make<Inference>("scaled")->score({model, data, one_thread()}));
}

Values table_of(const Model& model, const std::string& path) {
  const Setting block = model.save();
  const std::size_t dot = path.find('.');
  const Setting& table =
      dot == path.npos ? block[path] : block[path.substr(0, dot)][path.substr(dot + 1)];
  Values values;
  for (const Setting& row : table.items()) {
    for (const Setting& value : row.as_items()) values.push_back(value.as_number());
  }
  return values;
}

void for_many_seeds(int count, const std::function<void(Random&)>& property) {
  const char* const given = std::getenv("BAUM_TEST_SEED");
  const int first = given != nullptr ? std::stoi(given) : 0;
  for (int seed = first; seed < first + count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(cat("BAUM_TEST_SEED=", seed));
    Random random(seed);
    property(random);
  }
}

void on_every_target(const std::function<void()>& check) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    SCOPED_TRACE(hwy::TargetName(target));
    EXPECT_EQ(simd_target(), hwy::TargetName(target));
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

std::string refusal(const std::function<void()>& work) {
  try {
    work();
  } catch (const InputError& error) {
    return error.what();
  }
  ADD_FAILURE() << "nothing was refused";
  return {};
}

std::string notices(const std::function<void()>& work) {
  testing::internal::CaptureStderr();
  work();
  return testing::internal::GetCapturedStderr();
}

void expect_close(std::span<const double> actual, std::span<const double> expected, double relative,
                  double absolute) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t index = 0; index < actual.size(); ++index) {
    if (actual[index] == expected[index]) continue;  // infinities too
    ASSERT_TRUE(std::isfinite(expected[index])) << actual[index] << " at " << index;
    ASSERT_NEAR(actual[index], expected[index], absolute + relative * std::abs(expected[index]))
        << "at " << index;
  }
}

void expect_close(double actual, double expected, double relative) {
  expect_close(Values{actual}, Values{expected}, relative);
}

std::string contents(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return text.str();
}

InFolder::InFolder() {
  std::string name = fs::temp_directory_path() / "baum-test-XXXXXX";
  folder = mkdtemp(name.data());
  fs::create_directory_symlink(BAUM_SOURCE "/configs", folder / "configs");
}

InFolder::~InFolder() { fs::remove_all(folder); }

fs::path InFolder::write(const std::string& name, const std::string& text) const {
  fs::create_directories((folder / name).parent_path());
  std::ofstream(folder / name, std::ios::binary) << text;
  return folder / name;
}

Completed InFolder::shell(const std::string& command) const {
  write(".command",
        cat("set -eo pipefail\nPATH=\"" BAUM_BUILD "/bin:$PATH\"\n"
            "export OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo\n"
            "export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_ALLOW_RUN_AS_ROOT=1\n"
            "export OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1\n"
            "export PREFIX=$PWD/prefix CXX='" BAUM_CXX "' CXXFLAGS='" BAUM_CXX_FLAGS "'\n",
            command, '\n'));
  const int status = std::system(
      cat("cd '", folder.string(), "' && bash .command >.out 2>.err </dev/null").c_str());
  return {WEXITSTATUS(status), contents(folder / ".out"), contents(folder / ".err")};
}

std::string InFolder::output(const std::string& command) const {
  const Completed done = shell(command);
  EXPECT_EQ(done.status, 0) << command << '\n' << done.err;
  return done.out;
}

std::string InFolder::complaint(const std::string& command) const {
  const Completed done = shell(command);
  EXPECT_EQ(done.status, 2) << command << '\n' << done.err;
  return done.err;
}

}  // namespace baum::test
