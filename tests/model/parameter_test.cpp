#include "support/support.hpp"

namespace baum::test {
namespace {

Values start_from(const std::string& start) {
  const Model model =
      model_from(cat("{states: [a, b, c], emission: gaussian, start: ", start, '}'));
  return table_of(model, "start");
}

std::string refused(const std::string& block) {
  return refusal([&] { model_from(block); });
}

TEST(Distributions, AreTakenNormalisedOrRefused) {
  EXPECT_EQ(notices([] {
              EXPECT_THAT(start_from("[0.1, 0.2, 0.7000000000001]"),
                          ElementsAre(0.1, 0.2, 0.7000000000001));
              expect_close(sum(start_from("[0.1, 0.2, 0.7000009]")), 1, 1e-15);
            }),
            "");
  EXPECT_THAT(notices([] { expect_close(start_from("[0.33, 0.33, 0.33]"), Values(3, 1.0 / 3)); }),
              HasSubstr("sums to 0.99"));
  EXPECT_THAT(notices([] { start_from("[3.33e-1, 0.333, 0.333]"); }), HasSubstr("sums to 0.999"));
  EXPECT_THAT(refusal([] { start_from("[0.999, 0.01, 0]"); }), HasSubstr("sums to 1.009"));
  EXPECT_THAT(refusal([] { start_from("[0.3, 0.3, 0.3]"); }), HasSubstr("sums to 0.9"));
  EXPECT_THAT(refusal([] { start_from("[0.330, 0.330, 0.330]"); }), HasSubstr("sums to 0.99"));
}

TEST(Distributions, NameTheStateWhoseRowIsWrong) {
  EXPECT_THAT(refused("states: [Rainy, Sunny]\nemission:\n  type: categorical\n  probabilities:\n"
                      "    - [0.5, 0.5]\n    - [0.5, 0.4]"),
              AllOf(HasSubstr("test.yaml:6:"), HasSubstr("'Sunny' sums to 0.9")));
  EXPECT_THAT(refused("{states: [a, b], end: [0.1, 0.1], emission: gaussian, transition: "
                      "{probabilities: [[0.5, 0.4], [0.5, 0.5]]}}"),
              HasSubstr("'b', with its end, sums to 1.1"));
}

TEST(Tables, MayBeMapsByName) {
  const Model model = model_from(
      "{states: [a, b], start: {b: 1}, transition: {probabilities: {b: {a: 1}, a: [0.5, 0.5]}},"
      " emission: {type: categorical, probabilities: {b: {y: 1}, a: {x: 0.25, y: 0.75}}}}");
  EXPECT_THAT(table_of(model, "start"), ElementsAre(0, 1));
  EXPECT_THAT(table_of(model, "transition.probabilities"), ElementsAre(0.5, 0.5, 1, 0));
  EXPECT_THAT(model.save()["emission"]["symbols"].as_names(), ElementsAre("y", "x"));
  EXPECT_THAT(table_of(model, "emission.probabilities"), ElementsAre(0.75, 0.25, 1, 0));
}

TEST(Tables, RefuseBadValuesAndShapesAtTheirPosition) {
  const auto emission = [](const std::string& keys) {
    return refused(cat("states: [a, b]\nemission: {", keys, '}'));
  };
  EXPECT_THAT(emission("type: gaussian, variances: [1, -2]"),
              HasSubstr("test.yaml:2:43: variances must be above 0"));
  EXPECT_THAT(emission("type: gaussian, variances: [1, 0]"), HasSubstr("must be above 0"));
  EXPECT_THAT(emission("type: gaussian, means: [.nan, 0]"),
              HasSubstr("2:36: expected a finite number"));
  EXPECT_THAT(emission("type: gaussian, means: [0, -.inf]"), HasSubstr("expected a finite number"));
  EXPECT_THAT(emission("type: gaussian, means: [0, 1, 2]"), HasSubstr("has 3 rows and needs 2"));
  EXPECT_THAT(emission("type: gaussian, means: [[0, 1], [2]]"),
              HasSubstr("'b' has 1 value and needs 2"));
  EXPECT_THAT(emission("type: gaussian, means: [[0, 1], [2, 3]], variances: [1, 1]"),
              HasSubstr("1 column"));
  EXPECT_THAT(emission("type: gaussian, means: {a: 0, bb: 1}"), HasSubstr("did you mean 'b'"));
  EXPECT_THAT(emission("type: categorical, probabilities: [[1.5, -0.5], [1, 0]]"),
              HasSubstr("from 0 to 1, not 1.5"));
  EXPECT_THAT(emission("type: categorical, symbols: [x], probabilities: [[1, 0], [1, 0]]"),
              HasSubstr("needs 1"));
  EXPECT_THAT(emission("type: categorical, probabilities: [[], []]"), HasSubstr("empty row"));
  EXPECT_THAT(refused("{states: 2, emission: gaussian, frozen: [emission.mean]}"),
              HasSubstr("did you mean 'emission.means'"));
  EXPECT_THAT(refused("{states: 2, emission: gaussian, end: [0, 0]}"),
              HasSubstr("no sequence could end"));
}

TEST(Tables, ALoneNumberIsATableOfOne) {
  const Model model = model_from("{states: 1, emission: {type: categorical, probabilities: 1}}");
  EXPECT_THAT(model.save()["emission"]["symbols"].as_names(), ElementsAre("0"));
}

TEST(States, PastTheLimitAreRefusedAtOnce) {
  EXPECT_THAT(refused("{states: 0, emission: gaussian}"), HasSubstr("from 1 to 1000000"));
  EXPECT_THAT(refused("{states: 1e12, emission: gaussian}"), HasSubstr("from 1 to 1000000"));
  EXPECT_THAT(refused("{states: 100000, emission: gaussian}"), HasSubstr("at most 20000 states"));
}

TEST(End, MayBeLeftAsWhatTheRowsLack) {
  const Model model = model_from(
      "{states: 2, end: true, emission: gaussian, transition: {probabilities: [[0.5, 0.5], [0.25, "
      "0.5]]}}");
  EXPECT_THAT(table_of(model, "end"), ElementsAre(0, 0.25));
}

TEST(FreeParameters, LeaveOutFrozenAndForbiddenEntries) {
  const auto count = [](const std::string& keys) {
    return model_from(cat("{states: 3, emission: {type: gaussian, means: [0, 1, 2], variances: [1, "
                          "1, 1]}, ",
                          keys, '}'))
        .free_parameters();
  };
  const std::string in_order =
      "start: [1, 0, 0], transition: {probabilities: [[0.5, 0.5, 0], [0, 0.5, 0.5], ";
  EXPECT_EQ(count("start: [0.2, 0.3, 0.5], transition: {probabilities: [[0.2, 0.3, 0.5], [0.2, "
                  "0.3, 0.5], [0.2, 0.3, 0.5]]}"),
            2 + 6 + 6);
  EXPECT_EQ(count(in_order + "[0, 0, 1]]}"), 2 + 6);
  EXPECT_EQ(count(in_order + "[0, 0, 1]]}, frozen: [emission.means, transition]"), 3);
  EXPECT_EQ(count(in_order + "[0, 0, 0.5]]}, end: [0, 0, 0.5]"), 3 + 6);
  EXPECT_EQ(count(in_order + "[0, 0, 0.5]]}, end: [0, 0, 0.5], frozen: [end, emission]"), 2);
}

}  // namespace
}  // namespace baum::test
