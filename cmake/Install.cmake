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

get_target_property(targets programs MANUALLY_ADDED_DEPENDENCIES)
set(binaries "")
foreach(target ${targets})
  get_target_property(type ${target} TYPE)
  if(type MATCHES "EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY")
    string(APPEND binaries " [==[$<TARGET_FILE:${target}>]==]")
  endif()
endforeach()
install(CODE "
  set(source [==[${PROJECT_SOURCE_DIR}]==])
  set(build [==[${PROJECT_BINARY_DIR}]==])
  set(binaries ${binaries})
  set(strip [==[${CMAKE_STRIP}]==])
  include([==[${PROJECT_SOURCE_DIR}/cmake/InstallSteps.cmake]==])" ALL_COMPONENTS)
