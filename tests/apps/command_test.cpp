#include <cmath>
#include <nlohmann/json.hpp>

#include "baum/experiment/yaml.hpp"
#include "support/support.hpp"

namespace baum::test {
namespace {

class Command : public InFolder {
 protected:
  nlohmann::json metrics(const std::string& run = "out") const {
    return nlohmann::json::parse(contents(folder / run / "metrics.json"));
  }
  double number(const std::string& command) const { return std::stod(output(command)); }
  Model fitted() const { return model_from(read_yaml(folder / "out/model.yaml")["model"]); }
};

using Configs = Command;
using RunFolders = Command;

TEST_F(Configs, LambdaPhage) {
  EXPECT_THAT(output("baum run configs/lambda-phage.yaml --out out"),
              AllOf(HasSubstr("-66678.07"), HasSubstr("out/")));
  EXPECT_NEAR(metrics()["train"]["log_likelihood"], -66678.0713, 1e-3);
  EXPECT_EQ(output("tail -n +2 out/segments.tsv | cut -f 3 | xargs"),
            "176 22499 31224 33186 38365 46493 48502\n");
}

TEST_F(Configs, Nile) {
  output("baum run configs/nile.yaml --out out");
  EXPECT_NEAR(metrics()["train"]["log_likelihood"], -629.8045, 1e-3);
  EXPECT_NEAR(metrics()["train"]["aic"], 2 * 629.8045 + 2 * 7, 1e-2);
  EXPECT_NEAR(metrics()["train"]["bic"], 2 * 629.8045 + std::log(100) * 7, 1e-2);
  EXPECT_EQ(contents(folder / "out/segments.tsv"),
            "sequence\tstart\tend\tstate\n0\t0\t28\t1\n0\t28\t100\t0\n");
}

TEST_F(Configs, Weather) {
  EXPECT_THAT(output("baum run configs/weather.yaml"),
              HasSubstr("Sunny Sunny Sunny (probability 0.019208)"));
  expect_close(number("baum decode configs/weather.yaml configs/data/weather.txt --format paths | "
                      "tail -n 1 | cut -f 3"),
               std::log(0.4 * 0.7 * 0.7 * 0.7 * 0.7 * 0.2));
}

TEST_F(Configs, Coins) {
  for (const char* trainer : {"baum_welch", "online_em trainer.batch_size=4"}) {
    output(cat("baum run configs/coins.yaml --out out --replace trainer=", trainer));
    expect_close(table_of(fitted(), "emission.probabilities"), Values{0.8, 0.2, 0.3, 0.7}, 0, 0.03);
    expect_close(table_of(fitted(), "transition.probabilities"), Values{0.95, 0.05, 0.05, 0.95}, 0,
                 0.02);
  }
}

TEST_F(Configs, Casino) {
  output("baum run configs/casino.yaml --out out");
  EXPECT_NEAR(table_of(fitted(), "emission.probabilities")[11], 0.5, 0.03);
  const double right = number(
      "baum decode out configs/data/casino-test.tsv | paste - configs/data/casino-test.tsv |"
      "awk 'NR > 1 && $3 == $6' | wc -l");
  EXPECT_EQ(metrics()["test"]["accuracy"], right / 1200);
  EXPECT_GT(right / 1200, 0.75);
}

TEST_F(Configs, SimulatedDataComesFromTheCommandsThatTheyGive) {
  output(
      "mkdir -p copy/data; grep -h '^#   baum sample' configs/*.yaml | cut -c 5- | sed 's|> "
      "configs|> copy|' | bash");
  EXPECT_EQ(
      output("for file in copy/data/*; do cmp $file configs/${file#copy/} && echo same; done"),
      "same\nsame\nsame\nsame\n");
}

TEST_F(RunFolders, ItsConfigRepeatsTheRunFromAnywhere) {
  output(
      "baum run configs/casino.yaml trainer=baum_welch data.labels=null model.states=2 seed=3 "
      "--out out --threads 1");
  output("mkdir elsewhere; cd elsewhere; baum run ../out/config.yaml --out ../again --threads 2");
  for (const char* file : {"config.yaml", "model.yaml", "segments.tsv"}) {
    EXPECT_EQ(contents(folder / "again" / file), contents(folder / "out" / file));
  }
  EXPECT_EQ(number("tail -n +2 out/history.tsv | wc -l"), metrics()["iterations"]);
}

TEST_F(RunFolders, TheSavedModelGivesTheReportedLikelihood) {
  output("baum run configs/nile.yaml trainer.max_iterations=2 --out out");
  EXPECT_EQ(number("baum score out/model.yaml configs/data/nile.csv | tail -n 1 | cut -f 3"),
            metrics()["train"]["log_likelihood"]);
  EXPECT_EQ(metrics()["stop_reason"], "max_iterations");
}

TEST_F(RunFolders, NothingElseIsEverOverwritten) {
  write("thesis/model.yaml", "mine");
  EXPECT_THAT(complaint("baum run configs/nile.yaml --out thesis --replace"),
              HasSubstr("holds something else"));
  EXPECT_THAT(complaint("baum run configs/nile.yaml --out thesis/model.yaml"),
              HasSubstr("cannot use"));
  EXPECT_EQ(output("ls -A thesis; cat thesis/*"), "model.yaml\nmine");

  output("baum run configs/nile.yaml --out out; baum run configs/nile.yaml --out out");
  EXPECT_THAT(complaint("baum run configs/nile.yaml model.states=3 --out out"),
              HasSubstr("--replace"));
  EXPECT_EQ(fitted().states().size(), 2);
  output("baum run configs/nile.yaml model.states=3 --out out --replace");
  EXPECT_EQ(fitted().states().size(), 3);
}

TEST_F(RunFolders, OtherDataGetsAnotherFolder) {
  const std::string run = "baum run configs/weather.yaml data.train=days.txt;";
  EXPECT_EQ(output(cat("{ echo eat > days.txt;", run, run, "echo game > days.txt;", run,
                       "} > log; ls runs | wc -l")),
            "2\n");
}

TEST_F(RunFolders, AFailureLeavesNoFileBehindAndTheOldRunWhole) {
  write("one.txt", "a\nb\n");
  complaint("baum run configs/lambda-phage.yaml data.train=one.txt --out deep/er");
  EXPECT_FALSE(fs::exists(folder / "deep"));

  output("baum run configs/nile.yaml --out out; cp -r out before");
  const Completed done = shell(
      "trap '' XFSZ; ulimit -f 1; baum run configs/nile.yaml model.states=3 --out out --replace");
  EXPECT_EQ(done.status, 1);
  EXPECT_THAT(done.err, HasSubstr("cannot write"));
  output("diff -r before out");
}

TEST_F(RunFolders, AnImpossibleTestSequenceCostsOnlyItself) {
  write("train.txt", "a b a b\n");
  write("test.txt", "a b\nc a\n");
  const Completed done = shell(
      "baum run configs/lambda-phage.yaml data='{train: train.txt, test: test.txt}' "
      "model.emission.symbols=[a,b,c] --out out");
  EXPECT_EQ(done.status, 0);
  EXPECT_THAT(done.err, HasSubstr("test.txt:2: sequence '1' is impossible"));
  EXPECT_TRUE(metrics()["test"]["log_likelihood"].is_null());
  EXPECT_EQ(output("cut -f 1 out/segments.tsv | uniq | xargs"), "sequence 0\n");
}

TEST_F(RunFolders, TestDataNeedsNoLabels) {
  write("new.csv", "roll\n6\n6\n1\n");
  output("baum run configs/casino.yaml data.test=new.csv --out out");
  EXPECT_EQ(metrics()["test"]["observations"], 3);
  EXPECT_FALSE(metrics()["test"].contains("accuracy"));
}

TEST_F(RunFolders, LargeTablesLieBesideTheModelAndNowhereElse) {
  output("seq 6000 | xargs -n 20 > words.txt");
  output(
      "baum run configs/lambda-phage.yaml data.train=words.txt trainer.max_iterations=2 --out out");
  EXPECT_THAT(contents(folder / "out/model.yaml"),
              HasSubstr("model.yaml.emission.probabilities.npy"));
  output("mv out moved; baum run moved/model.yaml data.train=words.txt trainer=none --out out");
  EXPECT_EQ(metrics()["train"]["log_likelihood"], metrics("moved")["train"]["log_likelihood"]);
  output(
      "cmp moved/model*.npy out/model*.npy; cmp moved/model*.npy out/config*.npy; baum run "
      "out/config.yaml --out again; sed 's|model.yaml.emission|../out/&|' moved/model.yaml > "
      "moved/far.yaml");
  EXPECT_THAT(complaint("baum score moved/far.yaml words.txt"), HasSubstr("must lie beside"));
  EXPECT_THAT(complaint("rm moved/*.npy; baum score moved words.txt"),
              HasSubstr(".npy: cannot open"));
}

TEST_F(Command, AModelRemembersWhichColumnIsWhichAndReadsItsOwnSamples) {
  write("a.tsv", "sequence\tstep\tstate\tx\ty\n0\t0\t0\t1\t100\n0\t1\t0\t2\t300\n");
  write("b.csv", "y,x\n100,1\n300,2\n");
  output("baum run configs/nile.yaml data={train:\\ a.tsv} model.states=1 --out out");
  EXPECT_EQ(output("baum score out a.tsv"), output("baum score out b.csv"));

  write("c.csv", "1,5\n2,25\n4\n");
  output(
      "baum run configs/nile.yaml 'data={train: c.csv, decimal: comma, header: false, columns: "
      "state}' model.states=1 --out c");
  EXPECT_THAT(output("baum sample c --length 9 > s.tsv; baum score c s.tsv"), HasSubstr("0\t9"));
}

// The oldest folders are also fitted again to the same result; test_stored.py opens them all.
TEST_F(RunFolders, OfFormat1StillOpen) {
  for (const auto& [name, data] : {std::pair("nile", "nile.csv"), {"casino", "casino-train.tsv"}}) {
    const std::string stored = cat(BAUM_SOURCE "/tests/fixtures/format-1/", name);
    expect_close(number(cat("baum score ", stored, " configs/data/", data,
                            " | awk '{ total += $3 } END { printf \"%.10f\", total }'")),
                 metrics(stored)["train"]["log_likelihood"]);
    output(cat("baum run ", stored, "/config.yaml --out ", name));
    expect_close(metrics(name)["train"]["log_likelihood"].get<double>(),
                 metrics(stored)["train"]["log_likelihood"], 1e-6);
  }
}

TEST_F(Command, NewDataIsReadByItsOwnExtension) {
  write("odd.txt", "id;x\np;a\np;b\n");
  output(
      "baum run configs/lambda-phage.yaml data='{train: odd.txt, type: table, columns: x, "
      "sequence: id}' --out out");
  write("new.fa", ">r\nA\n");
  EXPECT_THAT(
      output("baum score out odd.txt; baum score out new.fa; printf 'x\\na\\n' | baum score out -"),
      AllOf(HasSubstr("p\t2"), HasSubstr("r\t1"), HasSubstr("0\t1")));
  EXPECT_THAT(output("echo a b a | baum score out - data.type=text"), HasSubstr("0\t3"));
  EXPECT_THAT(complaint("baum score out new.fa data.split=words"),
              HasSubstr("belongs to the reader text"));
}

TEST_F(Command, FoldersAndListsOfFilesAreRead) {
  write("parts/b.txt", "eat\n");
  write("parts/a.txt", "game game\n");
  write("parts/.hidden", "junk");
  write("parts/a.txt.index", "junk");
  EXPECT_EQ(output("baum score configs/weather.yaml parts | cut -f 1,2 | xargs"),
            "sequence steps 0 2 1 1\n");
  output("baum run configs/weather.yaml data.train=[parts,configs/data/weather.txt] --out out");
  EXPECT_EQ(metrics()["train"]["observations"], 6);
}

TEST_F(Command, AwkwardNamesSurviveASampleAndShiftNoColumn) {
  write(
      "m.yaml",
      R"(model: {states: ["a\tb", "c\nd"], start: [0.5, 0.5], transition: {probabilities: [[0.5, 0.5], [0.5, 0.5]]},
    emission: {type: categorical, symbols: [NA, "\"", " ", "x\ty", "1.0", "1"], probabilities: [[0.25, 0.25, 0.5, 0, 0, 0], [0, 0, 0, 0.5, 0.25, 0.25]]}})");
  output("baum sample m.yaml --length 200 --sequences 2 > s.tsv");
  output("baum run m.yaml data.train=s.tsv data.labels=state trainer=none --out out");
  EXPECT_EQ(metrics()["train"]["observations"], 400);
  EXPECT_EQ(metrics()["train"]["accuracy"], 1.0);
  EXPECT_EQ(output("baum decode m.yaml s.tsv --format bed | cut -f 4 | sort -u | xargs"),
            "a_b c_d\n");
}

TEST_F(Command, MistakesExitWithTwoAndSayWhatIsWrong) {
  write("bad.yaml",
        "data: {train: configs/data/nile.csv, columns: volume}\nmodel:\n  states: 2\n  emision: "
        "gaussian\n");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "Usage"},
      {"scor", "did you mean 'score'"},
      {"run", "CONFIG is missing"},
      {"run absent.yaml", "absent.yaml: cannot open"},
      {"run bad.yaml", "bad.yaml:4:12: model has no key 'emision'; did you mean 'emission'"},
      {"run configs/data/nile.csv", "expected a YAML map"},
      {"run configs/nile.yaml states 3", "KEY=VALUE"},
      {"run configs/nile.yaml --thread 2", "--thread"},
      {"run configs/nile.yaml --threads -1", "at least 1"},
      {"run configs/nile.yaml trainer=baum_welsh", "did you mean 'baum_welch'"},
      {"run configs/nile.yaml trainer=none", "incomplete"},
      {"run configs/nile.yaml data.colums=[x]", "did you mean 'columns'"},
      {"run configs/nile.yaml data.train=absent.csv", "absent.csv"},
      {"run configs/nile.yaml model.states=null", "give model.states"},
      {"run configs/nile.yaml model.emission.means=[[1,2],[3,4]]", "takes 2 columns"},
      {"score configs/nile.yaml configs/data/nile.csv", "model.emission.means"},
      {"score configs/weather.yaml absent.txt", "absent.txt: cannot open"},
      {"decode configs/weather.yaml configs/data/weather.txt --format path",
       "did you mean 'paths'"},
      {"forecast configs/weather.yaml configs/data/weather.txt", "--steps"},
      {"sample configs/weather.yaml --length 0", "at least 1"},
      {"sample configs/weather.yaml --length 1 trainer=nonsense", "nonsense"},
      {"sample configs/weather.yaml --length 1 data.colums=[x]", "did you mean 'columns'"},
      {"run configs/coins.yaml data.train=configs/data/nile.csv data.columns=volume "
       "data.sequence=yaer",
       "yaer"},
      {"plugins emission gauss", "did you mean 'gaussian'"},
  };
  for (const auto& [arguments, cause] : cases)
    EXPECT_THAT(complaint("baum " + arguments), HasSubstr(cause));
  write("later.yaml", "format: 2\nnew_key: 1\n");
  EXPECT_THAT(complaint("baum sample later.yaml --length 1"), HasSubstr("later release"));
}

