#include <zlib.h>

#include <cmath>

#include "support/support.hpp"

namespace baum::test {
namespace {

using namespace std::string_literals;

class Readers : public InFolder {
 protected:
  /// The data as "name: value value | name: value", with ? for missing and /state for a label.
  std::string read(const std::string& name, const std::string& text,
                   const std::string& options = "",
                   const std::string& emission = "categorical") const {
    const Model model = model_from(cat("{states: [A, B], emission: ", emission, '}'));
    const DataSource source(registry(), yaml(cat('{', options, '}')), write(name, text));
    const Dataset data = collect(model.request(true), source.feed(source.test()));
    std::string shown;
    for (std::size_t index = 0; index < data.size(); ++index) {
      shown += cat(index > 0 ? " | " : "", data.name(index), ':');
      for (std::size_t row = data[index].first; row < data[index].first + data[index].length;
           ++row) {
        for (const Column& column : data.observations()) shown += ' ' + show(column, row);
        for (const Column& labels : data.labels()) shown += '/' + show(labels, row);
      }
    }
    return shown;
  }

  std::string flow(const std::string& text, const std::string& options = "columns: [flow]") const {
    return read("t.csv", text, options, "gaussian");
  }

  static std::string show(const Column& column, std::size_t row) {
    if (!column.is_symbolic())
      return std::isnan(column.numbers()[row]) ? "?" : exact(column.numbers()[row]);
    return column.symbols[row] == missing_symbol ? "?"
                                                 : (*column.spec.symbols)[column.symbols[row]];
  }

