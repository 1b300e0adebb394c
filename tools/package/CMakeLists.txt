# The program as it is installed, and the Debian package.
install(TARGETS cssim)
install(TARGETS cssim-plugin DESTINATION ${own_folder})
foreach(folder platforms/guest platforms/qemu tools/setup)
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${own_build_folder}/${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${own_build_folder}/${folder} SYMBOLIC)
endforeach()

# What the program and the manual use of the checkout keeps its path, under the program's folder.
# The modes are not those of the source, which follow the umask of whoever cloned it.
set(plain OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
set(executable ${plain} OWNER_EXECUTE GROUP_EXECUTE WORLD_EXECUTE)
install(DIRECTORY ../setup ../adapters DESTINATION ${own_folder}/tools FILE_PERMISSIONS ${executable}
  PATTERN *.sh PERMISSIONS ${plain})
install(PROGRAMS ../perf-tests DESTINATION ${own_folder}/tools)
install(DIRECTORY ../../platforms/guest ../../platforms/presets ../../platforms/qemu
  DESTINATION ${own_folder}/platforms
  PATTERN init PERMISSIONS ${executable} PATTERN .clang-tidy EXCLUDE)
install(DIRECTORY ../../traces DESTINATION ${own_folder} PATTERN regenerate EXCLUDE)
install(DIRECTORY ../../examples/c ../../examples/rtl ../../examples/systemc
  DESTINATION ${own_folder}/examples PATTERN .clang-tidy EXCLUDE)

add_custom_command(OUTPUT cssim.1 DEPENDS cssim cssim.1.in manual_page.cmake
  COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:cssim> -DVERSION=${PROJECT_VERSION}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/manual_page.cmake VERBATIM)
add_custom_target(manual_page ALL DEPENDS cssim.1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cssim.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.sh DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
  RENAME cssim)
install(FILES ../../README.md ../../CHANGELOG.md ../../LICENSE TYPE DOC)
install(DIRECTORY ../../docs TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/fix_modes.cmake)
set(CPACK_PACKAGE_CONTACT "The cssim authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "cycle-accurate simulator of Arm CoreSight trace hardware")
set(CPACK_PACKAGE_DESCRIPTION
  "Unmodified Linux drivers, perf and OpenCSD run against its models. It builds
its own QEMU and guests in each user's cache when they are first needed.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# CPack's own list would come with a warning that the plugin has no soname.
file(CONFIGURE OUTPUT shlibs
  CONTENT "libcssim ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} cssim (= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/triggers
  ${CMAKE_CURRENT_BINARY_DIR}/shlibs)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libopencsd-bin, linux-perf | linux-tools-generic")
execute_process(COMMAND ${PROJECT_SOURCE_DIR}/tools/setup/packages --list run
  OUTPUT_VARIABLE needed OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "\n" ", " CPACK_DEBIAN_PACKAGE_DEPENDS "${needed}")
include(CPack)
