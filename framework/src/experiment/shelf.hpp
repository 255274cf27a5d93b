#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "baum/data/archive.hpp"

namespace baum {

/// 16 hexadecimal digits.
std::string hash_of(std::string_view bytes);

/// What runs would otherwise each read from disk again. It is safe from any thread.
class Shelf {
 public:
  std::string hash_of_file(const std::filesystem::path& file);
  /// `read(request)`, or what an earlier call with that key gave for the same columns.
  Intake data(const std::string& key, const Request& request,
              const std::function<Intake(const Request&)>& read);

 private:
  struct Entry {
    std::string key;
    std::vector<Names> offers;  ///< That the readers made.
    std::string columns;        ///< That the request asked for in return.
    Dataset data;
  };

  std::mutex hashing_;
  std::map<std::filesystem::path, std::string> hashes_;
  std::mutex reading_;
  std::deque<Entry> entries_;  ///< The latest first.
};

}  // namespace baum
