# All but the virtual platform are also projects of their own, for the installed package.
if(verilator_FOUND)
  add_subdirectory(rtl)
endif()
