cmake_minimum_required(VERSION 4.4)
project(MyPlugin LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Baum REQUIRED)
baum_add_plugin(exponential exponential.cpp)

enable_testing()
add_test(NAME laws COMMAND Baum::cli check $<TARGET_FILE:exponential>)
add_test(NAME example COMMAND Baum::cli run ${PROJECT_SOURCE_DIR}/example.yaml
         "plugins=['$<TARGET_FILE:exponential>']" --out example-run --replace)
set_tests_properties(example PROPERTIES PASS_REGULAR_EXPRESSION "20 to 40  state 1")
