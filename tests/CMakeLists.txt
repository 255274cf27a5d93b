include(GoogleTest)

set(fixture_folder ${CMAKE_CURRENT_BINARY_DIR}/fixtures)

# Components that the product does not ship, written against the public headers alone.
baum_add_plugin(strangers fixtures/strangers.cpp)
set_target_properties(strangers PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${fixture_folder}/strangers)
baum_add_plugin(mistakes fixtures/mistakes.cpp)
set_target_properties(mistakes PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${fixture_folder}/mistakes)
target_compile_options(mistakes PRIVATE -O0)
target_compile_options(strangers PRIVATE -O1)
add_custom_target(test_fixtures DEPENDS strangers mistakes)

# The manual's test builds the template against an install. Here it meets our warnings and linters.
add_library(template_source OBJECT ../plugins/template/exponential.cpp)
target_link_libraries(template_source PRIVATE Baum::baum)

foreach(fault NO_ENTRY OLD_ABI OTHER_LIBRARY UNRESOLVED THROWS NULL_DESCRIPTOR)
  string(TOLOWER ${fault} target)
  add_library(${target} MODULE fixtures/broken.cpp)
  target_link_libraries(${target} PRIVATE Baum::baum)
  target_compile_definitions(${target} PRIVATE ${fault})
  set_target_properties(${target} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${fixture_folder}/broken)
  add_dependencies(test_fixtures ${target})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp */*_test.cpp)
add_executable(baum_tests ${sources})
add_dependencies(baum_tests baum_plugins test_fixtures)
target_include_directories(baum_tests PRIVATE .)
# The code under test is optimised in its own libraries; the tests only need to compile quickly.
target_compile_options(baum_tests PRIVATE -O0)
target_compile_definitions(baum_tests PRIVATE
  BAUM_SOURCE="${PROJECT_SOURCE_DIR}" BAUM_BUILD="${PROJECT_BINARY_DIR}"
  BAUM_FIXTURES="${fixture_folder}" BAUM_CMAKE="${CMAKE_COMMAND}"
  BAUM_CXX="${CMAKE_CXX_COMPILER}" BAUM_CXX_FLAGS="${CMAKE_CXX_FLAGS}")
target_link_libraries(baum_tests PRIVATE
  Baum::baum GTest::gmock GTest::gtest_main nlohmann_json::nlohmann_json ZLIB::ZLIB)
baum_unite(baum_tests)
baum_use_highway(baum_tests)
target_precompile_headers(baum_tests PRIVATE <gmock/gmock.h> <filesystem> <nlohmann/json.hpp> <random>)
set_target_properties(baum_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
gtest_discover_tests(baum_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

# Every build compiles the fuzzer, so that it meets our warnings and linters.
add_library(fuzz_source OBJECT fuzz/parsers.cpp)
target_link_libraries(fuzz_source PUBLIC Baum::baum)
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(baum_fuzz)
  add_dependencies(baum_fuzz baum_plugins)
  target_link_libraries(baum_fuzz PRIVATE fuzz_source)
  target_link_options(baum_fuzz PRIVATE -fsanitize=fuzzer)
  set_target_properties(baum_fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()

find_package(benchmark QUIET)
if(benchmark_FOUND)
  add_executable(baum_benchmarks benchmarks/kernels.cpp)
  target_include_directories(baum_benchmarks PRIVATE .)
  target_link_libraries(baum_benchmarks PRIVATE Baum::baum benchmark::benchmark)
  baum_use_highway(baum_benchmarks)
  set_target_properties(baum_benchmarks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()

if(BAUM_BUILD_PYTHON)
  add_test(NAME python COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(python PROPERTIES ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python;BAUM_PROGRAM=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/baum")
endif()
