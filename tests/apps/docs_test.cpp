// The examples in the manual and in the help are run, and must print what they say.

#include <sstream>

#include "support/support.hpp"

namespace baum::test {
namespace {

Names lines_of(const std::string& text) {
  Names lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::string with_single_spaces(const std::string& text) {
  std::string result = " ";
  std::istringstream stream(text);
  for (std::string word; stream >> word;) result += word + ' ';
  return result;
}

class Docs : public InFolder {
 protected:
  /// A fence opened as "```yaml NAME" is written to the file NAME. In a "```console" fence, each
  /// line after "$ " is run, and the lines below it must appear in its output, in order; "..."
  /// skips.
  int run_page(const fs::path& page) {
    int commands = 0;
    std::string fence;
    std::string body;
    for (const std::string& line : lines_of(contents(page))) {
      if (!line.starts_with("```")) {
        body += line + '\n';
        continue;
      }
      if (fence == "```console") commands += run_transcript(body);
      if (const std::size_t space = fence.find(' '); space != fence.npos)
        write(fence.substr(space + 1), body);
      fence = fence.empty() ? line : "";
      body.clear();
    }
    return commands;
  }

  int run_transcript(const std::string& transcript) {
    int commands = 0;
    std::string rest;
    for (const std::string& line : lines_of(transcript)) {
      if (line.starts_with("$ ")) {
        const Completed done = shell(line.substr(2));
        const bool shows_error = transcript.contains("baum: error");
        EXPECT_TRUE(done.status == 0 || shows_error) << line << '\n' << done.err;
        rest = with_single_spaces(done.err + done.out);
        ++commands;
        continue;
      }
      for (std::size_t first = 0; first < line.size();) {
        const std::size_t last = std::min(line.find("...", first), line.size());
        const std::string piece(trim(with_single_spaces(line.substr(first, last - first))));
        const std::size_t found = rest.find(piece);
        EXPECT_NE(found, rest.npos) << "expected: " << piece << "\nin: " << rest;
        if (found != rest.npos) rest.erase(0, found + piece.size());
        first = last + 3;
      }
    }
    return commands;
  }
};

class Page : public Docs, public testing::WithParamInterface<fs::path> {};

std::vector<fs::path> pages_with_commands() {
  std::vector<fs::path> pages = {BAUM_SOURCE "/README.md"};
  for (const fs::directory_entry& page : fs::directory_iterator(BAUM_SOURCE "/docs")) {
    if (contents(page).contains("```console")) pages.push_back(page);
  }
  return pages;
}

TEST_P(Page, IsTrue) {
  output(BAUM_CMAKE " --install " BAUM_BUILD " --prefix first && mv first $PREFIX");
  EXPECT_GT(run_page(GetParam()), 0);
}

INSTANTIATE_TEST_SUITE_P(Docs, Page, testing::ValuesIn(pages_with_commands()),
                         [](const auto& page) { return page.param.stem().string(); });

TEST_F(Docs, TheTemplateIsShort) {
  EXPECT_LT(lines_of(contents(BAUM_SOURCE "/plugins/template/exponential.cpp")).size(), 100);
}

TEST_F(Docs, TheSchemaIsCurrent) {
  EXPECT_EQ(output("baum plugins --schema"), contents(BAUM_SOURCE "/docs/config.schema.json"))
      << "run: baum plugins --schema > docs/config.schema.json";
}

TEST_F(Docs, TheReferenceIsCurrent) {
  EXPECT_EQ(output("baum plugins --reference"), contents(BAUM_SOURCE "/docs/reference.md"))
      << "run: baum plugins --reference > docs/reference.md";
}

TEST_F(Docs, TheExamplesInTheHelpRun) {
  for (const char* command : {"", "run", "score", "decode", "filter", "smooth", "forecast",
                              "sample", "chain", "check", "plugins"}) {
    const Names lines =
        lines_of(output(cat("baum ", command, " --help | sed -n '/^Examples/,$ { /^  /p }'")));
    EXPECT_FALSE(lines.empty()) << command;
    for (const std::string& example : lines) EXPECT_NE(output(example), "");
  }
}

}  // namespace
}  // namespace baum::test
