pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl>=7.68)

file(GLOB web_files CONFIGURE_DEPENDS render/web/*)
set(embed ${CMAKE_CURRENT_SOURCE_DIR}/render/html/files.cmake)
add_custom_command(OUTPUT html_files.c
  COMMAND ${CMAKE_COMMAND} "-DFILES=${web_files}" -DOUTPUT=html_files.c -P ${embed}
  DEPENDS ${embed} ${web_files} COMMENT "Embedding ci/render/web" VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(stepgate_ci STATIC ${sources} html_files.c)
target_link_libraries(stepgate_ci PUBLIC stepgate_diff PRIVATE PkgConfig::CURL)
