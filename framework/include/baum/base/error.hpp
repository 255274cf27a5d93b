#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>

namespace baum {

/// A file, or an override on the command line, that input came from.
struct Origin {
  std::string name;
  std::filesystem::path folder;  ///< Relative paths written there start from this folder.
  bool is_override = false;
  bool is_file = false;
  bool is_model = false;  ///< It may be a stranger's, so its paths can name only its neighbours.
};

/// Where a piece of input stands. Lines and columns count from 1; 0 means unknown.
struct Position {
  std::shared_ptr<const Origin> origin;
  std::size_t line = 0;
  std::size_t column = 0;

  static Position in_file(const std::filesystem::path& file);
  Position at(std::size_t at_line, std::size_t at_column = 0) const {
    return {origin, at_line, at_column};
  }
  bool is_override() const { return origin && origin->is_override; }
  /// "file:line:column", as far as they are known.
  std::string describe() const;
};

/// The user's input is at fault. Any other exception is a bug or a failure of the machine.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& cause);
  InputError(const Position& position, const std::string& cause);
  ~InputError() override;

  bool has_position() const { return has_position_; }

 private:
  bool has_position_ = false;
};

/// Runs `work`, and gives `position` to any InputError that comes out of it with none.
template <typename Work>
auto blaming(const Position& position, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    if (error.has_position()) throw;
    throw InputError(position, error.what());
  }
}

/// Refuses work that cannot fit in the memory that this process may use, before it is allocated.
void require_memory(double bytes, const std::string& purpose);

}  // namespace baum
