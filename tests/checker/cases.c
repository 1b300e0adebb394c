#include "cases.h"

#define ETF_ON " tmc_etf0.FFCR=1 tmc_etf0.CTL=1 "
#define TO_ETF " funnel0.FUNCTL=0x83 " ETF_ON
#define ETF_AS_LINK " funnel0.FUNCTL=0x83 tmc_etf0.MODE=2 " ETF_ON
#define ETB_ON " tmc_etb0.FFCR=1 tmc_etb0.CTL=1 "
#define ETM_READY(etm) " " etm ".TRCOSLAR=0 " etm ".TRCVICTLR=0x201 " etm ".TRCTRACEIDR=0x10 "
#define ETM0_ON ETM_READY("etm0") "etm0.TRCPRGCTLR=1 "
#define ETM0_RUNS ETM0_ON "run:etm0 etm0.TRCPRGCTLR=0 "
#define ETE_ON " ete0.OSLAR_EL1=0 ete0.TRCVICTLR=0x201 ete0.TRFCR_EL1=3 ete0.TRCPRGCTLR=1 "
#define TRBE_READY " trbe0.TRBBASER_EL1=0x80000000 trbe0.TRBPTR_EL1=0x80000000 "
#define TRBE_ON TRBE_READY "trbe0.TRBLIMITR_EL1=0x8001001f "
#define ETM3_READY                                                                        \
    TO_ETF "etm0.ETMOSLAR=0 etm0.ETMCR=0x400 etm0.ETMTEEVR=0x6f etm0.ETMTECR1=0x1000000 " \
           "etm0.ETMTRACEIDR=0x10 "
#define STM_READY " stm0.STMSPER=1 "
#define ETR_AT(address, words) " tmc_etr0.DBALO=" address " tmc_etr0.RSZ=" words " "
/* Three pages, with a link to a second table after the first. */
#define TABLE                                                                               \
    " @0x80000000=0x800102 @0x80000004=0x800013 @0x80001000=0x800112 @0x80001004=0x800121 " \
    "tmc_etr0.AXICTL=0x80" ETR_AT("0x80000000", "0xc00")
/* The last page that one table maps, and the first of the next. */
#define CATU                                                                 \
    " @0x800007f8=0x80010001 @0x80000ff8=0x80001001 @0x80001000=0x80011001 " \
    "catu0.SLADDRLO=0x80000000 catu0.INADDRLO=0x100000 catu0.MODE=1" ETR_AT("0x1ff000", "0x800")
#define TO_LAST_SINKS ETF_AS_LINK "replicator0.IDFILTER0=0xff replicator1.IDFILTER0=0xff "

