#pragma once

#include <string>
#include <string_view>

/// The calls into matio, which loads with the first of them. They are for a child process: the
/// library and HDF5 can crash on a damaged file, and nothing is freed.
namespace nnrun::matio {

/// As JSON, each variable and each field of a struct: its `name`, the `position` of the variable in
/// the file, and either what it `is` that can't be read, or its `kind`, `element_size` and `shape`.
/// If matio had a `complaint`, a last entry holds that alone.
std::string_view list(const std::string& file);

/// The elements of one of those, column by column.
std::string_view elements(const std::string& file, const std::string& name);

}  // namespace nnrun::matio
