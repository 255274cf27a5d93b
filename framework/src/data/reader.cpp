#include "baum/data/reader.hpp"

namespace baum {

Reader::~Reader() = default;

}  // namespace baum
