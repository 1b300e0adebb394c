# Writes cssim.1 from the program's own help, so that the two cannot differ.
set(ENV{LC_ALL} C.UTF-8)

function(help_of result)
  execute_process(COMMAND ${PROGRAM} ${ARGN} --help OUTPUT_VARIABLE text
    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

help_of(overview)
string(REGEX MATCHALL "\n  [a-z]+ " names "${overview}")
foreach(name ${names})
  string(STRIP ${name} name)
  help_of(text ${name})
  string(REPLACE "\\" "\\e" text "${text}")
  string(REPLACE "-" "\\-" text "${text}")
  string(REPLACE "'" "\\(aq" text "${text}")
  string(REPLACE "…" "..." text "${text}")
  string(REPLACE "\n." "\n\\&." text "${text}")
  string(REGEX REPLACE "Help Options:\n[^\n]*\n\nApplication " "" text "${text}")
  string(APPEND COMMANDS ".SS ${name}\n.nf\n${text}\n.fi\n")
endforeach()
string(STRIP "${COMMANDS}" COMMANDS)
configure_file(${CMAKE_CURRENT_LIST_DIR}/cssim.1.in cssim.1 @ONLY)
