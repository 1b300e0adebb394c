# Each example as NAME-arm64.elf and NAME-armhf.elf, for the cross compilers that are there.
file(GLOB shared CONFIGURE_DEPENDS ../driver/*.c board/*.c)
list(FILTER shared EXCLUDE REGEX "/arm(64|hf)\\.c$")
file(GLOB headers CONFIGURE_DEPENDS ../driver/*.h board/*.h)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
add_custom_target(firmware_examples ALL)

function(add_examples architecture triplet)
  cmake_parse_arguments(PARSE_ARGV 2 "" "" "" "FLAGS;NAMES")
  find_program(CSSIM_${architecture}_COMPILER ${triplet}-gcc)
  if(NOT CSSIM_${architecture}_COMPILER)
    return()
  endif()
  set(compile ${CSSIM_${architecture}_COMPILER} -std=c17 -O2 -g -Wall -Wextra -Wconversion
    -Wno-missing-field-initializers $<$<BOOL:${CSSIM_WERROR}>:-Werror> -ffreestanding -fno-pie
    -fno-stack-protector -mgeneral-regs-only -nostdlib -no-pie -Wa,--noexecstack
    -I${here} -I${here}/.. ${_FLAGS})
  set(board board-${architecture}.o)
  set(sources ${shared} ${here}/board/${architecture}.c ${here}/board/${architecture}_start.S)

  add_custom_command(OUTPUT ${board} COMMAND ${compile} -r ${sources} -o ${board}
    DEPENDS ${sources} ${headers} COMMAND_EXPAND_LISTS VERBATIM)
  foreach(name ${_NAMES})
    set(image ${name}-${architecture}.elf)
    add_custom_command(OUTPUT ${image}
      COMMAND ${compile} -static -T ${here}/board/link.ld -Wl,--build-id=none
        ${here}/${name}.c ${board} -lgcc -o ${image}
      DEPENDS ${name}.c ${board} board/link.ld COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(firmware_examples PRIVATE ${image})
  endforeach()
endfunction()

# With the MMU off, an unaligned access faults.
set(names cross_trigger discover etf etr stm)
add_examples(arm64 aarch64-linux-gnu FLAGS -mstrict-align NAMES ${names} trbe)
add_examples(armhf arm-linux-gnueabihf FLAGS -mno-unaligned-access -mcpu=cortex-a15 NAMES ${names})