TEST_F(Command, AFullDiskIsAFailure) {
  EXPECT_EQ(shell("baum sample configs/weather.yaml --length 5 > /dev/full").status, 1);
}

TEST_F(Command, NoticesGoToStandardErrorUnlessQuiet) {
  const std::string command =
      "baum sample configs/weather.yaml --length 1 model.start=[0.33,0.33,0.33]";
  EXPECT_THAT(shell(command).err, HasSubstr("normalised"));
  EXPECT_EQ(shell(command + " --quiet").err, "");
  EXPECT_THAT(output(command), testing::StartsWith("sequence\tstep\tstate\tsymbol\n"));
}

// Damaged configs and data may be accepted or refused, but nothing else.
TEST_F(Command, DamagedFilesNeverCrash) {
  output("baum run configs/nile.yaml --out out");
  const std::string model = contents(folder / "out/model.yaml");
  const std::string table = contents(folder / "configs/data/nile.csv").substr(0, 90);
  for_many_seeds(150, [&](Random& random) {
    const auto damaged = [&](std::string text) {
      const Names pieces = {"",      "[", "]", ":",  "\n",   "\"",  ",", "-",
                            "1e308", "{", "~", "\t", "\xff", "&a ", "*a"};
      return text.replace(random.below(text.size()), random.below(8),
                          pieces[random.below(pieces.size())]);
    };
    const bool in_model = random.below(2) == 0;
    write("m.yaml", in_model ? damaged(model) : model);
    write("d.csv", in_model ? table : damaged(table));
    const Completed done = shell("baum smooth m.yaml d.csv");
    EXPECT_THAT(done.status, testing::AnyOf(0, 2)) << done.err;
    EXPECT_THAT(done.out, Not(HasSubstr("nan")));
  });
}

