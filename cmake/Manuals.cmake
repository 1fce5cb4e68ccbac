# The man pages, which scripts/make-manuals takes from the programs that were just built.
find_program(ROTA_PYTHON python3 HINTS /usr/bin)
find_program(ROTA_SCDOC scdoc)
if(NOT ROTA_PYTHON OR NOT ROTA_SCDOC)
  message(STATUS "Leaving out the man pages: they need Python 3 and scdoc")
  return()
endif()

get_target_property(described programs MANUALLY_ADDED_DEPENDENCIES)
file(GLOB written CONFIGURE_DEPENDS packaging/man/*.scd docs/configuration.md scripts/manuals/*.py)
add_custom_command(
  OUTPUT ${PROJECT_BINARY_DIR}/share/man/man1/rota.1
  COMMAND ${ROTA_PYTHON} -B ${PROJECT_SOURCE_DIR}/scripts/make-manuals --scdoc ${ROTA_SCDOC}
          ${PROJECT_BINARY_DIR}
  DEPENDS ${described} ${written} ${PROJECT_SOURCE_DIR}/scripts/make-manuals
  COMMENT "Writing the man pages"
  VERBATIM)
add_custom_target(manuals ALL DEPENDS ${PROJECT_BINARY_DIR}/share/man/man1/rota.1)
add_dependencies(programs manuals)
