#include "baum/data/npy_file.hpp"

#include <bit>
#include <boost/interprocess/file_mapping.hpp>
#include <boost/interprocess/mapped_region.hpp>

#include "baum/base/error.hpp"
#include "baum/base/text.hpp"
#include "baum/data/byte_file.hpp"
#include "data/typed_array.hpp"

namespace baum {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view magic = "\x93NUMPY";
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

/// The text after `'key':` in the header, which is a Python dictionary.
std::string_view field(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(cat('\'', key, '\'')));
  if (colon == header.npos) throw InputError(cat("the .npy header has no ", key));
  return trim(header.substr(colon + 1));
}

}  // namespace

NpyFile::NpyFile(const std::filesystem::path& path) {
  blaming(Position::in_file(path), [&] {
    load(path);
    read_header();
  });
  if (!is_swapped_) return;
  const auto copy = std::make_shared<std::string>(data_);
  for (char* item = copy->data(); item < copy->data() + copy->size(); item += item_size_) {
    std::reverse(item, item + item_size_);
  }
  data_ = *copy;
  keeper_ = copy;
}

void NpyFile::load(const std::filesystem::path& path) {
  namespace ipc = boost::interprocess;
  ByteFile file(path);
  const auto bytes = std::make_shared<std::string>();
  file.read(*bytes);
  if (!file.is_plain_file()) {
    file.read_rest(*bytes);
    data_ = *bytes;
    keeper_ = bytes;
    return;
  }
  const auto region = std::make_shared<ipc::mapped_region>(
      ipc::file_mapping(path.c_str(), ipc::read_only), ipc::read_only);
  data_ = {static_cast<const char*>(region->get_address()), region->get_size()};
  keeper_ = region;
}

void NpyFile::read_header() {
  if (!data_.starts_with(magic) || data_.size() < 12) {
    throw InputError("this is not a .npy file, as numpy.save writes them");
  }
  const std::size_t length_size = data_[magic.size()] == 1 ? 2 : 4;
  std::size_t length = 0;
  for (std::size_t byte = 0; byte < length_size; ++byte) {
    length |= std::size_t{static_cast<unsigned char>(data_[8 + byte])} << (8 * byte);
  }
  const std::string_view header = data_.substr(8 + length_size, length);
  data_.remove_prefix(8 + length_size + header.size());
  read_type(field(header, "descr"));
  read_shape(field(header, "shape"));
  is_fortran_ = field(header, "fortran_order").starts_with("True");
  if (is_fortran_ && shape_.size() == 3) {
    throw InputError("a 3-D array must be in C order: save numpy.ascontiguousarray of it");
  }
}

void NpyFile::read_type(std::string_view text) {  // such as '<f8'
  if (text.size() < 5 || text[4] != '\'' || !"fiub"sv.contains(text[2]) ||
      !"1248"sv.contains(text[3])) {
    throw InputError(cat("the array must hold plain numbers, and its type is ",
                         printable(text.substr(0, text.find(',')))));
  }
  is_swapped_ = text[1] != native_order && text[1] != '|';
  kind_ = text[2];
  item_size_ = static_cast<std::size_t>(text[3] - '0');
}

void NpyFile::read_shape(std::string_view text) {  // such as (100, 3)
  text = text.substr(0, text.find(')'));
  auto bytes = static_cast<double>(item_size_);
  for (std::size_t mark = 0; mark < text.size(); mark = text.find(',', mark + 1)) {
    const std::string_view digits =
        trim(text.substr(mark + 1, text.find(',', mark + 1) - mark - 1));
    if (digits.empty()) continue;
    const bool is_whole = digits.find_first_not_of("0123456789") == text.npos;
    const double size = is_whole ? parse_number(digits).value_or(-1) : -1;
    if (size == 0) throw InputError("there is no data");
    bytes *= size;
    if (size < 0 || bytes > static_cast<double>(data_.size())) {
      throw InputError(cat("the header gives the shape ", quote(cat(text, ')')),
                           ", and the file has ", data_.size(), " bytes of data"));
    }
    shape_.push_back(static_cast<std::size_t>(size));
  }
  if (shape_.empty() || shape_.size() > 3) {
    throw InputError(
        cat("the array has ", count_of(shape_.size(), "dimension"), ", and needs 1, 2 or 3"));
  }
  if (bytes != static_cast<double>(data_.size())) {
    throw InputError("the file goes on after its array; save one array to a file");
  }
}

Array NpyFile::column(std::size_t index) const {
  return {data_.data() + index * (is_fortran_ ? rows() : 1) * item_size_,
          rows(),
          static_cast<std::ptrdiff_t>((is_fortran_ ? 1 : width()) * item_size_),
          kind_,
          item_size_,
          keeper_};
}

Matrix NpyFile::to_matrix() const {
  Matrix table(rows(), width());
  for (std::size_t index = 0; index < width(); ++index) {
    visit_typed(column(index), [&](const auto& values) {
      for (std::size_t row = 0; row < rows(); ++row)
        table(row, index) = static_cast<double>(values[row]);
    });
  }
  return table;
}

std::string NpyFile::encode(const Matrix& table) {
  constexpr char header_size = 118;  // which starts the data at byte 128
  std::string header = cat("{'descr': '", native_order, "f8', 'fortran_order': False, 'shape': (",
                           table.rows(), ", ", table.columns(), "), }");
  header.resize(header_size - 1, ' ');
  const std::string_view data(reinterpret_cast<const char*>(table.flat().data()),
                              table.flat().size_bytes());
  return cat(magic, "\1\0"sv, header_size, '\0', header, '\n', data);
}

}  // namespace baum