/// Public data that the project may not ship. BAUM_DATA names its folder.
class PublicData : public Command {
 protected:
  void SetUp() override {
    const char* const data = std::getenv("BAUM_DATA");
    if (data == nullptr) GTEST_SKIP() << "BAUM_DATA is not set";
    fs::create_directory_symlink(fs::absolute(data), folder / "data");
  }
};

TEST_F(PublicData, Geyser) {
  const std::string run =
      "baum run configs/nile.yaml data.train=data/old-faithful/geyser.csv --out out --replace ";
  output(run + "data.columns=[waiting]");
  EXPECT_NEAR(metrics()["train"]["log_likelihood"], -1092.3995, 1e-3);
  expect_close(table_of(fitted(), "emission.means"), Values{59.15, 82.48}, 0, 0.01);
  output(run + "data.columns=[duration] model.states=3");
  EXPECT_THAT(table_of(fitted(), "emission.variances"), testing::Each(testing::Gt(1e-3)));
}

TEST_F(PublicData, TextbookCasino) {
  output(
      "baum run configs/models/casino.yaml data.train=data/textbook/casino.csv data.labels=die "
      "trainer=none "
      "model.states=[F,L] "
      "model.emission.probabilities='[[0.1666667,0.1666667,0.1666667,0.1666667,0.1666667,0.1666667]"
      ","
      "[0.1,0.1,0.1,0.1,0.1,0.5]]' --out out");
  EXPECT_NEAR(metrics()["train"]["log_likelihood"], -516.92771, 1e-5);
  EXPECT_EQ(metrics()["train"]["accuracy"], 272.0 / 300);
}

TEST_F(PublicData, EnglishLettersFallIntoStatesThatAlternate) {
  output("tr A-Z a-z < data/english-text/carroll-alice.txt | tr -cs a-z _ > letters.txt");
  output(
      "baum run configs/lambda-phage.yaml data.train=letters.txt data.split=characters --out out");
  EXPECT_GT(metrics()["train"]["log_likelihood"], -367'000);
}

}  // namespace
}  // namespace baum::test
