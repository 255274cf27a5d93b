#include <map>
#include <sstream>

#include "support/support.hpp"

namespace baum::test {
namespace {

class Check : public InFolder {
 protected:
  /// By component, the laws that broke with their reasons.
  static std::map<std::string, std::string> findings(const std::string& report) {
    std::map<std::string, std::string> broken;
    std::istringstream lines(report);
    std::string component;
    for (std::string line, reason; std::getline(lines, line);) {
      if (std::isalpha(line[0]) != 0) broken[component = line.substr(line.find(' ') + 1)];
      if (line.starts_with("  BROKEN") && std::getline(lines, reason))
        broken[component] += cat(line, ':', reason, '\n');
    }
    return broken;
  }
};

TEST_F(Check, EveryShippedPluginPasses) {
  int libraries = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(BAUM_BUILD "/lib/baum/plugins")) {
    if (entry.path().extension() != ".so") continue;
    const Completed done = shell(cat("baum check '", entry.path().string(), '\''));
    EXPECT_EQ(done.status, 0) << done.out;
    EXPECT_THAT(done.out, HasSubstr("  ok  "));
    ++libraries;
  }
  EXPECT_GE(libraries, 16);
}

TEST_F(Check, SparseCovariateAndExpandedTransitionsPass) {
  auto broken = findings(shell("baum check " BAUM_FIXTURES "/strangers/strangers.so").out);
  for (const char* name : {"ring", "gated", "aged", "geometric", "twins"})
    EXPECT_EQ(broken.at(name), "");
}

TEST_F(Check, FindsEachPlantedMistakeAndSaysWhichLawBroke) {
  const Completed done = shell("baum check " BAUM_FIXTURES "/mistakes/mistakes.so");
  EXPECT_EQ(done.status, 1);
  const auto broken = findings(done.out);
  for (const char* sound : {"sound", "pair_sound", "steady", "admits_it", "diligent"})
    EXPECT_EQ(broken.at(sound), "");
  const std::map<std::string, std::string> laws = {
      {"bare_example", "must give every parameter"},
      {"crashing", "the sampler matches the density"},
      {"no_constant", "normalising constant"},
      {"wide_sampler", "the sampler matches the density"},
      {"ignores_stride", "`stride` apart"},
      {"skips_a_tail", "any split into blocks"},
      {"overwrites_sums", "merged statistics equal one pass"},
      {"stale_centre", "moved their centre"},
      {"biased_update", "never lowers its objective"},
      {"stale_cache", "`refresh`"},
      {"thaws", "although it was frozen"},
      {"divides_by_zero", "when a state has no data"},
      {"rounds_on_save", "save, load and clone are exact"},
      {"no_missing", "missing values work"},
      {"any_width", "a column too many"},
      {"no_default", "no values"},
      {"adds_to_garbage", "uninitialised"},
      {"wrong_moments", "KnownMoments::variance"},
      {"no_support", "ColumnSpec::least"},
      {"pair_drops_rows", "with one column of a row missing, an update"},
      {"pair_zeroes_rows", "with one column of a row missing, in state 0"},
      {"never_refuses", "impossible sequence"},
      {"inner_paths", "paths hold outer states"},
      {"leaky", "are distributions"},
      {"transposed", "the products agree with the edges"},
      {"two_inner_paths", "each path has one inner path"},
      {"underflows", "whose densities underflow"},
      {"only_filters", "the smoothed marginals"},
      {"forgets_ends", "expected statistics agree"},
      {"not_the_best", "paths agree with enumeration"},
      {"one_too_many", "each path fits its sequence"},
      {"boastful", "log_probability"},
      {"idle", "improves the fit"},
      {"unfreezes", "although it was frozen"},
      {"reports_late", "last reported log-likelihood"},
      {"swallows", "returned as if none had"},
      {"trusting", "other than an InputError"},
  };
  for (const auto& [name, law] : laws) EXPECT_THAT(broken.at(name), HasSubstr(law)) << name;
}

TEST_F(Check, SlipsThatGetPastItAreNamedWhenTheyStrike) {
  write("x.txt", "1 2 -1\n");
  const std::string run = "baum run configs/weather.yaml plugins=[" BAUM_FIXTURES "/mistakes] ";
  EXPECT_THAT(shell(run + "decoder=one_too_many").err,
              HasSubstr("the decoder one_too_many gave a path of 4 states"));
  EXPECT_THAT(
      shell(run + "data.train=x.txt 'model.emission={type: no_support, means: [0, 1, 2]}'").err,
      HasSubstr("no_support gave a log density of NaN for state 'Rainy' at step 2"));
}

TEST_F(Check, TriesTheGivenLibraryEvenIfItsNamesAreInstalled) {
  fs::copy(BAUM_BUILD "/lib/baum/plugins/emission_poisson.so", folder / "copy.so");
  EXPECT_THAT(output("baum check copy.so"), HasSubstr("11 laws held"));
}

TEST_F(Check, RefusesWhatIsNotAPlugin) {
  EXPECT_THAT(complaint("baum check absent.so"), HasSubstr("no such library"));
  EXPECT_THAT(complaint("baum check " BAUM_FIXTURES "/broken/old_abi.so"),
              HasSubstr("built for ABI"));
}

}  // namespace
}  // namespace baum::test
