#include "io/readers/workbook.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/memory.hpp"
#include "data/unicode.hpp"
#include "io/readers/decimal_mark.hpp"
#include "io/readers/head_finder.hpp"
#include "io/readers/worksheet.hpp"

namespace nnrun {
namespace {

using Style = SheetContext::Style;

/// Of a format such as `dd/mm/yy "at" h:mm`. Elapsed time, `[h]:mm`, stays a number of days.
Style style_of_code(std::string_view code) {
  std::string letters;
  for (std::size_t i = 0; i < code.size() && code[i] != ';'; ++i) {
    const char c = code[i];
    if (c == '[' && code.find_first_not_of("hHmMsS", i + 1) == code.find(']', i))
      return Style::number;
    if (c == '"' || c == '[') i = std::min(code.find(c == '"' ? c : ']', i + 1), code.size());
    if (c == '\\' || c == '_' || c == '*') ++i;
    letters += static_cast<char>(c >= 'A' && c <= 'Z' ? c | 32 : c);
  }
  const auto has = [&](const char* any) { return letters.find_first_of(any) != letters.npos; };
  return has("yd")   ? Style::date
         : has("hs") ? Style::clock
         : has("m")  ? Style::date
                     : Style::number;
}

Style built_in_style(unsigned id) {
  if ((id >= 18 && id <= 21) || id == 32 || id == 33 || id == 45 || id == 47) return Style::clock;
  const bool is_date = (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58);
  return is_date ? Style::date : Style::number;
}

class Workbook {
 public:
  struct Sheet {
    std::string name, part;
    bool is_hidden;
  };

  explicit Workbook(const ZipFile& zip) : zip_(zip) {
    const std::string part = part_of_type(links_of(""), "/officeDocument");
    const pugi::xml_document book = part.ends_with(".xml") ? parse(part) : pugi::xml_document();
    const pugi::xml_node root = child_named(book, "workbook");
    if (!root) {
      throw InputError("{}: this document is no .xlsx workbook; save the table as .xlsx or CSV",
                       zip.name());
    }
    const std::string_view epoch = attribute_named(child_named(root, "workbookPr"), "date1904");
    context_.counts_from_1904 = epoch == "1" || epoch == "true";
    const Links links = links_of(part);
    for (const pugi::xml_node sheet : child_named(root, "sheets")) {
      const auto link = links.find(std::string(attribute_named(sheet, "id")));
      if (link == links.end() || !link->second.type.ends_with("/worksheet")) continue;
      const std::string_view state = attribute_named(sheet, "state");
      sheets_.push_back({std::string(attribute_named(sheet, "name")), link->second.part,
                         !state.empty() && state != "visible"});
    }
    constexpr std::size_t most_sheets = 1000;
    if (sheets_.size() > most_sheets)
      throw InputError("{}: it has more than {} sheets", zip.name(), most_sheets);
    read_styles(part_of_type(links, "/styles"));
    read_strings(part_of_type(links, "/sharedStrings"));
  }

  const Sheet& named(const std::string& name) const {
    auto found = std::ranges::find(sheets_, name, &Sheet::name);
    if (found == sheets_.end())
      found =
          std::ranges::find(sheets_, folded(name), [](const Sheet& it) { return folded(it.name); });
    if (found != sheets_.end()) return *found;
    std::vector<const Sheet*> all;
    all.reserve(sheets_.size());
    for (const Sheet& sheet : sheets_) all.push_back(&sheet);
    throw InputError("{} has no sheet {}; it has {}", zip_.name(), in_quotes(name), listed(all));
  }

  const Sheet& with_columns(const WantedColumns& wanted, Diagnostics& diagnostics) const {
    constexpr std::size_t rows_to_look_at = 200;
    if (sheets_.size() == 1) return sheets_[0];
    const std::set<std::string> names = folded_names(wanted.names);
    std::map<std::size_t, std::vector<const Sheet*>> by_names;
    for (const Sheet& sheet : sheets_) {
      if (sheet.is_hidden) continue;
      const Worksheet start = read(sheet, rows_to_look_at);
      // Notes may list the names, but one below the other, and without rows of numbers.
      std::map<std::size_t, std::size_t> names_by_row;
      std::size_t most = 0;
      for (const Worksheet::Cell& cell : start.cells) {
        if (!cell.is_number && names.contains(folded(trimmed(start.text_of(cell)))))
          most = std::max(most, ++names_by_row[cell.row]);
      }
      const bool has_numbers = std::ranges::any_of(start.cells, &Worksheet::Cell::is_number);
      if (!start.cells.empty()) by_names[2 * most + has_numbers].push_back(&sheet);
    }
    if (by_names.empty()) throw InputError("{}: no visible sheet has any cells", zip_.name());
    const std::vector<const Sheet*>& best = by_names.rbegin()->second;
    if (best.size() > 1) {
      throw InputError(
          "{0} has the sheets {1}, and each may be meant; name one as in {0}:{2}, or with sheet = "
          "{3} in the source",
          zip_.name(), listed(best), best[0]->name, in_quotes(best[0]->name));
    }
    if (by_names.size() > 1) {
      diagnostics.notes.push_back(
          fmt::format("{}: of its sheets, {} is read", zip_.name(), in_quotes(best[0]->name)));
    }
    return *best[0];
  }

