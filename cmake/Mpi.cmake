# rota-mpi, the only program that loads libpmix. Debian keeps its headers in a folder of their own.
find_library(ROTA_PMIX pmix REQUIRED)
find_path(ROTA_PMIX_INCLUDE pmix_server.h REQUIRED
          HINTS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/pmix2/include)
target_include_directories(rota_launch SYSTEM PRIVATE ${ROTA_PMIX_INCLUDE})
target_link_libraries(rota_launch PRIVATE ${ROTA_PMIX})

add_executable(rota-mpi ${PROJECT_SOURCE_DIR}/src/apps/rota_mpi.cpp)
target_link_libraries(rota-mpi PRIVATE rota_launch rota_quick_start)
add_dependencies(programs rota-mpi)
file(CREATE_LINK ../../../bin/rota ${PROJECT_BINARY_DIR}/libexec/rota/compat/mpprun SYMBOLIC)
