# Everything comes from the system; the build downloads nothing.
find_package(Threads REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
find_library(ROTA_HWLOC hwloc REQUIRED)
find_library(ROTA_ZSTD zstd REQUIRED)

# Header-only libraries whose CMake packages are missing or differently named across distributions.
function(rota_find_headers name header)
  find_path(ROTA_${name}_INCLUDE ${header} REQUIRED)
  add_library(${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(${name} INTERFACE ${ROTA_${name}_INCLUDE})
  target_compile_definitions(${name} INTERFACE ${ARGN})
endfunction()

rota_find_headers(asio asio.hpp ASIO_NO_DEPRECATED)
rota_find_headers(expected tl/expected.hpp)
rota_find_headers(fmt_headers fmt/core.h)
rota_find_headers(msgpack msgpack.hpp MSGPACK_NO_BOOST)
