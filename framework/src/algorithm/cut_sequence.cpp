#include "algorithm/cut_sequence.hpp"

#include <cmath>
#include <numeric>
#include <utility>

namespace baum {
namespace {

constexpr double seam_tolerance = 1e-12;
/// Posteriors below this are beyond what any inference promises.
constexpr double negligible_posterior = 0x1p-200;
constexpr std::size_t warm_up_growth = 4;

bool agree(const Finding::Seam& a, const Finding::Seam& b) {
  return differ_by_a_constant(a.predicted, b.predicted) &&
         std::ranges::equal(a.posterior, b.posterior, [](double x, double y) {
           return std::abs(x - y) <= 4 * seam_tolerance * x + negligible_posterior;
         });
}

}  // namespace

bool differ_by_a_constant(std::span<const double> a, std::span<const double> b) {
  const double gap = *std::ranges::max_element(a) - *std::ranges::max_element(b);
  return std::isfinite(gap) && std::ranges::equal(a, b, [&](double x, double y) {
           if (x == log_zero || y == log_zero) return x == y;
           return std::abs(x - y - gap) <= seam_tolerance * (1 + std::abs(x) / 100);
         });
}

CutSequence::CutSequence(const Window& whole, std::size_t windows, std::size_t warm_up,
                         bool looks_ahead)
    : whole_(whole), looks_ahead_(looks_ahead), parts_{{0, 0}} {
  // The outer windows lack a warm-up, and longer cores make up for it.
  const std::size_t shared = whole.length - warm_up - (looks_ahead ? warm_up : 0);
  for (std::size_t index = 1; index < windows; ++index)
    parts_.push_back({warm_up + index * shared / windows, warm_up});
}

void CutSequence::add_new_windows(std::size_t& next_id, std::vector<Window>& windows) {
  for (auto part = parts_.begin(); part != parts_.end(); ++part) {
    if (part->id != unworked) continue;
    const bool is_last = part + 1 == parts_.end();
    const std::size_t offset = part->first - std::min(part->warm_up, part->first);
    const std::size_t end = is_last ? whole_.length : part[1].first;
    const std::size_t stop =
        is_last ? end : std::min(whole_.length, end + (looks_ahead_ ? part[1].warm_up : 1));
    part->id = next_id;
    windows.push_back({.sequence = whole_.sequence,
                       .offset = offset,
                       .length = stop - offset,
                       .core_first = part->first - offset,
                       .core_end = end - offset,
                       .reaches_end = stop == whole_.length,
                       .id = next_id++});
  }
}

// The first window's forward weights are true, so if every seam holds, all are; likewise backward.
std::size_t CutSequence::mend(std::span<const Finding> findings, std::size_t longest,
                              std::vector<std::size_t>& retired) {
  // A guess allows all that the truth does, so one impossible window settles the matter.
  if (log_weight(findings) == log_zero) return 0;
  std::vector<std::size_t> failed;
  for (std::size_t index = 1; index < parts_.size(); ++index) {
    if (!agree(findings[parts_[index - 1].id].seams->at_end,
               findings[parts_[index].id].seams->at_first))
      failed.push_back(index);
  }
  const std::size_t failures = failed.size();
  if (longest == 0 && failures > 0) {
    failed.resize(parts_.size() - 1);
    std::ranges::iota(failed, 1);
  }
  for (const std::size_t index : failed) {
    parts_[index].warm_up *= warm_up_growth;
    parts_[index].is_hopeless = parts_[index].warm_up > longest;
    for (Part& part : std::span(parts_).subspan(index - 1, 2)) {
      if (part.id != unworked) retired.push_back(std::exchange(part.id, unworked));
    }
  }
  std::erase_if(parts_, [](const Part& part) { return part.is_hopeless; });
  return failures;
}

double CutSequence::log_weight(std::span<const Finding> findings) const {
  double total = 0;
  for (const Part& part : parts_) total += findings[part.id].log_weight;
  return total;
}

}  // namespace baum
