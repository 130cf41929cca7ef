file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(stepgate_diff STATIC ${sources})
target_link_libraries(stepgate_diff PUBLIC PkgConfig::GLIB PkgConfig::CJSON m
                                    PRIVATE PkgConfig::SQLITE)
