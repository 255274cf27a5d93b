#include "baum/data/reader.hpp"

namespace baum {

Reader::~Reader() = default;
Writer::~Writer() = default;

}  // namespace baum
