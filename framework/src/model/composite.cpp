#include "baum/model/composite.hpp"

namespace baum {
namespace {

template <typename Number>
Number total(const std::vector<std::unique_ptr<Emission>>& parts,
             Number (ModelPart::*member)() const) {
  Number all = 0;
  for (const auto& part : parts) all += (*part.*member)();
  return all;
}

}  // namespace

Composite::Composite(const Composite& other) : Emission(other) {
  for (const auto& part : other.parts_) parts_.push_back(part->clone());
}

Composite::~Composite() = default;

std::vector<Parameter*> Composite::parameters() {
  std::vector<Parameter*> all;
  for (const auto& part : parts_) std::ranges::copy(part->parameters(), std::back_inserter(all));
  return all;
}

void Composite::refresh() {
  for (const auto& part : parts_) part->refresh();
}

void Composite::keep(Snapshot& snapshot) {
  for (const auto& part : parts_) part->keep(snapshot);
}

std::size_t Composite::preferred_block() const {
  std::size_t most = 0;
  for (const auto& part : parts_) most = std::max(most, part->preferred_block());
  return most;
}

std::size_t Composite::statistics_size() const { return total(parts_, &Emission::statistics_size); }
std::size_t Composite::free_parameters() const { return total(parts_, &Emission::free_parameters); }
double Composite::log_prior() const { return total(parts_, &Emission::log_prior); }

bool Composite::treats_states_alike() const {
  return std::ranges::all_of(parts_, &Emission::treats_states_alike);
}

std::size_t Composite::modes() const {
  return (*std::ranges::max_element(parts_, {}, &Emission::modes))->modes();
}

void Composite::sort_parts() {
  for (const auto& part : parts_) part->sort_parts();
}

std::span<double> Composite::take(std::span<double>& statistics, const Emission& part) {
  const std::span<double> own = statistics.first(part.statistics_size());
  statistics = statistics.subspan(own.size());
  return own;
}

double Composite::mean_of(const Emission& part, State state, std::size_t column) {
  const auto* const moments = dynamic_cast<const KnownMoments*>(&part);
  return moments != nullptr ? moments->mean(state, column) : std::nan("");
}

double Composite::variance_of(const Emission& part, State state, std::size_t column) {
  const auto* const moments = dynamic_cast<const KnownMoments*>(&part);
  return moments != nullptr ? moments->variance(state, column) : std::nan("");
}

}  // namespace baum
