#pragma once

#include <string>
#include <string_view>

namespace nnrun {

bool is_ascii(std::string_view text);

/// With accents joined to their letters (NFC), where macOS keeps them apart.
std::string composed(std::string_view text);

/// In lower case and ordinary width.
std::string casefolded(std::string_view text);

/// That, and without blanks, '_' and a leading '#': what is left to tell
/// two names apart.
std::string folded(std::string_view name);

}  // namespace nnrun
