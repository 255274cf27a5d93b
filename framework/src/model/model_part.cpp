#include "baum/model/model_part.hpp"

#include <algorithm>

namespace baum {

ModelPart::~ModelPart() = default;

std::vector<const Parameter*> ModelPart::view_parameters() const {
  // Listing changes nothing, and this spares every author a second, const list.
  const std::vector<Parameter*> all = const_cast<ModelPart*>(this)->parameters();
  return {all.begin(), all.end()};
}

bool ModelPart::is_complete() const {
  return std::ranges::none_of(view_parameters(),
                              [](const Parameter* parameter) { return parameter->values.empty(); });
}

std::size_t ModelPart::free_parameters() const {
  std::size_t total = 0;
  for (const Parameter* parameter : view_parameters()) total += parameter->free_count();
  return total;
}

void ModelPart::save(Setting& block) const {
  for (const Parameter* parameter : view_parameters())
    block.set(parameter->name, parameter->save());
}

Setting ModelPart::saved() const {
  Setting block = settings();
  save(block);
  for (const std::string& key : Names(block.keys())) {
    if (block[key].is_null()) block.erase(key);
  }
  return block;
}

}  // namespace baum
