// `baum filter` and `baum decode` on standard input.

#include <cmath>
#include <sstream>

#include "support/support.hpp"

namespace baum::test {
namespace {

class Stream : public InFolder {
 protected:
  /// The rows that have come once `input` is written, while the pipe stays open.
  std::string answered(const std::string& arguments, const std::string& input, int rows) const {
    write("input", input);
    return output(cat("rm -f in out; mkfifo in out; baum ", arguments,
                      " <in >out & exec 3>in; cat input >&3; ", "timeout 20 head -n ", rows + 1,
                      " out | tail -n +2 | cut -f 1,2 | xargs"));
  }

  void expect_same_table(const std::string& streamed, const std::string& whole) const {
    std::istringstream ours(output(streamed));
    std::istringstream theirs(output(whole));
    std::size_t cells = 0;
    for (std::string a, b; theirs >> b; ++cells) {
      ASSERT_TRUE(ours >> a);
      if (a != b) expect_close(parse_number(a).value_or(NAN), parse_number(b).value_or(NAN));
    }
    EXPECT_GT(cells, 100);
    EXPECT_TRUE((ours >> std::ws).eof());
  }
};

TEST_F(Stream, AnswersBeforeTheInputEnds) {
  EXPECT_EQ(answered("filter configs/weather.yaml -", "game sleep\ngame eat ", 4),
            "0 0 0 1 1 0 1 1\n");
  EXPECT_EQ(answered("filter configs/weather.yaml - data.join_lines=true", "game\nsleep\n", 2),
            "0 0 0 1\n");
  EXPECT_EQ(answered("filter configs/weather.yaml - data.type=table data.columns=[act]",
                     "sequence,act\na,game\nb,eat\na,eat\n", 3),
            "a 0 b 0 a 1\n");
}

TEST_F(Stream, DecidesEachStateAfterItsLagOrAtTheEndOfItsLine) {
  const std::string decode = "decode configs/weather.yaml - decoder=fixed_lag decoder.lag=2";
  EXPECT_EQ(answered(decode, "game sleep\ngame eat eat ", 3), "0 0 0 1 1 0\n");
  EXPECT_EQ(answered(decode, "game sleep eat\n", 3), "0 0 0 1 0 2\n");
  EXPECT_EQ(answered(decode + " data.join_lines=true", "game\nsleep\neat\neat\n", 2), "0 0 0 1\n");
}

TEST_F(Stream, HoldsStepsToTheirLabelsIfAsked) {
  write("days.csv", "act,sky\ngame,\ngame,Rainy\ngame,\n");
  const std::string options = " data.type=table data.labels=sky --use-labels decoder=fixed_lag";
  EXPECT_THAT(output("baum decode configs/weather.yaml - < days.csv" + options),
              HasSubstr("0\t1\tRainy"));
  EXPECT_THAT(output("baum filter configs/weather.yaml - < days.csv" + options),
              HasSubstr("0\t1\t1\t0"));
  EXPECT_THAT(complaint("echo game | baum filter configs/weather.yaml - --use-labels"),
              HasSubstr("no labels"));
}

TEST_F(Stream, GivesWhatTheFileGives) {
  output("baum sample configs/models/casino.yaml --length 9000 --sequences 5 > rolls.tsv");
  expect_same_table("gzip < rolls.tsv | baum filter configs/models/casino.yaml - data.type=table",
                    "baum filter configs/models/casino.yaml rolls.tsv");
  // Lines longer than one read, with spaces at both ends.
  output(
      "for line in 1 2 3; do printf ' '; tail -n +2 rolls.tsv | cut -f 4 | tr '\\n' ' '; echo; "
      "done > rolls.txt");
  expect_same_table("cat rolls.txt | baum filter configs/models/casino.yaml -",
                    "baum filter configs/models/casino.yaml rolls.txt");
  EXPECT_EQ(output("baum score configs/models/casino.yaml rolls.txt | cut -f 2 | xargs"),
            "steps 45000 45000 45000\n");
}

TEST_F(Stream, AgreesWithMarginalsTooManyForMemory) {
  output(
      "baum sample configs/models/casino.yaml --length 900000 | tail -n +2 | cut -f 4 | tr '\\n' ' "
      "' > rolls.txt");
  output(
      "head -c 2000 rolls.txt > few.txt; baum run configs/casino.yaml 'data={train: few.txt}' "
      "model.states=24 "
      "trainer={type:\\ baum_welch,max_iterations:\\ 1,restarts:\\ 1} --out wide");
  const std::string some_rows = " | sed -n '1~99991p'";
  expect_same_table("baum filter wide - < rolls.txt" + some_rows,
                    "baum filter wide rolls.txt" + some_rows);
  EXPECT_THAT(shell("TMPDIR=absent baum filter wide rolls.txt").err, HasSubstr("TMPDIR"));
}

TEST_F(Stream, KeepsAStateWhoseWeightUnderflows) {
  write("model.yaml",
        "model: {states: 2, transition: {probabilities: [[1, 0], [0, 1]]}, start: [0.5, 0.5],\n"
        "  emission: {type: gaussian, means: [0, 5], variances: [1, 1]}}");
  output("(printf '0 %.0s' {1..100}; printf '5 %.0s' {1..200}) > x.txt");
  expect_same_table("baum filter model.yaml - < x.txt",
                    "baum filter model.yaml x.txt inference=log_space");
}

TEST_F(Stream, ReadsAndRefusesWhatAFileWould) {
  const std::string slowly =
      "for line in '# a' '# b' t,act 1,game 2,eat; do echo \"$line\"; sleep 0.05; done | ";
  EXPECT_EQ(output(slowly +
                   "baum filter configs/weather.yaml - data.type=table data.columns=[act] | wc -l"),
            "3\n");
  write("dna.yaml",
        "model: {states: 1, start: [1], transition: {probabilities: [[1]]}, emission: {type: "
        "categorical, probabilities: [{A: 0.5, C: 0.5}]}}");
  EXPECT_THAT(complaint("printf '>x\\nA\\n>y\\n' | baum filter dna.yaml - data.type=fasta"),
              HasSubstr("'y' is empty"));
  EXPECT_EQ(output("printf 'A C A' | baum filter dna.yaml - data.encoding=windows-1258 | wc -l"),
            "4\n");

  output("echo A C | gzip > one.gz");
  EXPECT_EQ(output("(cat one.gz; head -c 9 /dev/zero; cat one.gz; head -c 9 /dev/zero) | baum "
                   "score dna.yaml - | wc -l"),
            "3\n");
  for (const std::string damage : {"head -c 1 one.gz", "echo text"})
    EXPECT_THAT(complaint(cat("(cat one.gz; ", damage, ") | baum score dna.yaml -")),
                HasSubstr("damaged"));
}

TEST_F(Stream, AnswersAllThatCameBeforeABadValue) {
  for (const std::string command : {"filter", "decode"}) {
    const Completed done = shell(cat("printf 'game eat\\nswim\\n' | baum ", command,
                                     " configs/weather.yaml - decoder=fixed_lag decoder.lag=1"));
    EXPECT_EQ(done.status, 2);
    EXPECT_THAT(done.out, AllOf(HasSubstr("\n0\t0\t"), HasSubstr("\n0\t1\t")));
  }
}

TEST_F(Stream, NamesTheStepOfABadValueFarIn) {
  EXPECT_THAT(
      complaint("(printf 'game\\n%.0s' {1..20000}; printf 'eat %.0s' {1..50000}; echo nap) | "
                "baum filter configs/weather.yaml - > /dev/null"),
      AllOf(HasSubstr("standard input:20001"), HasSubstr("sequence 20000, step 50000")));
  EXPECT_THAT(complaint("baum filter configs/weather.yaml - < /dev/null"), HasSubstr("no data"));
}

}  // namespace
}  // namespace baum::test
