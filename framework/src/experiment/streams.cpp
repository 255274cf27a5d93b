// The tables that are printed while standard input is still coming.

#include <map>

#include "baum/algorithm/online_filter.hpp"
#include "baum/experiment/tables.hpp"

namespace baum {
namespace {

/// Keeps a `Follower` for each sequence in progress, which `begin(name, position)` makes. It is
/// given each piece through `extend(problem, index)`, and then told to `finish()`.
template <typename Follower, typename Begin>
void follow(const SavedModel& saved, bool with_labels, TableWriter& out, const Begin& begin) {
  std::map<std::size_t, Follower> followers;
  const auto finish_before = [&](std::size_t sequence) {
    for (auto own = followers.begin(); own != followers.end() && own->first < sequence;) {
      own->second.finish();
      own = followers.erase(own);
    }
  };
  const auto answer = [&](const Arrivals* arrivals, std::size_t ended) {
    if (arrivals != nullptr) {
      const Dataset data = arrivals->to_dataset();
      const Problem problem = saved.setup().problem(data);
      for (std::size_t index = 0; index < data.size(); ++index) {
        const Arrivals::Piece& piece = arrivals->pieces[index];
        if (!piece.may_return) finish_before(piece.sequence);
        if (piece.first_step == 0)
          followers.emplace(piece.sequence, begin(data.name(index), data.position(index)));
        followers.at(piece.sequence).extend(problem, index);
      }
    }
    finish_before(ended);
    out.flush();
  };
  try {
    saved.listen(with_labels, answer);
  } catch (const ImpossibleSequence&) {
    out.flush();
    throw;
  }
}

struct Filtering {
  void extend(const Problem& problem, std::size_t index) {
    std::vector<double> folded(problem.model.states().size());
    filter.extend(problem, index, [&](std::size_t step, std::span<const double> inner) {
      fold_inner_states(problem.model.transition(), inner, folded);
      out.cell(name).cell(step).cells(folded).end_row();
    });
  }

  void finish() {}

  TableWriter& out;
  std::string name;
  OnlineFilter filter;
};

struct Deciding {
  void extend(const Problem& problem, std::size_t index) {
    std::vector<State> decided;
    decoding->extend(problem, index, decided);
    steps_come += problem.data[index].length;
    write(decided);
  }

  void finish() {
    std::vector<State> decided;
    if (!decoding->finish(model, decided)) throw ImpossibleSequence(position, name, steps_come);
    write(decided);
    if (format != PathFormat::steps) write_segment();
  }

  void write(std::span<const State> decided) {
    for (const State state : decided) {
      if (format == PathFormat::steps) {
        out.cell(cell).cell(open.end).cell(states[state]).end_row();
      } else if (state != open.state && open.end > 0) {
        write_segment();
        open.start = open.end;
      }
      open.state = state;
      ++open.end;
    }
  }

  void write_segment() {
    out.cell(cell).cell(open.start).cell(open.end).cell(states[open.state]).end_row();
  }

  TableWriter& out;
  const Model& model;
  const Names& states;
  PathFormat format;
  std::string name;
  Position position;
  std::unique_ptr<OnlineDecoder::Decoding> decoding;
  std::string cell = path_cell(name, format);
  std::size_t steps_come = 0;
  Segment open{};  ///< It ends after the latest step decided.
};

}  // namespace

void write_filtered_stream(const SavedModel& saved, bool with_labels, TableWriter& out) {
  out.cell("sequence").cell("step").header(saved.setup().model.states().vocabulary()->names());
  follow<Filtering>(saved, with_labels, out, [&](const std::string& name, const Position& /*at*/) {
    return Filtering{out, TableWriter::escape(name)};
  });
}

void write_decoded_stream(const SavedModel& saved, const OnlineDecoder& decoder, bool with_labels,
                          PathFormat format, TableWriter& out) {
  const Model& model = saved.setup().model;
  Names states;
  for (const std::string& name : model.states().vocabulary()->names())
    states.push_back(path_cell(name, format));
  write_path_header(format, out);
  follow<Deciding>(saved, with_labels, out, [&](const std::string& name, const Position& at) {
    return Deciding{out, model, states, format, name, at, decoder.begin()};
  });
}

}  // namespace baum
