# It links only where CSSIM_SANITIZE is fuzz.
file(GLOB sources CONFIGURE_DEPENDS *.c ${PROJECT_SOURCE_DIR}/tools/cli/*.c)
add_executable(fuzzer ${sources})
set_property(SOURCE ${PROJECT_SOURCE_DIR}/tools/cli/main.c PROPERTY COMPILE_DEFINITIONS main=cssim_main)
target_link_libraries(fuzzer PRIVATE cssim_tools)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
if(CSSIM_SANITIZE STREQUAL fuzz)
  # Noting each comparison would take two thirds of the models' time, and they compare no text.
  target_compile_options(cssim_models PRIVATE -fno-sanitize-coverage=trace-cmp)
endif()
