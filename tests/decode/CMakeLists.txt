file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(decode_tests ${sources} ../unit/etm4_random.c)
target_link_libraries(decode_tests PRIVATE cssim_tools)

foreach(preset etm4 ete ptm etm3)
  add_test(NAME decode.${preset} COMMAND decode_tests ${preset} ${PROJECT_SOURCE_DIR}/docs/packets.md)
  set_tests_properties(decode.${preset} PROPERTIES LABELS decode TIMEOUT 1500
    ENVIRONMENT LSAN_OPTIONS=suppressions=${PROJECT_SOURCE_DIR}/tests/end_to_end/leaks.supp)
endforeach()
