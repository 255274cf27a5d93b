#include "baum/experiment/config.hpp"

#include "baum/experiment/yaml.hpp"
#include "support/support.hpp"

namespace baum::test {
namespace {

std::string refused(const std::string& text) {
  return refusal([&] { yaml(text); });
}

Setting overridden(const std::string& text, const Names& overrides) {
  Setting config = yaml(text);
  for (const std::string& assignment : overrides) apply_override(config, assignment);
  return config;
}

TEST(Yaml, NamesThePlaceOfEachMistake) {
  EXPECT_EQ(refused("a: 1\nb: 2\na: 3"), "test.yaml:3:1: the key 'a' is repeated");
  EXPECT_THAT(refused("a: 1\nb: [1, 2\nc: 3"),
              testing::ContainsRegex("test.yaml:3:.*not valid YAML"));
  EXPECT_THAT(refused("a: 1\n---\nb: 2"), HasSubstr("one YAML document"));
  EXPECT_THAT(refused(","), HasSubstr("one YAML document"));
  EXPECT_THAT(refused("[1]: 2"), HasSubstr("found a list"));
}

TEST(Yaml, RefusesBombsQuickly) {
  std::string bomb = "a0: &a0 [1, 1]\n";
  for (int level = 1; level < 60; ++level)
    bomb += cat('a', level, ": &a", level, " [*a", level - 1, ", *a", level - 1, "]\n");
  EXPECT_THAT(refused(bomb), HasSubstr("limit of 1000000"));
  EXPECT_THAT(refused("&a [*a]"), HasSubstr("its own container"));
  EXPECT_THAT(refused(std::string(10'000, '[')), HasSubstr("limit of 64"));
}

TEST(Yaml, FollowsAliasesAndMerges) {
  EXPECT_EQ(yaml("{base: &b {x: 1, y: 2}, more: {y: 3, <<: *b}}")["more"], yaml("{y: 3, x: 1}"));
}

TEST(Yaml, AnyNameSurvivesWriting) {
  const Names names = {"no", "on", "y",    "null", "~",      "010", "1e3",  "a: b",
                       "\"", "'",  "#",    "- x",  "",       " ",   "a\tb", "a\nb",
                       "\\", "<<", "晴れ", "\x7f", "\u2028", "😀"};
  Setting map = Setting::map();
  for (const std::string& name : names) map.append(name, Setting::list(Names{name}));
  const std::string text = write_yaml(map);
  EXPECT_EQ(yaml(text).keys(), names);
  for (const std::string& name : names) EXPECT_THAT(yaml(text)[name].as_names(), ElementsAre(name));
  EXPECT_THAT(text, AllOf(HasSubstr("[\"no\"]"), HasSubstr("[\"010\"]"), HasSubstr("[\"y\"]"),
                          Not(HasSubstr("\x7f"))));
}

TEST(Overrides, ReachIntoBlocksAndBareNames) {
  EXPECT_EQ(overridden("{model: {states: 2}}", {"model.states=[a,b]", "data.columns=[x]"}),
            yaml("{model: {states: [a, b]}, data: {columns: [x]}}"));
  EXPECT_EQ(overridden("{trainer: online_em}", {"trainer.decay=1"}),
            yaml("{trainer: {type: online_em, decay: 1}}"));
}

TEST(Overrides, ChangingATypeDropsItsOldParameters) {
  const std::string config = "{trainer: {type: online_em, decay: 1}}";
  EXPECT_EQ(overridden(config, {"trainer=none"}), yaml("{trainer: {type: none}}"));
  EXPECT_EQ(overridden(config, {"trainer.type=none"}), yaml("{trainer: {type: none}}"));
  EXPECT_EQ(overridden(config, {"trainer=online_em"}), yaml(config));
  EXPECT_EQ(overridden(config, {"trainer.restarts=2", "trainer=baum_welch"}),
            yaml("{trainer: {restarts: 2, type: baum_welch}}"));
  EXPECT_EQ(overridden("{trainer: {restarts: 2}}", {"trainer=none"}),
            yaml("{trainer: {type: none}}"));
  EXPECT_EQ(overridden("{data: {train: a}}", {"data.type=table"}),
            yaml("{data: {train: a, type: table}}"));
}

TEST(Overrides, MistakesQuoteTheOverride) {
  for (const char* bad : {"seed.x=1", "=1", "a..b=1", "a=[1"}) {
    EXPECT_THAT(refusal([&] { overridden("{seed: 1}", {bad}); }),
                HasSubstr(cat("override '", bad)));
  }
}

}  // namespace
}  // namespace baum::test
