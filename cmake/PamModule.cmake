# pam_rota.so. A shared object needs position-independent code, so it compiles the few files that it
# uses again, and the programs do not pay for that.
find_library(ROTA_PAM pam REQUIRED)
find_path(ROTA_PAM_INCLUDE security/pam_modules.h REQUIRED)

set(sources apps/pam_rota.cpp node/job_entry.cpp node/login_rules.cpp os/descriptor.cpp os/files.cpp
            os/groups.cpp model/compose.cpp model/host_list.cpp model/result.cpp model/text.cpp
            client/installed.cpp wire/private_file.cpp)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/src/)
set(exports ${PROJECT_SOURCE_DIR}/src/apps/pam_rota.map)

add_library(pam_rota MODULE ${sources})
target_include_directories(pam_rota PRIVATE ${PROJECT_SOURCE_DIR}/src ${ROTA_PAM_INCLUDE})
target_link_libraries(pam_rota PRIVATE ${ROTA_PAM} expected fmt_headers)
# sshd cannot load a sanitizer's run time.
target_compile_options(pam_rota PRIVATE -fno-sanitize=all)
target_link_options(pam_rota PRIVATE -fno-sanitize=all LINKER:--version-script=${exports}
                    LINKER:--no-undefined LINKER:-z,now)
set_target_properties(pam_rota PROPERTIES PREFIX "" LINK_DEPENDS ${exports}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/security)
add_dependencies(programs pam_rota)
include(${PROJECT_SOURCE_DIR}/cmake/Wrappers.cmake)
