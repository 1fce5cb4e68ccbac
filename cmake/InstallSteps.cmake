# What `cmake --install` runs. Install.cmake sets `source`, `build`, `binaries` and `strip`.
#
# CMake's own rules would not do. They remove a file and then fill the new one, so a job that started
# during an upgrade could find half a supervisor. They also change the modes of folders that exist,
# and leave those of new ones to root's umask.
cmake_policy(VERSION 3.21)
set(readable OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
set(runnable ${readable} OWNER_EXECUTE GROUP_EXECUTE WORLD_EXECUTE)
cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} NORMALIZE
           OUTPUT_VARIABLE prefix)
string(REGEX REPLACE "/$" "" prefix "${prefix}")

function(make_folder_of path)
  cmake_path(GET path PARENT_PATH folder)
  if(NOT folder STREQUAL "" AND NOT EXISTS "${folder}")
    make_folder_of("${folder}")
    file(MAKE_DIRECTORY "${folder}")
    file(CHMOD "${folder}" PERMISSIONS ${runnable})
  endif()
endfunction()

# Puts `file` at `path` of the prefix in one step. Further arguments are a text and its replacement.
function(place file path)
  set(final "$ENV{DESTDIR}${prefix}/${path}")
  set(draft "${final}.new")
  message(STATUS "Installing: ${final}")
  make_folder_of("${final}")
  file(REMOVE "${draft}")
  if(IS_SYMLINK "${file}")
    file(READ_SYMLINK "${file}" target)
    file(CREATE_LINK "${target}" "${draft}" SYMBOLIC)
  else()
    if(ARGC GREATER 2)
      file(READ "${file}" text)
      string(REPLACE "${ARGV2}" "${ARGV3}" text "${text}")
      file(WRITE "${draft}" "${text}")
    elseif(CMAKE_INSTALL_DO_STRIP AND file IN_LIST binaries)
      execute_process(COMMAND "${strip}" --strip-unneeded --remove-section=.comment -o "${draft}"
                              "${file}" COMMAND_ERROR_IS_FATAL ANY)
    else()
      file(COPY_FILE "${file}" "${draft}")
    endif()
    if(path MATCHES "^bin/|^libexec/rota/[^/]+$")
      file(CHMOD "${draft}" PERMISSIONS ${runnable})
    else()
      file(CHMOD "${draft}" PERMISSIONS ${readable})
    endif()
  endif()
  file(RENAME "${draft}" "${final}")
  set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} "${prefix}/${path}" PARENT_SCOPE)
endfunction()

foreach(file IN LISTS binaries)
  if(NOT EXISTS "${file}")
    message(FATAL_ERROR "${file} is not built yet; run scripts/build")
  endif()
endforeach()

# A few files are read by other programs, and so cannot be relative. share/rota/systemd keeps the
# units' originals, from which `rota init` and `rota join` make them for wherever Rota is by then.
string(REGEX MATCH "^[-A-Za-z0-9_./+@]+$" plain_prefix "${prefix}/")
if(NOT plain_prefix)
  message(STATUS "Leaving out the systemd units, which cannot name ${prefix} as it is")
endif()
file(GLOB_RECURSE files "${build}/include/*" "${build}/libexec/*" "${build}/share/*"
     "${build}/lib/pkgconfig/*")
foreach(file IN LISTS binaries files ITEMS "${build}/bin/rota-rsh" "${build}/lib/librota-device.so")
  file(RELATIVE_PATH path "${build}" "${file}")
  if(path MATCHES "^share/rota/profile.d/")
    place("${file}" "${path}" "\"/usr/local\"" "\"${prefix}\"")
  elseif(path MATCHES "^share/rota/pam/" AND plain_prefix AND NOT prefix STREQUAL "/usr")
    place("${file}" "${path}" " pam_rota.so" " ${prefix}/lib/security/pam_rota.so")
  else()
    place("${file}" "${path}")
  endif()
  if(plain_prefix AND path MATCHES "^share/rota/systemd/(.*)")
    place("${file}" "lib/systemd/system/${CMAKE_MATCH_1}" /usr/local/bin "${prefix}/bin")
  endif()
endforeach()

file(GLOB_RECURSE documents RELATIVE "${source}" "${source}/docs/*" "${source}/examples/*")
foreach(path IN LISTS documents ITEMS README.md LICENSE)
  place("${source}/${path}" "share/doc/rota/${path}")
endforeach()
