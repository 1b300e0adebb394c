#include "system_rig.h"

#include <algorithm>

namespace
{

struct Component {
    cssim_kind kind;
    uint32_t part;
    uint32_t device_type;
};

class Registers : public testing::TestWithParam<Component>, protected SystemRig
{
protected:
    void SetUp() override
    {
        node = GetParam().kind == CSSIM_KIND_CATU  ? add_catu(add(CSSIM_KIND_ETR))
               : GetParam().kind == CSSIM_KIND_STM ? add_stm()
                                                   : add(GetParam().kind);
        build();
    }

    uint32_t read_id(unsigned offset)
    {
        uint32_t id = 0;
        for (unsigned byte = 0; byte < 4; byte++) {
            id |= read(node, offset + 4 * byte) << (8 * byte);
        }
        return id;
    }

    size_t node = 0;
};

TEST_P(Registers, IdsAreTheOnesThatDriversMatch)
{
    EXPECT_EQ(read_id(reg::CIDR0), 0xB105900DU);
    EXPECT_EQ(read_id(reg::PIDR0), 0xBB000 | GetParam().part);
    EXPECT_EQ(read(node, reg::DEVTYPE), GetParam().device_type);
}

TEST_P(Registers, WritesNeedTheLockOpenAndKeepTheirBits)
{
    shim_register row{};

    for (size_t i = 0; shim_register_row(GetParam().kind, i, &row); i++) {
        if (!row.is_plain) {
            continue;
        }
        SCOPED_TRACE(row.name);
        write(node, reg::LAR, 0);
        write(node, row.offset, ~row.reset);
        EXPECT_EQ(read(node, reg::LSR), 3U);
        EXPECT_EQ(read(node, row.offset), row.reset);
        write(node, reg::LAR, reg::UNLOCK);
        write(node, row.offset, ~row.reset);
        EXPECT_EQ(read(node, reg::LSR), 1U);
        EXPECT_EQ(read(node, row.offset), row.reset ^ row.writable);
    }
    EXPECT_GT(cssim_platform_ignored_writes(platform.get(), node), 0U);
}

TEST_P(Registers, ADebuggersClaimKeepsTheDriverOut)
{
    ASSERT_EQ(cssim_fw_claim(device(node)), CSSIM_FW_OK);
    EXPECT_EQ(read(node, reg::CLAIMCLR), 2U);
    EXPECT_EQ(read(node, reg::CLAIMSET), 0xFU);
    cssim_fw_release(device(node));
    EXPECT_EQ(read(node, reg::CLAIMCLR), 0U);

    device(node);
    write(node, reg::CLAIMSET, 1);
    EXPECT_EQ(cssim_fw_claim(device(node)), CSSIM_FW_CLAIMED);
    EXPECT_EQ(read(node, reg::CLAIMCLR), 1U);
}

INSTANTIATE_TEST_SUITE_P(
    All, Registers,
    testing::Values(Component{CSSIM_KIND_ETM4, 0xD0C, 0x13},
                    Component{CSSIM_KIND_FUNNEL, 0x908, 0x12},
                    Component{CSSIM_KIND_REPLICATOR, 0x909, 0x22},
                    Component{CSSIM_KIND_ETB, 0x961, 0x21}, Component{CSSIM_KIND_ETF, 0x961, 0x32},
                    Component{CSSIM_KIND_ETR, 0x961, 0x21}, Component{CSSIM_KIND_STM, 0x963, 0x63},
                    Component{CSSIM_KIND_CTI, 0x906, 0x14}, Component{CSSIM_KIND_CATU, 0x9EE, 0},
                    Component{CSSIM_KIND_ETB10, 0x907, 0x21},
                    Component{CSSIM_KIND_TPIU, 0x912, 0x11}),
    [](const auto &info) {
        std::string name = cssim_kind_describe(info.param.kind)->name;
        std::replace(name.begin(), name.end(), ' ', '_');
        return name;
    });

TEST(RegisterBus, ARunningUnitIgnoresItsSettings)
{
    Rig rig;
    const size_t etm = rig.add(CSSIM_KIND_ETM4);
    const size_t etb = rig.add(CSSIM_KIND_ETB);
    rig.build();
    rig.start_etm(etm, etm_options());
    rig.start_tmc(etb);

    for (const size_t node : {etm, etb}) {
        shim_register row{};
        for (size_t i = 0; shim_register_row(rig.nodes[node].kind, i, &row); i++) {
            if (row.needs_idle) {
                const uint32_t before = rig.read(node, row.offset);
                rig.write(node, row.offset, ~before);
                EXPECT_EQ(rig.read(node, row.offset), before) << row.name;
            }
        }
    }
}

TEST(RegisterBus, AnAccessTakesTimeAndNeedsAnOwner)
{
    Rig rig;
    const uint64_t base = rig.nodes[rig.add(CSSIM_KIND_FUNNEL)].base;
    uint32_t value = 0;
    rig.build();

    EXPECT_TRUE(cssim_platform_read(rig.platform.get(), base, &value));
    EXPECT_EQ(value, 0x300U);
    EXPECT_EQ(rig.now(), 32U);
    EXPECT_FALSE(cssim_platform_read(rig.platform.get(), base + 0x1000, &value));
    EXPECT_FALSE(cssim_platform_write(rig.platform.get(), base + 2, 0));
}

} // namespace
