// FASTA: a sequence for each record, named by its id.

#include <array>
#include <utility>

#include "baum/data/text_file.hpp"
#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

constexpr std::string_view bases = "ACGTU";
constexpr std::string_view base_ambiguities = "NRYSWKMBDHVX-.?";
constexpr std::string_view residues = "ACDEFGHIKLMNPQRSTVWYUO*";
constexpr std::string_view residue_ambiguities = "XBZJ-.?";
/// How many letters are looked at to tell nucleotides from protein.
constexpr std::size_t letters_inspected = 10'000;

char upper(char letter) {
  return letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
}

char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

bool is_sequence_line(std::string_view line) {
  return !line.empty() && line[0] != '>' && line[0] != ';';
}

/// Turns lines into steps, looking each distinct letter up once.
class Records {
 public:
  Records(Collector& collector, const std::optional<ColumnSpec>& column, bool is_protein)
      : collector_(collector), column_(column), is_protein_(is_protein) {
    symbols_.fill(unseen);
    symbols_[' '] = symbols_['\t'] = skipped;
  }

  void add(std::string_view line, std::size_t number) {
    collector_.at_line(number);
    if (line.starts_with('>')) {
      const std::string_view title = trim(line.substr(1));
      collector_.begin_sequence(
          title.substr(0, std::min(title.find_first_of(" \t"), title.find("\u00a0"))));
      has_record_ = true;
    }
    if (!is_sequence_line(line)) return;
    if (!has_record_) {
      collector_.refuse(
          "FASTA starts with a '>' line; for bare letters, set data.type=text and "
          "data.split=characters");
    }
    std::array<Symbol, 256> run;
    std::size_t count = 0;
    const auto put_run = [&] {
      collector_.put_steps(std::span(run).first(std::exchange(count, 0)));
    };
    for (const char letter : line) {
      Symbol& symbol = symbols_[static_cast<unsigned char>(letter)];
      if (symbol == unseen) {
        put_run();  // so that an error names the right step
        symbol = translate(upper(letter));
      }
      if (symbol != skipped) run[count++] = symbol;
      if (count == run.size()) put_run();
    }
    put_run();
  }

 private:
  static constexpr Symbol unseen = -2;
  static constexpr Symbol skipped = -3;

  Symbol translate(char letter) {
    if (!column_) return missing_symbol;
    // A letter that the model lists is a symbol, whatever else it could stand for.
    for (const char form : {letter, lower(letter)}) {
      const Symbol listed = column_->symbols ? column_->symbols->find({&form, 1}) : missing_symbol;
      if (listed != missing_symbol) return listed;
    }
    if ((is_protein_ ? residue_ambiguities : base_ambiguities).contains(letter))
      return missing_symbol;
    if (!(is_protein_ ? residues : bases).contains(letter) && !column_->unknown_is_missing) {
      collector_.refuse(
          cat((letter & 0x80) != 0 ? "a character outside ASCII" : quote({&letter, 1}),
              " is not a code for ", is_protein_ ? "an amino acid" : "a nucleotide",
              "; see data.alphabet"));
    }
    return collector_.encode(0, {&letter, 1});
  }

  Collector& collector_;
  const std::optional<ColumnSpec>& column_;
  bool is_protein_;
  bool has_record_ = false;
  std::array<Symbol, 256> symbols_{};
};

/// Whether `letters` are protein. Mostly plain bases is DNA, and any letter of protein's own in the
/// rest is protein; what is neither could be a short peptide or a very uncertain read.
bool looks_like_protein(std::string_view letters, const Position& position) {
  std::size_t plain = 0;
  std::size_t protein_only = 0;
  for (const char letter : letters) {
    plain += std::string_view("ACGTUN-. ").contains(upper(letter)) ? 1 : 0;
    protein_only += std::string_view("EFIJLOPQZ*").contains(upper(letter)) ? 1 : 0;
  }
  if (4 * plain >= 3 * letters.size()) return false;
  if (protein_only > 0) return true;
  throw InputError(position,
                   "these letters could be DNA or protein; set data.alphabet to say which");
}

class FastaReader final : public Reader {
 public:
  static Declaration declaration() {
    return {
        .name = "fasta",
        .summary =
            "DNA, RNA or protein in either letter case. Ambiguity codes and gaps are missing "
            "values.",
        .options = {{.name = "alphabet",
                     .help = "Decides which letters are ambiguity codes: N is one in dna, and a "
                             "residue in protein.",
                     .fallback = Setting::text("auto"),
                     .choices = {"auto", "dna", "protein"}},
                    TextFile::encoding_option()},
        .example = "{type: fasta, alphabet: dna}",
        .extensions = {".fa", ".fasta", ".fna", ".faa", ".ffn", ".fas"},
        .example_file = ">first\nACGTN\nacg\n>second\nTTA\n",
    };
  }

  explicit FastaReader(const Options& options)
      : alphabet_(options["alphabet"].as_text()), encoding_(options["encoding"].as_text()) {}

  void read(const std::filesystem::path& path, Collector& collector) const override {
    TextFile file(path, encoding_);
    const std::optional<ColumnSpec> column = collector.declare_single(file.position());
    if (column && column->kind != ColumnKind::symbol) {
      collector.refuse("FASTA holds letters, and the emission takes numbers");
    }
    // A listed alphabet says more than a file's first letters do.
    std::string letters;
    const bool is_listed = column && column->symbols;
    for (std::size_t symbol = 0; is_listed && symbol < column->symbols->size(); ++symbol) {
      letters += (*column->symbols)[symbol];
    }
    Names opening;
    std::string_view line;
    while (!is_listed && letters.size() < letters_inspected && file.next(line)) {
      opening.emplace_back(trim(line));
      if (is_sequence_line(opening.back())) letters += opening.back().substr(0, letters_inspected);
    }
    const bool is_protein = alphabet_ != "auto" ? alphabet_ == "protein"
                            : is_listed ? letters.find_first_of("EFILPQefilpq") != letters.npos
                                        : looks_like_protein(letters, file.position().at(0));

    Records records(collector, column, is_protein);
    for (std::size_t index = 0; index < opening.size(); ++index)
      records.add(opening[index], index + 1);
    while (file.next(line)) records.add(trim(line), file.line_number());
  }

 private:
  std::string alphabet_;
  std::string encoding_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::FastaReader)