  std::string zipped(const std::string& text) const {
    gzFile file = gzopen((folder / "scratch").c_str(), "wb");
    gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
    gzclose(file);
    return contents(folder / "scratch");
  }
};

#define EXPECT_REFUSED(work, ...) EXPECT_THAT(refusal([&] { work; }), AllOf(__VA_ARGS__))

TEST_F(Readers, TextInAnyOfItsForms) {
  const std::string expected = "0: caf\u00e9 b | 1: b";
  for (const char* form :
       {"caf\u00e9 b\nb\n", "caf\u00e9 b\nb", "caf\u00e9 b\r\nb\r\n", "caf\u00e9 b\rb\r",
        "\ufeffcaf\u00e9 b\nb\n", "\n \ncaf\u00e9 \t b \n\nb\n\n", "cafe\u0301\u00a0b\nb\n"}) {
    EXPECT_EQ(read("a.txt", form), expected) << form;
  }
  EXPECT_EQ(read("mes donn\u00e9es.TXT.gz", zipped("caf\u00e9 b\nb\n")), expected);
  EXPECT_EQ(read("a.txt", "caf\xe9 b\nb\n", "encoding: windows-1252"), expected);
  EXPECT_EQ(read("a.txt",
                 "\xff\xfe"
                 "a\0 \0b\0\r\0\n\0"s,
                 "encoding: utf-16"),
            "0: a b");
}

TEST_F(Readers, LineEndsAndCharactersMayStraddleABuffer) {
  for (const std::size_t pad : {65'533, 65'534, 65'535}) {
    const std::string word(pad, 'x');
    EXPECT_REFUSED(read("a.txt", word + "\r\n\u6674\r\n\xff"), HasSubstr("a.txt:3:"));
    EXPECT_EQ(read("a.txt", word + " \x90\xb0", "encoding: shift-jis").substr(pad + 4), "\u6674");
  }
}

TEST_F(Readers, BytesThatAreNotTextAreNamed) {
  EXPECT_REFUSED(read("a.txt", "a\ncaf\xe9\n"), HasSubstr("a.txt:2:"), HasSubstr("data.encoding"));
  EXPECT_REFUSED(read("a.txt", "a\0b\0"s), HasSubstr("data.encoding"));
  EXPECT_REFUSED(read("a.txt", "a\n\x81\n", "encoding: windows-1252"), HasSubstr("a.txt:2:"));
  EXPECT_REFUSED(read("a.txt", "a", "encoding: klingon"), HasSubstr("unknown encoding"));
  EXPECT_REFUSED(read("a.txt.gz", zipped("a b c d e f g h\n").substr(0, 20)),
                 HasSubstr("cut short"));
  EXPECT_REFUSED(read("a.txt", "\n\n"), HasSubstr("a.txt: there is no data"));
}

TEST_F(Readers, TextOptions) {
  EXPECT_EQ(read("a.txt", "a\u6674 b\n", "split: characters"), "0: a \u6674   b");
  EXPECT_EQ(read("a.txt", "1\n2\nNA\n", "join_lines: true", "gaussian"), "0: 1 2 ?");
  EXPECT_EQ(read("a.txt", "NA _ 010 10\n", "missing: [_]"), "0: NA ? 010 10");
  EXPECT_REFUSED(read("a.txt", "1 2\n3 x\n", "", "gaussian"), HasSubstr("a.txt:2: 'x'"));
}

TEST_F(Readers, TablesAsPeopleSaveThem) {
  for (const char* form : {
           "year,flow\n1,0.5\n2,1.25\n3,-7\n",
           "year;flow\n1;0,5\n2;1,250\n3;-7\n",
           "year\tflow\n1\t0,5\n2\t1,25\n3\t-7\n",
           "\ufeffFLOW , Year\r\n +0.5 ,1\r\n125e-2,2\r\n-7.0,3",
           "\"\",\"year\",\"flow\"\n\"1\",1,\"0,5\"\n\"2\",2,\"1,25\"\n\"3\",3,-7\n",
           "year,flow,\n1,0.5,\n\n2,1.25,\n,,\n3,-7,\n,\n",
           "River flow, by year\n\nyear,flow\n1,0.5\n2,1.25\n3,-7\n",
           "sep=;\nyear;flow\n1;0.5\n2;1.250\n3;-7\n",
           "flow,note\n0.5,\"two\nlines, \"\"quoted\"\"\"\n1.25\n-7,x\n",
           "flow\n0,5\n1,25\n\u22127\n\n",
       }) {
    EXPECT_EQ(flow(form), "0: 0.5 1.25 -7") << form;
  }
}

TEST_F(Readers, TablesWithOneColumnNeedNoOptions) {
  for (const char* form :
       {"flow\n0.5\n2\n", "0.5\n2\n", ",0\n0,0.5\n1,2\n", "Unnamed: 0,flow\n0,0.5\n1,2\n",
        ",flow,\n0,0.5,\n1,2,\n", "flow\n0,5\n2\n"}) {
    EXPECT_EQ(flow(form, ""), "0: 0.5 2") << form;
  }
  EXPECT_EQ(flow("sequence\tstep\tstate\tx\ty\n4\t0\tA\t1\t2\n", ""), "4: 1 2");
}

TEST_F(Readers, TablesWithoutAHeader) {
  EXPECT_EQ(flow("1901,2\n1902,1\n", "columns: [2]"), "0: 2 1");
  EXPECT_EQ(flow("0.5\n2\n", "columns: [flow], header: false"), "0: 0.5 2");
  EXPECT_REFUSED(flow("1901,0.5\n1902,2\n"), HasSubstr("data.header=false"));
  EXPECT_REFUSED(read("t.csv", "a\nb\na\n"), HasSubstr("data.header"));
  EXPECT_EQ(read("t.csv", "a\nb\na\n", "header: false"), "0: a b a");
}

TEST_F(Readers, ColumnsByNumberAreNeverFoundAmongTheData) {
  EXPECT_EQ(flow("2024-01-01,5\n2024-01-02,2\n2024-01-03,6\n", "columns: [2]"), "0: 5 2 6");
  EXPECT_EQ(flow("date,count\n2024-01-01,5\n2024-01-02,2\n", "columns: [2]"), "0: 5 2");
  EXPECT_EQ(flow("2019,2020\n1,5\n", "columns: [2020], header: true"), "0: 5");
  EXPECT_REFUSED(flow("2019,2020\n1,5\n", "columns: [2020]"), HasSubstr("data.header=true"));
  EXPECT_REFUSED(flow("date,1,2\nx,5,6\n", "columns: [2]"), HasSubstr("data.header"));
  EXPECT_REFUSED(flow("0,1\n0.5,1.5\n", "columns: [1]"), HasSubstr("data.header"));
  EXPECT_REFUSED(flow("0\n1000.5\n", ""), HasSubstr("data.header"));
}

TEST_F(Readers, NoHeaderlessTableLosesItsFirstStep) {
  EXPECT_EQ(flow("?\n1.5\n", "missing: ['?']"), "0: ? 1.5");
  EXPECT_EQ(flow("\"\"\n1.5\n", ""), "0: ? 1.5");
  EXPECT_EQ(flow(",\n1.5,2\n", "header: false, empty_rows: missing, columns: [2]"), "0: ? 2");
  EXPECT_EQ(flow("1,5\n3,25\n", "decimal: comma"), "0: 1.5 3.25");
  EXPECT_EQ(flow("1.5,\n2.5,\n", ""), "0: 1.5 2.5");
}

TEST_F(Readers, TitlesAndRowNamesAreNotData) {
  EXPECT_EQ(flow("Flow data,\n,x\n0,10.5\n1,20.5\n", ""), "0: 10.5 20.5");
  EXPECT_EQ(read("t.csv", "Weather\nday,weather\n1,sun\n", "columns: [weather]"), "0: sun");
  EXPECT_EQ(flow("\"year\"\t\"flow\"\n\"1\"\t1901\t0.5\n\"2\"\t1902\t2\n"), "0: 0.5 2");
  std::string tosses = "toss\n";
  for (int pair = 0; pair < 15; ++pair) tosses += "H\nT\n";
  EXPECT_THAT(read("t.csv", tosses), testing::StartsWith("0: H T"));
  EXPECT_REFUSED(read("t.csv", "Coin tosses\n" + tosses), HasSubstr("data.columns"));
}

TEST_F(Readers, AMissingValuesCodeMayHaveAPoint) {
  EXPECT_EQ(flow("flow\n1.5\n-999.0\n", "missing: [-999]"), "0: 1.5 ?");
  EXPECT_EQ(read("t.csv", "x\n1.0\n9.0\n", "missing: [9], columns: [x]"), "0: 1 ?");
  EXPECT_EQ(read("t.txt", "1.5 -999.0\n", "missing: [-999]", "gaussian"), "0: 1.5 ?");
  EXPECT_REFUSED(flow("flow,\n1.5,\n\n2.5,\n"), HasSubstr("data.empty_rows"));
}

TEST_F(Readers, MissingCellsKeepTheirStep) {
  EXPECT_EQ(
      flow("t,flow\n1,\n2,NA\n3,NaN\n4,n/a\n5,1\n6,-999\n", "columns: [flow], missing: [-999]"),
      "0: ? ? ? ? 1 ?");
  EXPECT_EQ(flow("flow\n1\n\"\"\n2\n"), "0: 1 ? 2");
  EXPECT_REFUSED(flow("flow\n1\n\n2\n"), HasSubstr("t.csv:3:"), HasSubstr("data.empty_rows"));
  EXPECT_REFUSED(flow("x,y\n1,1\n,\n2,2\n", "columns: [x, y]"), HasSubstr("t.csv:3:"));
  EXPECT_EQ(flow("flow\n1\n\n2\n", "empty_rows: missing"), "0: 1 ? 2");
  EXPECT_EQ(flow("flow\n1\n\n2\n", "empty_rows: skip"), "0: 1 2");
}

TEST_F(Readers, SymbolsAndLabelsInTables) {
  const std::string options = "columns: [x], sequence: id, labels: tag";
  EXPECT_EQ(read("t.csv", "id,x,tag\np,12.0,A\nq,NA,\np,12,B\nq,010,A\np,1.50,NA\n", options),
            "p: 12/A 12/B 1.50/? | q: ?/? 010/A");
  EXPECT_EQ(read("t.csv", "x\nNA\n2.0\n\"\"\n", "", "{type: categorical, symbols: [NA, 2.0]}"),
            "0: NA 2.0 ?");
  EXPECT_REFUSED(read("t.csv", "id,x,tag\np,a,A\np,a,C\n", options),
                 HasSubstr("t.csv:3: the label 'C'"));
  EXPECT_REFUSED(read("t.csv", "id,x,tag\np,a,A\n,a,A\n", options), HasSubstr("t.csv:3:"),
                 HasSubstr("sequence"));
  EXPECT_REFUSED(read("t.csv", "who,x,tag\np,a,A\n", options), HasSubstr("no column 'id'"));
}

TEST_F(Readers, DoubtfulTablesGetAMessage) {
  EXPECT_REFUSED(flow("year,flow\n1,0.5\n2,about 1\n"), HasSubstr("t.csv:3: 'about 1'"));
  EXPECT_REFUSED(flow("year,flow\n1,2\n2,3\nTotal,5\n\n"), HasSubstr("t.csv:4:"),
                 HasSubstr("a total"));
  EXPECT_REFUSED(flow("year,flow\n1,inf\n"), HasSubstr("t.csv:2:"));
  EXPECT_REFUSED(flow("year,level\n1,0.5\n"), HasSubstr("'flow'"), HasSubstr("year, level"));
  EXPECT_REFUSED(flow("year,flow\n1,0.5\n", ""), HasSubstr("data.columns"));
  EXPECT_REFUSED(flow("flow,flow\n1,0.5\n"), HasSubstr("2 columns are called"));
  EXPECT_REFUSED(flow("year,flow\n1,0,5\n"), HasSubstr("t.csv:2: this row has 3 cells"));
  EXPECT_REFUSED(flow("year,flow\n1\n"), HasSubstr("t.csv:2: this row has 1 cell"));
  EXPECT_REFUSED(flow("year,flow\n1,\"1,120\"\n2,963\n"), HasSubstr("t.csv:2: '1,120'"),
                 HasSubstr("data.decimal"));
  EXPECT_REFUSED(flow("year,flow\n1,\"1,120\"\n2,963.5\n"), HasSubstr("thousands"));
  EXPECT_REFUSED(flow("year;flow\n1;0,5\n2;1.120\n"), HasSubstr("t.csv:3:"),
                 HasSubstr("thousands"));
  EXPECT_EQ(flow("year,flow\n1,\"1,120\"\n", "columns: [flow], decimal: comma"), "0: 1.12");
  EXPECT_REFUSED(flow("flow,note\n1,\"open\n2,x\n"), HasSubstr("t.csv:2:"), HasSubstr("quote"));
}

TEST_F(Readers, LoneQuotesNeverSwallowRows) {
  const std::string words = "word\ttag\n\"\tA\nhi\tB\n\"\tA\n";
  EXPECT_REFUSED(read("t.tsv", words, "labels: tag"), HasSubstr("t.tsv:2:"),
                 HasSubstr("data.quotes=false"));
  EXPECT_EQ(read("t.tsv", words, "labels: tag, quotes: false"), "0: \"/A hi/B \"/A");
}

TEST_F(Readers, Fasta) {
  EXPECT_EQ(read("a.fa", ">one first\r\nACGTAC\r\n\r\n; note\r\n>two\r\nacg\r\nNR-t ac"),
            "one: A C G T A C | two: A C G ? ? ? T A C");
  EXPECT_EQ(read("a.faa", ">p\nMENLXK\n"), "p: M E N L ? K");
  EXPECT_EQ(read("a.fa", ">p\nANNA\n", "alphabet: protein"), "p: A N N A");
  EXPECT_EQ(read("a.fa", ">s\nAnRr\n", "", "{type: categorical, symbols: [a, N]}"), "s: a N ? ?");
  EXPECT_REFUSED(read("a.fa", ">p\nMKWVRS\n"), HasSubstr("data.alphabet"));
  EXPECT_REFUSED(read("a.fa", ">s\nACGTACGT\nAC7T\n"), HasSubstr("a.fa:3: '7'"));
  EXPECT_REFUSED(read("a.fa", "ACGT\n"), HasSubstr("a.fa:1:"), HasSubstr("'>'"));
  EXPECT_REFUSED(read("a.fa", ">s\nAC\n>hollow\n>t\nAC\n"),
                 HasSubstr("a.fa:3: sequence 'hollow' is empty"));
  EXPECT_REFUSED(read("a.fa", ">s\nAC\n", "", "gaussian"), HasSubstr("letters"));
}

}  // namespace
}  // namespace baum::test
