#include "io/matlab/mat_subsystem.hpp"

#include "base/error.hpp"
#include "io/matlab/mat_elements.hpp"

namespace nnrun {
namespace {

/// The index has a version, a count of names, the offsets of eight regions, and then the names.
enum Region { classes, saved_properties, objects, plain_properties };
constexpr std::size_t first_offset = 2, first_name = 40;

}  // namespace

MatSubsystem::MatSubsystem(const MatValue& stored, std::string file) : file_(std::move(file)) {
  // It is a small MAT-file: eight bytes of header, and a struct with a field for each type system.
  const std::string_view bytes = stored.bytes;
  if (bytes.size() < MatTag::size) return;
  const bool big_endian = bytes.substr(2, 2) == "MI";
  MatValue systems = read_mat_element(bytes.substr(MatTag::size), big_endian, false, file_).value;
  const auto place = static_cast<std::size_t>(std::ranges::find(systems.field_names, "MCOS") -
                                              systems.field_names.begin());
  if (place >= systems.items.size() || systems.items[place].items.empty()) return;
  cells_ = std::move(systems.items[place].items[0]);

  const std::string_view index = cells_.cell(0).bytes;
  index_ =
      MatValue{MatValue::Kind::numbers, false, {'u', 4, big_endian}, std::string(index)}.numbers();
  for (std::size_t at = first_name; names_.size() < word(index_, 1) && at < index.size();)
    at += names_.emplace_back(index.substr(at, index.find('\0', at) - at)).size() + 1;
  saved_lists_ = property_lists(region(saved_properties));
  plain_lists_ = property_lists(region(plain_properties));
}

std::size_t MatSubsystem::object_number(const MatValue& value) {
  // A mark, two axes of one element, the object's number and its class's.
  constexpr double mark = 0xDD000000;
  const MatValue& stored =
      value.kind == MatValue::Kind::reference && !value.items.empty() ? value.items[0] : value;
  if (stored.header.kind != 'u' || stored.header.element_size != 4 || stored.count() != 6) return 0;
  const std::vector<double> words = stored.numbers();
  const bool is_one =
      words.size() == 6 && words[0] == mark && words[1] == 2 && words[2] * words[3] == 1;
  return is_one ? static_cast<std::size_t>(words[4]) : 0;
}

MatObject MatSubsystem::object(std::size_t number) const {
  constexpr std::size_t words_of_a_class = 4, words_of_an_object = 6, kept_in_a_cell = 1;
  const auto entry = [&](std::size_t place) {
    return word(region(objects), words_of_an_object * number + place);
  };
  MatObject found{std::string(name(word(region(classes), words_of_a_class * entry(0) + 1)))};
  const std::vector<Words>& lists = entry(3) > 0 ? saved_lists_ : plain_lists_;
  const std::size_t list = entry(3) > 0 ? entry(3) : entry(4);
  // Each property is a name, a kind and a value.
  for (Words rest = list < lists.size() ? lists[list] : Words(); !rest.empty();
       rest = rest.subspan(3)) {
    if (word(rest, 1) == kept_in_a_cell)
      found.fields.emplace_back(name(word(rest, 0)), &cells_.cell(2 + word(rest, 2)));
  }
  return found;
}

std::size_t MatSubsystem::word(Words words, std::size_t index) const {
  if (index >= words.size()) throw InputError("{}: its objects are damaged", file_);
  return static_cast<std::size_t>(words[index]);
}

MatSubsystem::Words MatSubsystem::region(std::size_t index) const {
  const std::size_t end = std::min(word(index_, first_offset + index + 1) / 4, index_.size());
  return Words(index_).first(end).subspan(std::min(word(index_, first_offset + index) / 4, end));
}

/// Each is a count and three words for each property, padded to an even number.
std::vector<MatSubsystem::Words> MatSubsystem::property_lists(Words words) const {
  std::vector<Words> lists;
  for (std::size_t at = 0; at < words.size(); at += at % 2) {
    const std::size_t length = 3 * word(words, at);
    word(words, at + length);
    lists.push_back(words.subspan(at + 1, length));
    at += 1 + length;
  }
  return lists;
}

std::string_view MatSubsystem::name(std::size_t number) const {
  return number >= 1 && number <= names_.size() ? names_[number - 1] : "";
}

}  // namespace nnrun
