#include "baum/base/component.hpp"

namespace baum {

Component::~Component() = default;

std::string version() { return BAUM_VERSION; }

}  // namespace baum
