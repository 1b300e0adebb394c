// The packets that only elements from outside the trace units need.
#include "rig.h"

namespace
{

constexpr uint32_t COMMITS_APART = 1 << 29, WIDE_IDS = 0x1088, JUNO_IDS = 0x488;

Bytes pack(const std::vector<cssim_element> &elements, bool is_ete = true,
           uint32_t trcidr0 = COMMITS_APART, uint32_t trcidr2 = WIDE_IDS)
{
    const std::unique_ptr<cssim_packer, void (*)(cssim_packer *)> packer(
        cssim_packer_create(is_ete, trcidr0, trcidr2), cssim_packer_destroy);
    uint8_t out[CSSIM_PACKER_ROOM];
    Bytes bytes;

    for (size_t i = 0; i <= elements.size(); i++) {
        bytes.insert(bytes.end(), out,
                     out + cssim_packer_put(packer.get(),
                                            i < elements.size() ? &elements[i] : nullptr, out));
    }
    return bytes;
}

cssim_element address(uint64_t value, cssim_element_type type = CSSIM_ELEMENT_ADDRESS)
{
    return {type, false, value};
}

cssim_element counted(cssim_element_type type, uint32_t count, bool flag = false,
                      uint32_t cycles = 0)
{
    return {type, flag, 0, count, cycles};
}

TEST(Packer, T32AddressesAreHalfwordsAndNeverMatchA32Ones)
{
    EXPECT_EQ(pack({address(0x12345679), address(0x12345603), address(0x1234AB03),
                    address(0x1234AB00), address(0x1234AB01), address(0x1234AB00)}),
              (Bytes{0x9B, 0x3C, 0x56, 0x34, 0x12, 0x96, 0x01, 0x96, 0x81, 0xAB, 0x95, 0x40, 0x96,
                     0x00, 0x91}));
}

TEST(Packer, SourceAddressesShareTheHistory)
{
    const auto source = [](uint64_t value) { return address(value, CSSIM_ELEMENT_SOURCE_ADDRESS); };

    EXPECT_EQ(pack({source(0x40000), address(0x40010), source(0x40000), source(0x40008),
                    source(UINT64_C(1) << 32)}),
              (Bytes{0xB6, 0, 0, 4, 0, 0x95, 4, 0xB1, 0xB4, 2, 0xB8, 0, 0, 0, 0, 1, 0, 0, 0}));
}

TEST(Packer, IdsAreAsWideAsTheUnitSays)
{
    const cssim_element context{CSSIM_ELEMENT_CONTEXT, false, 0xF1, 0, 0, 0x11223344, 0x55};

    EXPECT_EQ(pack({context}, false, COMMITS_APART, JUNO_IDS),
              (Bytes{0x81, 0xF1, 0x55, 0x44, 0x33, 0x22, 0x11}));
    EXPECT_EQ(pack({context}), (Bytes{0x81, 0xF1, 0x55, 0, 0, 0, 0x44, 0x33, 0x22, 0x11}));
}

TEST(Packer, SpeculationTakesTheShortestForm)
{
    EXPECT_EQ(
        pack({counted(CSSIM_ELEMENT_COMMIT, 200), counted(CSSIM_ELEMENT_CANCEL, 3),
              counted(CSSIM_ELEMENT_CANCEL, 0, true), counted(CSSIM_ELEMENT_CANCEL, 1, true),
              counted(CSSIM_ELEMENT_CANCEL, 5, true), counted(CSSIM_ELEMENT_CANCEL, 6, true),
              counted(CSSIM_ELEMENT_DISCARD, 0), counted(CSSIM_ELEMENT_Q, 9, true),
              counted(CSSIM_ELEMENT_Q, 0)}),
        (Bytes{0x2D, 0xC8, 0x01, 0x2E, 3, 0x30, 0x34, 0x3E, 0x2F, 6, 0x00, 0x03, 0xAC, 9, 0xAF}));
}

TEST(Packer, CycleCountsCarryCommitsIfTheUnitSaysSo)
{
    const std::vector<cssim_element> counts = {counted(CSSIM_ELEMENT_CYCLE_COUNT, 2, true, 3),
                                               counted(CSSIM_ELEMENT_CYCLE_COUNT, 7, true, 9),
                                               counted(CSSIM_ELEMENT_CYCLE_COUNT, 1)};

    EXPECT_EQ(pack(counts, true, 0), (Bytes{0x17, 0x0E, 7, 9, 0x0F, 1}));
    EXPECT_EQ(pack(counts), (Bytes{0x13, 0x0D, 0xF9, 0x0F}));
}

} // namespace
