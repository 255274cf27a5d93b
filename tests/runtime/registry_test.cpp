#include "support/support.hpp"

namespace baum::test {
namespace {

const fs::path shipped = BAUM_BUILD "/lib/baum/plugins";

class Loader : public InFolder {
 protected:
  static std::string rejection_of(const fs::path& file) {
    Registry registry;
    registry.search(file);
    EXPECT_TRUE(registry.libraries().at(0).offers.empty());
    return registry.libraries().at(0).rejection;
  }
  static std::string rejection_of_broken(const std::string& name) {
    return rejection_of(BAUM_FIXTURES "/broken/" + name + ".so");
  }
};

TEST_F(Loader, RejectsEachBrokenLibraryWithItsReason) {
  EXPECT_THAT(rejection_of_broken("no_entry"), HasSubstr("not a baum plugin"));
  EXPECT_THAT(rejection_of_broken("old_abi"), HasSubstr(cat("built for ABI ", abi_version + 41)));
  EXPECT_THAT(rejection_of_broken("other_library"), HasSubstr("libother++"));
  EXPECT_THAT(rejection_of_broken("unresolved"),
              testing::EndsWith("a_function_that_no_library_has"));
  EXPECT_THAT(rejection_of_broken("throws"), HasSubstr("no licence server"));
  EXPECT_THAT(rejection_of_broken("null_descriptor"), HasSubstr("returned nothing"));
  EXPECT_THAT(rejection_of(write("text.so", std::string(200, 'x'))),
              HasSubstr("invalid ELF header"));
  EXPECT_THAT(rejection_of(write("empty.so", "")), HasSubstr("too short"));
  EXPECT_THAT(rejection_of(write("half.so", contents(shipped / "reader_text.so").substr(0, 9000))),
              HasSubstr("cut short"));
}

TEST_F(Loader, BrokenLibrariesDoNotStopTheRest) {
  const std::string path = "BAUM_PLUGIN_PATH=" BAUM_FIXTURES "/broken ";
  EXPECT_THAT(output(path + "baum run configs/weather.yaml"), HasSubstr("Sunny Sunny Sunny"));
  EXPECT_THAT(output(path + "baum plugins"),
              AllOf(HasSubstr("baum_welch"), HasSubstr("old_abi.so: it was built")));
  EXPECT_THAT(complaint(path + "baum run configs/weather.yaml decoder=mine"),
              HasSubstr("old_abi.so"));
}

TEST_F(Loader, ANameDefinedTwiceNamesBothFiles) {
  fs::copy(shipped / "decoder_viterbi.so", folder / "copy.so");
  EXPECT_THAT(
      complaint("baum run configs/weather.yaml plugins=[copy.so]"),
      AllOf(HasSubstr("defined twice"), HasSubstr("copy.so"), HasSubstr("decoder_viterbi.so")));
  output(cat("baum run configs/weather.yaml plugins=[", shipped.string(),
             ']'));  // the same file is no clash
}

TEST_F(Loader, OpensOnlyTheLibrariesThatAreWanted) {
  const Completed done =
      shell("baum score configs/weather.yaml configs/data/weather.txt --verbose");
  EXPECT_THAT(done.err, AllOf(HasSubstr("emission_categorical.so"), Not(HasSubstr("gaussian")),
                              Not(HasSubstr("trainer_")), Not(HasSubstr("reader_table"))));
}

TEST_F(Loader, AStaleManifestHidesNothing) {
  fs::copy(BAUM_FIXTURES "/strangers/strangers.so", folder / "mine.so");
  write("mine.manifest", "decoder gone\n");
  Registry registry;
  registry.search(folder);
  EXPECT_EQ(registry.make<Executor>(yaml("twins"))->processes(), 2);
}

TEST_F(Loader, NeverSearchesTheWorkingDirectoryNorWhereAModelFileSays) {
  fs::copy(BAUM_FIXTURES "/strangers/strangers.so", folder / "mine.so");
  write("model.yaml",
        contents(folder / "configs/models/coins.yaml") + "plugins: [.]\nexecutor: twins\n");
  EXPECT_THAT(complaint("BAUM_PLUGIN_PATH=:: baum sample model.yaml --length 1"),
              AllOf(HasSubstr("unknown executor 'twins'"), HasSubstr("cannot load libraries")));
  output("baum sample model.yaml --length 1 plugins=[.]");
  output("baum run model.yaml data.train=configs/data/coins.tsv trainer=none");
}

TEST_F(Loader, AnInstallCanMoveAndTheFrameworkAloneOffersNothing) {
  output(BAUM_CMAKE " --install " BAUM_BUILD " --prefix first && mv first second");
  EXPECT_THAT(output("second/bin/baum plugins"),
              AllOf(HasSubstr("second/"), Not(HasSubstr(BAUM_BUILD))));
  EXPECT_THAT(output("second/bin/baum run second/share/baum/configs/nile.yaml"),
              HasSubstr("-629.80"));
  EXPECT_EQ(output("find second -path '*/plugins/*' -type f -delete; second/bin/baum plugins"), "");
}

TEST_F(Loader, AMissingSystemLibraryStopsTheBuildWithTheCommandThatInstallsIt) {
  const Completed done =
      shell(BAUM_CMAKE
            " -S " BAUM_SOURCE
            " -B build -DCMAKE_DISABLE_FIND_PACKAGE_TBB=ON -DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON");
  EXPECT_NE(done.status, 0);
  EXPECT_THAT(done.err, HasSubstr("sudo apt-get install libhwy-dev libtbb-dev\n"));
}

TEST(Declarations, EveryExampleIsAccepted) {
  for (const std::string& kind : Registry::kinds()) {
    for (const Offer* offer : registry().offers(kind)) {
      Setting block = yaml(offer->declaration.example);
      EXPECT_EQ((block.is_map() ? block["type"] : block).as_text(), offer->declaration.name);
      if (!block.is_map()) block = Setting::map();
      block.erase("type");
      EXPECT_NE(
          offer->make(Options(offer->declaration.options, block, kind), {{States(2)}, &registry()}),
          nullptr);
    }
  }
}

TEST(Threads, ReportTheFailureThatOneThreadWouldMeet) {
  const auto executor = make<Executor>("threads", 4);
  for (int repeat = 0; repeat < 50; ++repeat) {
    EXPECT_EQ(refusal([&] {
                executor->for_each(1000, [](std::size_t index) {
                  if (index >= 300) throw InputError(cat(index));
                });
              }),
              "300");
  }
}

}  // namespace
}  // namespace baum::test
