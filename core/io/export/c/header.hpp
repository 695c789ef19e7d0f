#pragma once

#include <string>

#include "io/export/c/text.hpp"
#include "io/export/interface.hpp"

namespace nnrun::exporting {

/// `state_fields` are the ensembles' members of the state.
std::string c_header(const Interface& interface, const std::string& state_fields, Blanks blanks);

/// The definitions of the arrays of names that the header declares.
std::string name_tables(const Interface& interface, const Blanks& blanks);

}  // namespace nnrun::exporting
