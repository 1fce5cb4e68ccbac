# librota-device, with its C header and pkg-config file. Like pam_rota.so, it compiles the files that
# it uses again, as position-independent code.
set(sources apps/rota_device.cpp client/connection.cpp client/connection_calls.cpp client/locate.cpp
            wire/framing.cpp wire/local_messages.cpp wire/requests.cpp wire/unix_socket.cpp
            model/codec.cpp model/compose.cpp model/duration_text.cpp model/file_system.cpp
            model/index_set.cpp model/job_ref.cpp model/result.cpp model/text.cpp os/environment.cpp
            client/clusters.cpp client/defaults_file.cpp client/installed.cpp wire/private_file.cpp
            wire/frame_socket.cpp model/natural_order.cpp)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/src/)
set(exports ${PROJECT_SOURCE_DIR}/src/apps/rota_device.map)

add_library(rota-device SHARED ${sources})
target_include_directories(rota-device PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(rota-device PRIVATE expected fmt_headers msgpack)
# A C program has no sanitizer's run time. The calls wait for the cluster, so speed is no concern.
target_compile_options(rota-device PRIVATE -fno-sanitize=all -O0 -fvisibility-inlines-hidden)
target_link_options(rota-device PRIVATE -fno-sanitize=all LINKER:--version-script=${exports}
                    LINKER:--no-undefined)
set_target_properties(rota-device PROPERTIES SOVERSION 1 LINK_DEPENDS ${exports}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_dependencies(programs rota-device)

configure_file(${PROJECT_SOURCE_DIR}/src/apps/rota_device.h
               ${PROJECT_BINARY_DIR}/include/rota_device.h COPYONLY)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/lib/pkgconfig/rota-device.pc @ONLY CONTENT [[
prefix=${pcfiledir}/../..

Name: rota-device
Description: The state and control of a Rota cluster's GPUs and other coprocessors
Version: @PROJECT_VERSION@
Cflags: -I${prefix}/include
Libs: -L${prefix}/lib -lrota-device
]])
