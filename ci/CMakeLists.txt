pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl>=7.68)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(stepgate_ci STATIC ${sources})
target_link_libraries(stepgate_ci PUBLIC stepgate_diff PRIVATE PkgConfig::CURL)
