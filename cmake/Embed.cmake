# rota_embed(LIBRARY FUNCTION FOLDER FILE...) makes a library in which rota::web::FUNCTION(), of
# web/embedded.h, gives the FILEs below FOLDER. The build runs this file as a script to write it.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(rota_embed library function folder)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
    list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE paths)
    list(JOIN ARGN "," names)
    add_custom_command(
      OUTPUT ${source}
      COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DFOLDER=${folder} -DNAMES=${names}
              -DSOURCE=${source} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPENDS ${paths} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      VERBATIM)
    add_library(${library} STATIC ${source})
    target_include_directories(${library} PUBLIC ${PROJECT_SOURCE_DIR}/src)
    target_compile_options(${library} PRIVATE -Wno-overlength-strings)
    set_target_properties(${library} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endfunction()
  return()
endif()

string(REPLACE "," ";" names "${NAMES}")
list(LENGTH names count)
set(entries "")
foreach(name ${names})
  file(READ ${FOLDER}/${name} bytes HEX)
  file(SIZE ${FOLDER}/${name} size)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND entries "      {\"${name}\", {\"${bytes}\", ${size}}},\n")
endforeach()
file(WRITE ${SOURCE} "#include <array>

#include \"web/embedded.h\"

std::span<const rota::web::EmbeddedFile> rota::web::${FUNCTION}() {
  static constexpr std::array<EmbeddedFile, ${count}> kFiles{{
${entries}  }};
  return kFiles;
}
")
