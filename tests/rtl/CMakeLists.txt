set(strict VERILATOR_ARGS -Wno-fatal)
if(CSSIM_WERROR)
  # Verilator cuts a file's name at the first blank in its path.
  set(strict VERILATOR_ARGS -Wall -Wno-DECLFILENAME)
endif()
set(etf TOP cssim_etf INPUTS 1 OUTPUTS 1 APB TRIGGERS ${strict})

add_executable(lockstep_tests lockstep.cpp lockstep_test.cpp)
set_target_properties(lockstep_tests PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
cssim_verilate(lockstep_tests Vfunnel TOP cssim_funnel INPUTS 8 OUTPUTS 1 APB ${strict})
cssim_verilate(lockstep_tests Vreplicator TOP cssim_replicator INPUTS 1 OUTPUTS 2 APB ${strict})
cssim_verilate(lockstep_tests Vetf ${etf} PARAMETERS RAM_BYTES=512)
cssim_verilate(lockstep_tests Vlate_etf ${etf} PARAMETERS RAM_BYTES=512 FIFO_LATENCY=5)
cssim_verilate(lockstep_tests Vwide_etf ${etf}
  PARAMETERS RAM_BYTES=1024 MEMORY_WIDTH=32 STOP_FRAMES=2)
target_link_libraries(lockstep_tests PRIVATE cssim::cssim GTest::gtest_main)
gtest_discover_tests(lockstep_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS rtl)

cssim_add_rtl(faulty_etf SOURCES faulty_etf.sv TOP faulty_etf INPUTS 1 OUTPUTS 1 APB)
