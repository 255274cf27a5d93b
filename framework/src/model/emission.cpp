#include "baum/model/emission.hpp"

namespace baum {

Emission::~Emission() = default;
DirectProbabilities::~DirectProbabilities() = default;
ChosenDensities::~ChosenDensities() = default;
PairDensities::~PairDensities() = default;
SpanDensities::~SpanDensities() = default;
SpanDensities::Scanner::~Scanner() = default;
KnownMoments::~KnownMoments() = default;
LinearResponse::~LinearResponse() = default;

std::vector<ColumnSpec> offered_columns(const Names& offered, ColumnKind kind, std::size_t width) {
  if (offered.empty()) return std::vector(std::max<std::size_t>(width, 1), ColumnSpec{{}, kind});
  if (width != 0 && offered.size() != width) {
    throw InputError(cat("the emission takes ", count_of(width, "column"), " and the data gives ",
                         offered.size(), " (", list_of(offered), "); see data.columns"));
  }
  std::vector<ColumnSpec> specs;
  for (const std::string& name : offered) specs.push_back({name, kind});
  return specs;
}

}  // namespace baum
