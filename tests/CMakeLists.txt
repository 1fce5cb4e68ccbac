# Gives a store a past, for the tests and the benchmark of reports.
add_executable(seed-history programs/seed_history.cpp)
target_link_libraries(seed-history PRIVATE rota_store)
set_target_properties(seed-history PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# One doctest program per source folder. The tests of whole clusters, in system/, use pytest.
find_package(doctest QUIET)
find_library(ROTA_RAPIDCHECK rapidcheck)
if(NOT doctest_FOUND OR NOT ROTA_RAPIDCHECK)
  if(ROTA_TESTS STREQUAL "AUTO")
    message(STATUS "Leaving out the tests: they need doctest and RapidCheck")
    return()
  endif()
  message(FATAL_ERROR "The tests need doctest and RapidCheck; scripts/test installs them")
endif()

add_library(test_main OBJECT main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest ${ROTA_RAPIDCHECK})
target_include_directories(test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
# Optimising the tests' own code would cost more time than it saves.
target_compile_options(test_main PUBLIC -O0)

foreach(folder model plan policy core sim os wire store config controller launch node client
               check provision cli compat)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(sources)
    add_executable(${folder}_tests ${sources})
    rota_join_sources(${folder}_tests ${sources})
    target_link_libraries(${folder}_tests PRIVATE test_main rota_${folder})
    set_target_properties(${folder}_tests PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    # By a relative path, because scripts/isolate shows the project at another.
    add_test(NAME ${folder} COMMAND ./${folder}_tests)
  endif()
endforeach()

# The fault simulation takes most of the time, so two cores share its seeds.
add_test(NAME sim_later_seeds COMMAND ./sim_tests "--test-case=under any faults*")
set_tests_properties(sim PROPERTIES ENVIRONMENT ROTA_SEEDS=1-5000)
set_tests_properties(sim_later_seeds PROPERTIES ENVIRONMENT ROTA_SEEDS=5001-10000
                     FAIL_REGULAR_EXPRESSION "test cases: +0 ")

# Only so that the linter has their compile commands; scripts/fuzz builds them, with clang.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.cpp)
add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL ${fuzzers})
target_link_libraries(fuzz_targets PRIVATE rota_model)
