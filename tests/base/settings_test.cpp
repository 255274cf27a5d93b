#include <bit>
#include <cmath>

#include "support/support.hpp"

namespace baum::test {
namespace {

const Schema schema = {
    {"size", Type::integer, "", Setting::integer(3), 1, 10},
    {"rate", Type::number, ""},
    {.name = "mode", .fallback = Setting::text("fast"), .choices = {"fast", "slow"}},
    {"names", Type::names, ""},
};

std::string refused(const std::string& block) {
  return refusal([&] { Options(schema, yaml(block), "thing"); });
}

TEST(Options, FillInDefaults) {
  const Options options(schema, yaml("{rate: 1e-3, names: solo}"), "thing");
  EXPECT_EQ(options["size"].as_integer(), 3);
  EXPECT_EQ(options["rate"].as_number(), 0.001);
  EXPECT_THAT(options["names"].as_names(), ElementsAre("solo"));
  EXPECT_THROW(options["undeclared"], std::logic_error);
}

TEST(Options, NameThePlaceAndTheCause) {
  EXPECT_EQ(refused("rate: 1\nsise: 2"),
            "test.yaml:2:7: thing has no key 'sise'; did you mean 'size'?");
  EXPECT_THAT(refused("zzzzzz: 2"), HasSubstr("the choices are size, rate, mode, names"));
  EXPECT_THAT(refused("size: 11"), HasSubstr("size must be a whole number from 1 to 10, not '11'"));
  EXPECT_THAT(refused("size: 2.5"), HasSubstr("not '2.5'"));
  EXPECT_THAT(refused("mode: quick"), HasSubstr("one of fast, slow"));
  EXPECT_THAT(refused("names: [a, b, a]"), HasSubstr("1:15: 'a' is repeated"));
  for (const char* number : {".nan", ".inf", "nan", "inf", "1e999", "0x10", "1,5", "[1]"}) {
    EXPECT_THAT(refused(cat("rate: ", number)), HasSubstr("rate must be a number")) << number;
  }
}

TEST(Setting, LeadingZerosAreDecimal) { EXPECT_EQ(yaml("010").as_integer(), 10); }

TEST(Setting, NumbersReadBackToTheBitAndAlwaysHaveAPoint) {
  for_many_seeds(2000, [](Random& random) {
    const auto value = std::bit_cast<double>(std::uint64_t{random.below(SIZE_MAX)});
    if (!std::isfinite(value)) return;
    EXPECT_EQ(Setting::number(value).as_number(), value);
    EXPECT_THAT(Setting::number(value).as_text(), HasSubstr("."));
  });
  EXPECT_EQ(Setting::number(1e-5).as_text(), "1.0e-05");
  EXPECT_EQ(Setting::number(5e-324).as_number(), 5e-324);
}

TEST(Text, MessagesShowControlCharactersAsText) {
  EXPECT_EQ(quote("a\033[2J\n"), "'a\\x1b[2J\\x0a'");
}

TEST(Random, ChildrenDoNotDependOnWhatWasDrawn) {
  Random used(5);
  used.normal();
  EXPECT_EQ(used.child(1).uniform(), Random(5).child(1).uniform());
  EXPECT_NE(used.child(1).uniform(), used.child(2).uniform());
  EXPECT_NE(Random(1).child(0).uniform(), Random(0).child(1).uniform());
}

}  // namespace
}  // namespace baum::test