  std::string shown(const Sheet& sheet) const { return zip_.name() + ':' + sheet.name; }

  Worksheet read(const Sheet& sheet, std::size_t most_rows = SIZE_MAX) const {
    return {*open(sheet.part, shown(sheet)), context_, most_rows};
  }

 private:
  struct Link {
    std::string type, part;
  };
  using Links = std::map<std::string, Link>;

  static std::string listed(std::span<const Sheet* const> sheets) {
    std::string text;
    for (const Sheet* sheet : sheets) text += (text.empty() ? "" : ", ") + in_quotes(sheet->name);
    return text;
  }

  static std::string part_of_type(const Links& links, std::string_view type) {
    for (const auto& [id, link] : links) {
      if (link.type.ends_with(type)) return link.part;
    }
    return "";
  }

  std::unique_ptr<InputFile> open(const std::string& part, const std::string& name) const {
    if (const ZipFile::Member* member = zip_.find(part)) return zip_.open(*member, name);
    throw InputError("{}: the workbook is damaged (it lacks {})", zip_.name(), in_quotes(part));
  }

  /// Of a small part; empty where there is none.
  pugi::xml_document parse(const std::string& part) const {
    constexpr std::size_t largest = 64 << 20;
    pugi::xml_document document;
    if (!zip_.find(part)) return document;
    const auto file = open(part, zip_.name());
    if (file->most_left() > largest)
      throw InputError("{}: its part {} takes more than 64 MiB", zip_.name(), in_quotes(part));
    const std::string_view xml = file->take(largest);
    if (const auto result = document.load_buffer(xml.begin(), xml.size()); !result)
      throw InputError("{}: the workbook is damaged ({})", zip_.name(), result.description());
    return document;
  }

  /// The parts that `part` refers to, by their ids.
  Links links_of(const std::filesystem::path& part) const {
    const std::filesystem::path folder = part.parent_path();
    const pugi::xml_document list =
        parse((folder / "_rels" / part.filename()).generic_string() + ".rels");
    Links links;
    for (const pugi::xml_node link : child_named(list, "Relationships")) {
      const std::filesystem::path target = folder / attribute_named(link, "Target");
      links[std::string(attribute_named(link, "Id"))] = {
          std::string(attribute_named(link, "Type")),
          target.lexically_normal().relative_path().generic_string()};
    }
    return links;
  }

  void read_styles(const std::string& part) {
    const pugi::xml_document document = parse(part);
    const pugi::xml_node root = child_named(document, "styleSheet");
    std::map<unsigned, Style> own;
    for (const pugi::xml_node format : child_named(root, "numFmts"))
      own[format.attribute("numFmtId").as_uint()] =
          style_of_code(attribute_named(format, "formatCode"));
    for (const pugi::xml_node style : child_named(root, "cellXfs")) {
      const unsigned id = style.attribute("numFmtId").as_uint();
      context_.styles.push_back(own.contains(id) ? own[id] : built_in_style(id));
    }
  }

  void read_strings(const std::string& part) {
    if (!zip_.find(part)) return;
    const auto file = open(part, zip_.name());
    require_memory(2 * file->most_left());
    for_each_item(*file, "sst", "si", [&](pugi::xml_node string) {
      context_.strings.push_back(text_of_string(string));
      return true;
    });
  }

  const ZipFile& zip_;
  std::vector<Sheet> sheets_;
  SheetContext context_;
};

}  // namespace

bool is_document(const ZipFile& zip) {
  return zip.find("[Content_Types].xml") || zip.find("mimetype");
}

std::unique_ptr<InputFile> open_sheet(const ZipFile& zip, const std::string& sheet,
                                      const WantedColumns& wanted, TableSettings& settings,
                                      Diagnostics& diagnostics) {
  const Workbook book(zip);
  const Workbook::Sheet& chosen =
      sheet.empty() ? book.with_columns(wanted, diagnostics) : book.named(sheet);
  const std::string name = book.shown(chosen);
  const Worksheet cells = book.read(chosen);
  // Numbers may be stored as text, and the others are then written with their mark.
  if (!*settings.decimal) {
    DecimalPoll poll('\t');
    for (const Worksheet::Cell& cell : cells.cells) {
      if (!cell.is_number) poll.add(cells.text_of(cell), cell.row);
    }
    settings.decimal.value = poll.result(name) == ',' ? ',' : '.';
  }
  settings.delimiter.value = '\t';
  settings.encoding.value = Encoding::utf8;
  std::string text = cells.as_text(*settings.decimal, name);
  const std::size_t size = text.size();
  return std::make_unique<InputFile>(name, bytes_of(std::move(text)), size, zip.stored());
}

}  // namespace nnrun
