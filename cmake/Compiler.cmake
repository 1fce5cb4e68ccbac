# Language level, warnings, and the tools that make builds quick where they are installed.
include(CheckLinkerFlag)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# CMake's own default is not optimised at all.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release or Debug" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# Designated initialisers leave members to their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
                    -ffunction-sections -fdata-sections -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
add_link_options(LINKER:--as-needed LINKER:--gc-sections LINKER:-z,relro)
if(ROTA_WERROR)
  add_compile_options(-Werror)
endif()
if(ROTA_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

find_program(ROTA_CCACHE ccache)
# Huge pages for the compiler's heap, and fewer collections of its garbage, save a third of its time.
set(CMAKE_CXX_COMPILER_LAUNCHER env GLIBC_TUNABLES=glibc.malloc.hugetlb=1)
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=600000>)
if(ROTA_CCACHE)
  list(APPEND CMAKE_CXX_COMPILER_LAUNCHER ${ROTA_CCACHE})
endif()
check_linker_flag(CXX -fuse-ld=mold ROTA_HAS_MOLD)
if(ROTA_HAS_MOLD)
  add_link_options(-fuse-ld=mold)
endif()

# For programs that run once per job: loading libstdc++ would double their start-up time.
add_library(rota_quick_start INTERFACE)
check_linker_flag(CXX "-static-libstdc++;-static-libgcc" ROTA_HAS_STATIC_LIBSTDCXX)
if(ROTA_HAS_STATIC_LIBSTDCXX AND NOT ROTA_SANITIZE)
  target_link_options(rota_quick_start INTERFACE -static-libstdc++ -static-libgcc)
endif()
# mold takes unused objects out of archives to satisfy weak symbols, and with them the TLS and TOML
# libraries that these programs must not load.
check_linker_flag(CXX -fuse-ld=bfd ROTA_HAS_BFD)
if(ROTA_HAS_MOLD AND ROTA_HAS_BFD)
  target_link_options(rota_quick_start INTERFACE -fuse-ld=bfd)
endif()
