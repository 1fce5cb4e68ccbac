cmake_minimum_required(VERSION 3.21)
project(rota VERSION 0.2.0 LANGUAGES CXX)

option(ROTA_WERROR "Treat warnings as errors" OFF)
option(ROTA_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(ROTA_JOIN "Compile several files of a folder as one" ON)
set(ROTA_TESTS AUTO CACHE STRING "Build the tests: ON, OFF, or AUTO for if their libraries exist")

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/JoinSources.cmake)
add_subdirectory(src)
include(cmake/Mpi.cmake)

if(ROTA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
