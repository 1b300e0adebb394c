# All but the virtual platform are also projects of their own, for the installed package.
if(TARGET cssim_platforms)
  add_subdirectory(c)
endif()
if(verilator_FOUND)
  add_subdirectory(rtl)
endif()
if(TARGET cssim_systemc)
  add_subdirectory(systemc)
endif()

if(TARGET cssim_systemc AND TARGET cssim_tools)
  add_executable(virtual_platform virtual_platform/cpu.cpp virtual_platform/main.cpp
    virtual_platform/memory.cpp virtual_platform/recorded_run.c)
  target_link_libraries(virtual_platform PRIVATE cssim::systemc cssim_tools)
  cssim_strict(virtual_platform)
endif()
