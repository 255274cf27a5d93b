#include "baum/base/component.hpp"

namespace baum {

Component::~Component() = default;

Setting Component::pinned() const {
  Setting block = settings();
  pin(block);
  return block;
}

std::string version() { return BAUM_VERSION; }

}  // namespace baum
