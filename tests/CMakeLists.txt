# One doctest program per source folder. The tests of whole clusters, in system/, use pytest.
find_package(doctest REQUIRED)
find_library(ROTA_RAPIDCHECK rapidcheck REQUIRED)

add_library(test_main OBJECT main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest ${ROTA_RAPIDCHECK})
target_include_directories(test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
# Optimising the tests' own code would cost more time than it saves.
target_compile_options(test_main PUBLIC -O0)

foreach(folder model plan policy core sim os wire store config launch node client cli compat)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(sources)
    add_executable(${folder}_tests ${sources})
    target_link_libraries(${folder}_tests PRIVATE test_main rota_${folder})
    set_target_properties(${folder}_tests PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_test(NAME ${folder} COMMAND ${folder}_tests)
  endif()
endforeach()
