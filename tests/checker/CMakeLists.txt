file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(checker_tests ${sources})
target_link_libraries(checker_tests PRIVATE cssim_tools)

add_test(NAME checker.rules COMMAND checker_tests)
set_tests_properties(checker.rules PROPERTIES LABELS unit TIMEOUT 600
  ENVIRONMENT LSAN_OPTIONS=suppressions=${PROJECT_SOURCE_DIR}/tests/end_to_end/leaks.supp)
