# Usage: cmake -DROOT=<folder> -DOUTPUT=<file> -P Embed.cmake
# Writes the definition of cli_sources (src/sources.h) for the Lua files under ROOT/weft.

file(GLOB_RECURSE files RELATIVE ${ROOT} ${ROOT}/weft/*.lua)
set(texts "")
set(entries "")
foreach(file IN LISTS files)
  string(MAKE_C_IDENTIFIER ${file} name)
  string(REGEX REPLACE "(/init)?\\.lua$" "" module ${file})
  string(REPLACE "/" "." module ${module})
  file(READ ${ROOT}/${file} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
  string(REPLACE "0x0a," "0x0a,\n" bytes ${bytes})
  string(APPEND texts "static const unsigned char ${name}[] = {${bytes}};\n")
  string(APPEND entries "{\"${module}\", \"=[${file}]\", ${name}, sizeof ${name}},\n")
endforeach()
file(WRITE ${OUTPUT}
  "#include \"sources.h\"\n${texts}const cli_source cli_sources[] = {\n${entries}{0}};\n")
