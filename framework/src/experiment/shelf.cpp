#include "experiment/shelf.hpp"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <fstream>

#include "baum/base/snapshot.hpp"

namespace baum {
namespace {

constexpr std::size_t most_entries = 6;

std::string hexadecimal(std::uint64_t hash) { return fmt::format("{:016x}", hash); }

void describe(ColumnSpec spec, Snapshot& out) {
  std::optional<Names> symbols;
  if (spec.symbols) symbols = spec.symbols->names();
  bool has_rule = spec.rule != nullptr;
  out.keep(spec.name, spec.kind, symbols, spec.unknown_is_missing, spec.is_open, spec.least,
           spec.most, spec.period, spec.gaps, has_rule, spec.is_input, spec.lag,
           spec.source_offset);
}

/// All that a request makes of those offers. The states count only where there are labels.
std::string columns_for(const Request& request, const std::vector<Names>& offers, bool has_labels) {
  Snapshot out;
  for (const Names& offered : offers) {
    bool is_refused = false;
    try {
      for (const ColumnSpec& spec : request.observations(offered)) describe(spec, out);
    } catch (const InputError&) {
      is_refused = true;
    }
    out.keep(is_refused);
  }
  for (const ColumnSpec& spec : request.covariates) describe(spec, out);
  if (has_labels && request.labels) describe(*request.labels, out);
  if (has_labels && request.usual_labels) describe({.symbols = request.usual_labels}, out);
  return out.bytes();
}

}  // namespace

std::string hash_of(std::string_view bytes) {
  return hexadecimal(XXH64(bytes.data(), bytes.size(), 0));
}

std::string Shelf::hash_of_file(const std::filesystem::path& file) {
  const std::scoped_lock lock(hashing_);
  std::string& hash = hashes_[file];
  if (!hash.empty()) return hash;
  XXH64_state_t state;
  XXH64_reset(&state, 0);
  std::ifstream stream(file, std::ios::binary);
  std::string buffer(1 << 16, '\0');
  while (stream.read(buffer.data(), std::ssize(buffer)).gcount() > 0)
    XXH64_update(&state, buffer.data(), static_cast<std::size_t>(stream.gcount()));
  return hash = hexadecimal(XXH64_digest(&state));
}

Intake Shelf::data(const std::string& key, const Request& request,
                   const std::function<Intake(const Request&)>& read) {
  const std::scoped_lock lock(reading_);
  for (const Entry& entry : entries_) {
    if (entry.key == key &&
        entry.columns == columns_for(request, entry.offers, !entry.data.labels().empty()))
      return {entry.data};
  }
  std::vector<Names> offers;
  Request watched = request;
  watched.observations = [&](const Names& offered) {
    if (!std::ranges::contains(offers, offered)) offers.push_back(offered);
    return request.observations(offered);
  };
  Intake intake = read(watched);
  if (intake.archive) return intake;  // its sample depends on the seed
  if (entries_.size() == most_entries) entries_.pop_back();
  entries_.push_front(
      {key, offers, columns_for(request, offers, !intake.data.labels().empty()), intake.data});
  return intake;
}

}  // namespace baum
