# The helpers that `rota run` puts before a task's command.
rota_program(rota-daemons rota_daemons.cpp rota_launch rota_quick_start)

# For `rota run --debug` and `--profile`.
find_library(ROTA_DW dw REQUIRED)
rota_program(rota-probe rota_probe.cpp rota_launch ${ROTA_DW} rota_quick_start)

# These go into users' programs, which have no sanitizer's run time and may have another libstdc++.
foreach(name traffic lam)
  add_library(rota-${name} MODULE apps/rota_${name}.cpp)
  target_include_directories(rota-${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(rota-${name} PRIVATE ${CMAKE_DL_LIBS})
  target_compile_options(rota-${name} PRIVATE -fno-sanitize=all -fno-exceptions -fvisibility=hidden
                         -U_GLIBCXX_ASSERTIONS)
  target_link_options(rota-${name} PRIVATE -fno-sanitize=all LINKER:--no-undefined)
  set_target_properties(rota-${name} PROPERTIES
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/rota)
  add_dependencies(programs rota-${name})
endforeach()

# Module files, and the scripts for login shells.
foreach(file modulefiles/rota modulefiles/rota-compat profile.d/rota.sh profile.d/rota.csh)
  configure_file(${PROJECT_SOURCE_DIR}/packaging/${file} ${PROJECT_BINARY_DIR}/share/rota/${file}
                 COPYONLY)
endforeach()
