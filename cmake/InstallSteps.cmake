# What `cmake --install` does besides copying. Install.cmake sets `build` and `strip`.

# Whatever root's umask is, users must be able to run what it installs.
set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(readable OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} NORMALIZE)
string(REGEX REPLACE "/$" "" prefix "${CMAKE_INSTALL_PREFIX}")
set(CMAKE_INSTALL_PREFIX "${prefix}")

# Sets `staged` to where `path` of the prefix is written, whose folder then exists.
macro(rota_prepare path)
  set(final "${prefix}/${path}")
  cmake_path(GET final PARENT_PATH folder)
  file(INSTALL DESTINATION "${folder}" TYPE DIRECTORY FILES "")
  set(staged "$ENV{DESTDIR}${final}")
  message(STATUS "Installing: ${staged}")
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${final}")
  list(REMOVE_DUPLICATES CMAKE_INSTALL_MANIFEST_FILES)
endmacro()

# install() would remove the old file and then fill the new one, and a job that started meanwhile
# would find half a supervisor.
macro(rota_install_binary file type)
  file(RELATIVE_PATH relative "${build}" "${file}")
  rota_prepare("${relative}")
  if(CMAKE_INSTALL_DO_STRIP)
    execute_process(COMMAND "${strip}" --strip-unneeded --remove-section=.comment
                            -o "${staged}.new" "${file}" COMMAND_ERROR_IS_FATAL ANY)
  else()
    file(COPY_FILE "${file}" "${staged}.new")
  endif()
  if("${type}" STREQUAL "EXECUTABLE")
    file(CHMOD "${staged}.new" PERMISSIONS ${CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS})
  else()
    file(CHMOD "${staged}.new" PERMISSIONS ${readable})
  endif()
  file(RENAME "${staged}.new" "${staged}")
endmacro()

macro(rota_install_edited source path old new)
  rota_prepare("${path}")
  file(READ "${build}/share/rota/${source}" text)
  string(REPLACE "${old}" "${new}" text "${text}")
  file(WRITE "${staged}" "${text}")
  file(CHMOD "${staged}" PERMISSIONS ${readable})
endmacro()

# The few files that other programs read, and that cannot be relative. share/rota/systemd keeps the
# originals, from which `rota init` and `rota join` make units for wherever Rota is by then.
macro(rota_name_prefix)
  foreach(script profile.d/rota.sh profile.d/rota.csh)
    rota_install_edited(${script} share/rota/${script} "\"/usr/local\"" "\"${prefix}\"")
  endforeach()
  if(prefix MATCHES "^[-A-Za-z0-9_./+@:~]*$")
    file(GLOB units RELATIVE "${build}/share/rota/systemd" "${build}/share/rota/systemd/*.service")
    foreach(unit ${units})
      rota_install_edited(systemd/${unit} lib/systemd/system/${unit} /usr/local/bin "${prefix}/bin")
    endforeach()
    if(NOT prefix STREQUAL "/usr")
      rota_install_edited(pam/sshd share/rota/pam/sshd " pam_rota.so"
                          " ${prefix}/lib/security/pam_rota.so")
    endif()
  else()
    message(STATUS "Leaving out the systemd units, which cannot name ${prefix} as it is")
  endif()
endmacro()
