#include "baum/base/error.hpp"

#include "baum/base/text.hpp"

namespace baum {

Position Position::in_file(const std::filesystem::path& file) {
  return {std::make_shared<const Origin>(Origin{file.string(), file.parent_path(), false, true})};
}

std::string Position::describe() const {
  if (!origin) return {};
  std::string text = printable(origin->name);
  if (origin->is_override) return text;
  if (line > 0) text += cat(':', line);
  if (column > 0) text += cat(':', column);
  return text;
}

InputError::InputError(const std::string& cause) : std::runtime_error(cause) {}

InputError::InputError(const Position& position, const std::string& cause)
    : std::runtime_error(position.origin ? cat(position.describe(), ": ", cause) : cause),
      has_position_(position.origin != nullptr) {}

InputError::~InputError() = default;

}  // namespace baum
