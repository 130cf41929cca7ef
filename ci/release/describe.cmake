# Run at installation: writes the manual page and the completions into OUTPUT, from BINARY's help.
set(here "${CMAKE_CURRENT_LIST_DIR}")
foreach(part manual words)
  execute_process(COMMAND bash "${here}/outline" "${BINARY}" COMMAND awk -f "${here}/${part}.awk"
                  OUTPUT_VARIABLE ${part} OUTPUT_STRIP_TRAILING_WHITESPACE
                  RESULTS_VARIABLE statuses)
  if(NOT statuses STREQUAL "0;0")
    message(FATAL_ERROR "Cannot read the help of ${BINARY}. Build it first.")
  endif()
endforeach()
foreach(name stepgate.1 completion.bash completion.zsh)
  configure_file("${here}/${name}.in" "${OUTPUT}/${name}" @ONLY)
endforeach()
