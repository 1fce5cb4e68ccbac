# `cmake --install`. An installation has the build folder's layout, in which every program finds the
# rest by its own path. So the folders' names are fixed, and the whole can be moved.

foreach(pair "rota.bash;bash-completion/completions/rota" "rota.bash;bash-completion/completions/rotad"
             "rota.zsh;zsh/site-functions/_rota" "rota.fish;fish/vendor_completions.d/rota.fish"
             "rota.fish;fish/vendor_completions.d/rotad.fish")
  list(GET pair 0 source)
  list(GET pair 1 place)
  configure_file(packaging/completion/${source} ${PROJECT_BINARY_DIR}/share/${place} COPYONLY)
endforeach()
configure_file(packaging/libexec/daemons ${PROJECT_BINARY_DIR}/libexec/rota/daemons COPYONLY)

install(CODE "
  set(build [==[${PROJECT_BINARY_DIR}]==])
  set(strip [==[${CMAKE_STRIP}]==])
  include([==[${PROJECT_SOURCE_DIR}/cmake/InstallSteps.cmake]==])")

get_target_property(programs programs MANUALLY_ADDED_DEPENDENCIES)
foreach(target ${programs})
  get_target_property(type ${target} TYPE)
  if(type MATCHES "EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY")
    install(CODE "rota_install_binary([==[$<TARGET_FILE:${target}>]==] ${type})")
  endif()
endforeach()

install(FILES ${PROJECT_BINARY_DIR}/bin/rota-rsh DESTINATION bin)
install(FILES ${PROJECT_BINARY_DIR}/lib/librota-device.so DESTINATION lib)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/pkgconfig DESTINATION lib)
install(PROGRAMS packaging/libexec/daemons DESTINATION libexec/rota)
foreach(folder include libexec share)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/${folder} DESTINATION . PATTERN daemons EXCLUDE)
endforeach()
install(CODE "rota_name_prefix()")

install(FILES README.md LICENSE DESTINATION share/doc/rota)
install(DIRECTORY docs DESTINATION share/doc/rota)
file(GLOB_RECURSE examples CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} examples/*)
foreach(example ${examples})
  cmake_path(GET example PARENT_PATH folder)
  file(READ ${example} start LIMIT 2)
  if(start MATCHES "^#!")
    install(PROGRAMS ${example} DESTINATION share/doc/rota/${folder})
  else()
    install(FILES ${example} DESTINATION share/doc/rota/${folder})
  endif()
endforeach()
