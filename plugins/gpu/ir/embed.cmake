# Writes FILES to OUTPUT as C++ pairs of name and text. A header's name keeps its folder.
set(entries "")
foreach(file IN LISTS FILES)
  string(REGEX MATCH "nnrun/[^/]*\\.h$|[^/]*$" name "${file}")
  file(READ "${file}" text)
  string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "${entries}")
