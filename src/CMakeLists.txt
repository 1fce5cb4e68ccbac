# One static library per folder. An executable takes only the objects that it calls, so `rota`
# loads no TLS or database library: the code of `wire`, `node` and `cli` that needs one is in
# subfolders, which share no object with their parents.
function(rota_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  if(NOT sources)
    add_library(rota_${name} INTERFACE)
    target_link_libraries(rota_${name} INTERFACE ${ARGN})
    return()
  endif()
  add_library(rota_${name} STATIC ${sources})
  rota_join_sources(rota_${name} ${sources})
  target_include_directories(rota_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(rota_${name} PUBLIC ${ARGN})
endfunction()

rota_folder(model expected fmt_headers msgpack)
rota_folder(plan rota_model)
rota_folder(policy rota_model)
rota_folder(core rota_plan rota_policy)
rota_folder(sim rota_core ZLIB::ZLIB)
rota_folder(os rota_model)
rota_folder(wire rota_model asio OpenSSL::SSL Threads::Threads)
rota_folder(store rota_model SQLite::SQLite3)
rota_folder(config rota_model tomlplusplus::tomlplusplus)
rota_folder(controller rota_core rota_wire rota_store rota_config spdlog::spdlog
            nlohmann_json::nlohmann_json ${ROTA_ZSTD})
rota_folder(launch rota_os rota_wire)
rota_folder(node rota_launch spdlog::spdlog ${ROTA_HWLOC})
rota_folder(client rota_wire rota_os xxhash)
rota_folder(check rota_client rota_config ${ROTA_ELF} nlohmann_json::nlohmann_json)
rota_folder(provision rota_client rota_config spdlog::spdlog nlohmann_json::nlohmann_json
            httplib ${ROTA_ARCHIVE} ${ROTA_ZSTD})
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
file(GLOB_RECURSE pages CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/web/pages
     web/pages/*.html web/pages/*.js web/pages/*.css web/pages/*.svg)
rota_embed(rota_pages page_files ${CMAKE_CURRENT_SOURCE_DIR}/web/pages ${pages})
list(FILTER pages INCLUDE REGEX "^(diagram/|report/|theme)")
rota_embed(rota_report report_files ${CMAKE_CURRENT_SOURCE_DIR}/web/pages ${pages})
rota_embed(rota_openapi api_files ${CMAKE_CURRENT_SOURCE_DIR}/web openapi.json)
rota_folder(web rota_client rota_config nlohmann_json::nlohmann_json httplib ZLIB::ZLIB)
rota_folder(cli rota_check rota_provision rota_client rota_launch rota_sim rota_config rota_store
            nlohmann_json::nlohmann_json)
rota_folder(compat rota_cli)
rota_folder(load rota_node rota_client)

# Their time goes to system calls, and their size to each node's supervisor.
foreach(folder os launch node)
  target_compile_options(rota_${folder} PRIVATE $<$<CONFIG:Release>:-Os>)
endforeach()

# They only translate or wait for other programs, and are built in a third less time so.
foreach(folder compat check provision web)
  target_compile_options(rota_${folder} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

# It reads strangers' requests, often as root.
target_compile_options(rota_web PRIVATE -fstack-protector-strong)

set_source_files_properties(model/version.cpp PROPERTIES
                            COMPILE_DEFINITIONS ROTA_VERSION="${PROJECT_VERSION}")

add_custom_target(programs)
function(rota_program name main)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/apps/${main})
    add_executable(${name} apps/${main})
    target_link_libraries(${name} PRIVATE ${ARGN})
    add_dependencies(programs ${name})
  endif()
endfunction()

file(GLOB mains CONFIGURE_DEPENDS apps/*.cpp)
rota_program(rota rota.cpp rota_compat rota_quick_start)
rota_program(rota-tools rota_tools.cpp rota_cli rota_report rota_controller)
rota_program(rota-admin rota_admin.cpp rota_cli)
rota_program(rota-web rota_web.cpp rota_cli rota_web rota_pages rota_openapi)
rota_program(rotad rotad.cpp rota_controller rota_node rota_client)
rota_program(rota-supervisor rota_supervisor.cpp rota_node rota_quick_start)
rota_program(rota-courier rota_courier.cpp rota_node rota_quick_start)
rota_program(rota-load rota_load.cpp rota_load)
target_sources(rotad PRIVATE cli/daemon/process.cpp)
# With a long queue and thousands of connections, glibc's malloc takes a quarter of their time.
if(NOT ROTA_SANITIZE)
  target_link_libraries(rotad PRIVATE ${ROTA_JEMALLOC})
  target_link_libraries(rota-load PRIVATE ${ROTA_JEMALLOC})
endif()
include(${PROJECT_SOURCE_DIR}/cmake/Check.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/PamModule.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/DeviceLibrary.cmake)

# The systemd units, which `rota init` and `rota join` install, the PAM lines for sshd, the
# profiles of `rota check`, and what goes into nodes' images.
file(GLOB_RECURSE packaged CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/packaging
     ${PROJECT_SOURCE_DIR}/packaging/systemd/*.service ${PROJECT_SOURCE_DIR}/packaging/pam/*
     ${PROJECT_SOURCE_DIR}/packaging/profiles/* ${PROJECT_SOURCE_DIR}/packaging/image/*)
foreach(file ${packaged})
  configure_file(${PROJECT_SOURCE_DIR}/packaging/${file} ${PROJECT_BINARY_DIR}/share/rota/${file}
                 COPYONLY)
endforeach()

# Other systems' commands are links to `rota`, in a folder of their own so that they shadow nothing.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/rota/compat)
foreach(command ccmlogin ccmrun projinfo
                sacct sacctmgr salloc sbatch scancel scontrol seff sinfo squeue srun sshare sstat
                pbsdsh pbsnodes pbspeek qalter qdel qhold qrls qselect qsig qstat qsub)
  file(CREATE_LINK ../../../bin/rota ${PROJECT_BINARY_DIR}/libexec/rota/compat/${command} SYMBOLIC)
endforeach()
# The remote shell that jobs' launchers are told of.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
file(CREATE_LINK rota ${PROJECT_BINARY_DIR}/bin/rota-rsh SYMBOLIC)
