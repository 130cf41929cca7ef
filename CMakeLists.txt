cmake_minimum_required(VERSION 3.18)
project(stepgate VERSION 0.1.0 LANGUAGES C)

option(STEPGATE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(STEPGATE_WERROR "Treat compiler warnings as errors" OFF)
set(STEPGATE_ACTION "OWNER/stepgate@v1" CACHE STRING "The action in workflows of `stepgate init`")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.68)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.31)
pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_DEFAULT_SOURCE STEPGATE_VERSION="${PROJECT_VERSION}")
# Fused multiply-add would make a report's last digits depend on the processor.
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
                    -Wvla -ffp-contract=off)
if(STEPGATE_WERROR)
  add_compile_options(-Werror)
endif()
if(STEPGATE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

add_subdirectory(diff)
add_subdirectory(baseline)
add_subdirectory(ci)
add_subdirectory(gate)
include(ci/release/install.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