const struct mistake_case mistake_cases[] = {
    {"etm4", "tmc_etr0.LAR=[0xc5acce55|0] tmc_etr0.RSZ=0x400",
     "write-while-locked tmc_etr0.RSZ: .*LAR"},
    {"etm4", TO_ETF ETM0_RUNS "[|tmc_etf0.LAR=0 tmc_etf0.CTL=0]",
     "write-while-locked tmc_etf0.CTL"},

    {"etm4", TO_ETF ETM0_ON "[etm0.TRCPRGCTLR=0|] etm0.TRCCONFIGR=0x801",
     "write-while-running etm0.TRCCONFIGR: .*TRCSTATR.IDLE"},
    {"etm4", ETF_ON "[tmc_etf0.CTL=0|] tmc_etf0.MODE=1",
     "write-while-running tmc_etf0.MODE: .*FtStopped"},
    {"etm4", ETF_ON "[tmc_etf0.CTL=0|] tmc_etf0.RRP=0", "write-while-running tmc_etf0.RRP"},
    {"full", "catu0.CONTROL=[0|1] catu0.MODE=1", "write-while-running catu0.MODE: .*ENABLE"},
    {"ete", TRBE_ON "[trbe0.TRBLIMITR_EL1=0|] trbe0.TRBPTR_EL1=0x80000040",
     "write-while-running trbe0.TRBPTR_EL1"},
    {"ptm", ETM3_READY "etm0.ETMCR=0 [etm0.ETMCR=0x400|] etm0.ETMTRACEIDR=2",
     "write-while-running etm0.ETMTRACEIDR: .*ETMCR.PROG"},
    {"ptm", ETM3_READY "etm0.ETMCR=0 etm0.ETMCR=[0|0x100]",
     "write-while-running etm0.ETMCR: an option changed"},
    {"etm4", TO_ETF STM_READY "stm0.STMTCSR=0x10001 stm0.STMTCSR=[0x10003|0x20003]",
     "write-while-running stm0.STMTCSR: the trace ID changed"},

    {"etm4", "tmc_etb0.MODE=[1|0] tmc_etb0.CTL=1 tmc_etb0.RRD", "read-while-running tmc_etb0.RRD"},
    {"full", "etb0.CTL=1 [etb0.CTL=0 idle|] etb0.RRD", "read-while-running etb0.RRD"},

    {"etm4", "tmc_etr0.STS[|=0]", "read-only tmc_etr0.STS"},
    {"etm4", "funnel0.reserved[0x008]=[0|1]", "no-register funnel0.reserved\\[0x008\\]"},
    {"etm4", "[|off:etm0] etm0.TRCSTATR", "no-answer etm0.TRCSTATR"},

    {"etm4", "tmc_etf0.MODE=[2|3]", "reserved-value tmc_etf0.MODE: 3 is reserved"},
    {"etm4", "tmc_etr0.MODE=[1|2]", "reserved-value tmc_etr0.MODE: 2 is reserved .* ETR"},
    {"etm4", "tmc_etr0.PSCR=[7|6]", "reserved-value tmc_etr0.PSCR"},
    {"etm4", "tmc_etr0.PSCR=[27|28]", "reserved-value tmc_etr0.PSCR"},
    {"etm4", "tmc_etr0.DBAHI=[0xff|0x1ff]", "reserved-value tmc_etr0.DBAHI: the bits 0x100 "},
    {"etm4", "funnel0.FUNCTL=[0xe00|0xf00]", "reserved-value funnel0.FUNCTL: .*HT"},
    {"etm4", "etm0.TRCSYNCPR=[8|7]", "reserved-value etm0.TRCSYNCPR"},
    {"etm4", "etm0.TRCSYNCPR=[20|21]", "reserved-value etm0.TRCSYNCPR"},
    {"etm4", "etm0.TRCCONFIGR=[0x6001|0x4001]", "reserved-value etm0.TRCCONFIGR: .*QE"},
    {"etm4", "etm0.TRCCONFIGR=[1|0x1000001]", "reserved-value etm0.TRCCONFIGR: the bits 0x1000000"},
    {"etm4", "etm0.TRCRSCTLR5=[0x70001|0x80001]", "reserved-value etm0.TRCRSCTLR5: .*GROUP"},
    {"etm4", TO_ETF "etm0.TRCCONFIGR=0x11 etm0.TRCCCCTLR=[0x100|0]" ETM0_ON,
     "reserved-value etm0.TRCPRGCTLR: .*CCITMIN"},
    {"etm4 *.q-elements=on", TO_ETF "etm0.TRCCONFIGR=[0x2001|0x2009]" ETM0_ON,
     "reserved-value etm0.TRCPRGCTLR: .*both BB and QE"},
    {"etm3", "etm0.ETMSQR=[2|3]", "reserved-value etm0.ETMSQR"},
    {"etm3", "etm0.ETMACTR8=[6|7]", "reserved-value etm0.ETMACTR8"},
    {"etm4", "stm0.STMSPSCR=[3|2]", "reserved-value stm0.STMSPSCR"},
    {"etm4", "stm0.STMSPOVERRIDER=[2|3]", "reserved-value stm0.STMSPOVERRIDER"},
    {"ete", "trbe0.TRBLIMITR_EL1=[6|4]", "reserved-value trbe0.TRBLIMITR_EL1: .*FM"},
    {"ete", "trbe0.TRBLIMITR_EL1=[0x18|0x10]", "reserved-value trbe0.TRBLIMITR_EL1: .*TM"},
    {"full", "tpiu0.CSPSR=[8|3]", "reserved-value tpiu0.CSPSR: .*SSPSR"},

    {"etm4", TO_ETF ETM_READY("etm0") "etm0.TRCTRACEIDR=[1|0] etm0.TRCPRGCTLR=1",
     "reserved-trace-id etm0.TRCPRGCTLR: .*0x00"},
    {"ptm", ETM3_READY "etm0.ETMTRACEIDR=[0x6f|0x70] etm0.ETMCR=0",
     "reserved-trace-id etm0.ETMCR: .*0x70"},
    {"etm4", TO_ETF STM_READY "stm0.STMTCSR=[0x10001|0x7d0001]", "reserved-trace-id stm0.STMTCSR"},
    {"mixed", TO_ETF "[" TRBE_ON "|]" ETE_ON, "reserved-trace-id ete0.TRCPRGCTLR"},

    {"etm4", TO_ETF ETM0_ON ETM_READY("etm1") "[etm1.TRCTRACEIDR=0x11|] etm1.TRCPRGCTLR=1",
     "duplicate-trace-id etm1.TRCPRGCTLR: etm0 and etm1 both reach tmc_etf0 with trace ID 0x10"},
    {"etm4", TO_ETF ETM0_ON STM_READY "[etm0.TRCPRGCTLR=0|] stm0.STMTCSR=0x100001",
     "duplicate-trace-id stm0.STMTCSR"},
    {"etm4", TO_ETF ETM0_ON STM_READY "[off:etm0|] stm0.STMTCSR=0x100001",
     "duplicate-trace-id stm0.STMTCSR"},
    {"etm4",
     "funnel0.FUNCTL=0x81 tmc_etf0.FFCR=[1|0] tmc_etf0.CTL=1" ETM0_ON STM_READY
     "stm0.STMTCSR=0x10001",
     "mixed-without-frames stm0.STMTCSR: .*tmc_etf0"},

    {"etm4", ETF_ON "funnel0.FUNCTL=[1|2]" ETM0_ON,
     "no-path etm0.TRCPRGCTLR: .*: input 0 of funnel0 is disabled"},
    {"etm4", "funnel0.FUNCTL=1 [" ETF_ON "|]" ETM0_ON, "no-path .*: tmc_etf0 is disabled"},
    {"etm4", TO_ETF "[|tmc_etf0.FFCR=0x1041 idle]" ETM0_ON, "no-path .*: tmc_etf0 has stopped"},
    {"etm4", ETF_AS_LINK ETB_ON "replicator0.IDFILTER1=[0xfd|2]" ETM0_ON,
     "no-path .*: replicator0.IDFILTER1 drops ID 0x10; tmc_etr0 is disabled"},
    {"etm4", TO_ETF ETM0_ON "funnel0.FUNCTL=[1|2]", "no-path funnel0.FUNCTL: etm0 is on"},
    {"ete", "[" TRBE_ON "|] ete0.TRCTRACEIDR=1" ETE_ON, "no-path .*: trbe0 is disabled"},
    {"ete", "trbe0.TRBSR_EL1=[0|0x20000]" TRBE_ON ETE_ON, "no-path .*: trbe0 has stopped"},
    {"full", TO_LAST_SINKS "[tpiu0.FFCR=2|]" ETM0_ON, "no-path .*tpiu0 has not been set up"},

    {"etm4", TO_ETF ETM_READY("etm0") "etm0.TRCOSLAR=1 etm0.TRCPRGCTLR=1 [etm0.TRCOSLAR=0|]",
     "no-trace etm0.TRCPRGCTLR: .*OS lock"},
    {"etm4", TO_ETF ETM_READY("etm0") "[|etm0.TRCVICTLR=0x200] etm0.TRCPRGCTLR=1 etm0.TRCPRGCTLR=0",
     "no-trace etm0.TRCPRGCTLR: .*TRCVICTLR.EVENT"},
    {"etm4", TO_ETF ETM_READY("etm0") "etm0.TRCVICTLR=1 etm0.TRCVISSCTLR=[1|0] etm0.TRCPRGCTLR=1",
     "no-trace .*SSSTATUS"},
    {"ete",
     TRBE_ON "ete0.OSLAR_EL1=0 ete0.TRCVICTLR=0x201 ete0.TRFCR_EL1=0 ete0.TRFCR_EL2=0 "
             "ete0.TRCPRGCTLR=1 [ete0.TRFCR_EL1=1|] ete0.TRFCR_EL1=0 ete0.TRCPRGCTLR=0",
     "no-trace ete0.TRCPRGCTLR: .*TRFCR_EL1"},
    {"ptm", ETM3_READY "etm0.ETMCR=[0|1]", "no-trace etm0.ETMCR: .*POWERDOWN"},
    {"etm3", ETM3_READY "etm0.ETMCR=[0x800|0]", "no-trace etm0.ETMCR: .*ETMCR.PORT"},
    {"ptm", ETM3_READY "[|etm0.ETMOSLAR=0xc5acce55] etm0.ETMCR=0", "no-trace .*OS lock"},
    {"ptm", ETM3_READY "[|etm0.ETMTEEVR=0x406f] etm0.ETMCR=0", "no-trace .*ETMTEEVR"},
    {"ptm", ETM3_READY "etm0.ETMTECR1=[1|0] etm0.ETMCR=0", "no-trace .*ETMTECR1"},
    {"etm4", TO_ETF "stm0.STMSPER=0 stm0.STMTCSR=0x10001 [stm0.STMSPER=1|]", "no-trace .*STMSPER"},
    {"etm4 tmc_etf0.ram-size=1K", "tmc_etf0.MODE=[0|1]" TO_ETF ETM0_ON "run:etm0 idle",
     "no-trace etm0.TRCPRGCTLR: the trace of etm0 is stuck in front of tmc_etf0"},

    {"etm4", TO_ETF ETM0_RUNS "[tmc_etf0.FFCR=0x1041 idle|] tmc_etf0.CTL=0",
     "stop-without-flush tmc_etf0.CTL: disabled with no flush"},
    {"etm4",
     TO_ETF ETM0_ON "tmc_etf0.FFCR=0x41 idle etm0.TRCPRGCTLR=0 "
                    "[tmc_etf0.FFCR=0x41 idle|] tmc_etf0.CTL=0",
     "stop-without-flush tmc_etf0.CTL: disabled with no flush"},
    {"etm4", TO_ETF ETM0_ON "tmc_etf0.FFCR=[0x1041|0x41] idle tmc_etf0.CTL=0",
     "stop-without-flush tmc_etf0.CTL: disabled with no flush"},
    {"etm4 bus.register-cycles=1", TO_ETF ETM0_RUNS "tmc_etf0.FFCR=0x1041 [idle|] tmc_etf0.CTL=0",
     "stop-without-flush tmc_etf0.CTL: disabled before its flush had ended"},
    {"etm4", ETF_AS_LINK ETB_ON ETM0_RUNS "[tmc_etb0.FFCR=0x1041 idle|] tmc_etf0.CTL=0",
     "stop-without-flush tmc_etf0.CTL"},
    {"full",
     TO_LAST_SINKS "replicator2.IDFILTER1=0xff etb0.FFCR=1 etb0.CTL=1" ETM0_RUNS
                   "[etb0.FFCR=0x1041 idle|] etb0.CTL=0",
     "stop-without-flush etb0.CTL"},
    {"ete", TRBE_ON ETE_ON "run:ete0 [tsb|] trbe0.TRBLIMITR_EL1=0",
     "stop-without-flush trbe0.TRBLIMITR_EL1: .*TSB"},

    {"etm4", ETR_AT("[0x80000000|0x70000000]", "0x400") "tmc_etr0.CTL=1",
     "bad-buffer tmc_etr0.CTL: .* 0x70000000 is not memory"},
    {"etm4", ETR_AT("0x80000000", "[0x80000|0x80400]") "tmc_etr0.CTL=1",
     "bad-buffer tmc_etr0.CTL: .* 0x80200fff is not memory"},
    {"etm4", ETR_AT("0x80000000", "[0x400|0]") "tmc_etr0.CTL=1", "bad-buffer .* of 0 bytes"},
    {"etm4", ETR_AT("[0x80000040|0x80000002]", "0x400") "tmc_etr0.CTL=1", "bad-buffer .*width"},
    {"full", CATU "[catu0.CONTROL=1|] tmc_etr0.CTL=1", "bad-buffer .* 0x1ff000 is not memory"},
    {"ete", TRBE_READY "trbe0.TRBLIMITR_EL1=[0x80200027|0x80201027]",
     "bad-buffer trbe0.TRBLIMITR_EL1: .* is not memory"},
    {"ete", TRBE_READY "trbe0.TRBLIMITR_EL1=[0x80101027|0x80101007] trbe0.TRBLIMITR_EL1=0",
     "bad-buffer .* 0x80100fff is not mapped"},
    {"ete", TRBE_READY "trbe0.TRBPTR_EL1=[0x80000fc0|0x80001000] trbe0.TRBLIMITR_EL1=0x80001007",
     "bad-buffer .*outside the buffer"},
    {"ete", TRBE_READY "trbe0.TRBPTR_EL1=[0x80000040|0x80000020] trbe0.TRBLIMITR_EL1=0x80001007",
     "bad-buffer .*no multiple of 64"},
    {"ete",
     TRBE_ON ETE_ON "run:ete0 tsb trbe0.TRBLIMITR_EL1=0 [|trbe0.TRBPTR_EL1=0x80000001] "
                    "trbe0.TRBLIMITR_EL1=0x8001001f",
     "bad-buffer .*no multiple of 64"},

    {"etm4", TABLE "[|@0x80001004=0x800122] tmc_etr0.CTL=1",
     "bad-table tmc_etr0.CTL: the entry at 0x80001008, after 3 pages, .*type 0"},
    {"etm4", TABLE "[|@0x80001000=0x700002] tmc_etr0.CTL=1",
     "bad-table .*0x80001000 gives 0x70000000, which is not memory"},
    {"etm4", TABLE "[|@0x80000004=0x700003] tmc_etr0.CTL=1",
     "bad-table .*goes on at 0x70000000, which is not memory"},
    {"etm4", TABLE "tmc_etr0.CTL=1 tmc_etr0.CTL=0 [|@0x80001004=0x800101] tmc_etr0.CTL=1",
     "bad-table .*0x80000000 and 0x80001004 both give the page at 0x80010000"},
    {"etm4", TABLE "[|@0x80001004=0x800001] tmc_etr0.CTL=1", "bad-table .*table's own page"},
    {"etm4", TABLE "[|@0x80001004=0x800003] tmc_etr0.CTL=1", "bad-table .*no last entry"},
    {"etm4", TABLE "[|@0x80001000=0x800111] tmc_etr0.CTL=1",
     "bad-table .*has 2 pages, and RSZ says 3"},
    {"full", CATU "[|@0x80001000=0x80011000] catu0.CONTROL=1 tmc_etr0.CTL=1",
     "bad-table tmc_etr0.CTL: in catu0, the entry at 0x80001000, .*0x200000, is not valid"},
    {"full", CATU "[|@0x80000ff8=0] catu0.CONTROL=1 tmc_etr0.CTL=1",
     "bad-table .*the entry at 0x80000ff8"},
    {"full", CATU "[|@0x80001000=0x80010001] catu0.CONTROL=1 tmc_etr0.CTL=1",
     "bad-table .*both give the page"},
    {"full", CATU "[|catu0.INADDRLO=0x200000] catu0.CONTROL=1 tmc_etr0.CTL=1",
     "bad-table .*below INADDR"},
};

const size_t mistake_case_count = sizeof(mistake_cases) / sizeof(mistake_cases[0]);
