#include "rig.h"

namespace
{

TEST(Topology, ALoopIsNamedByALinkOnIt)
{
    Rig rig;
    const size_t etb = rig.add(CSSIM_KIND_ETB);
    const size_t funnel = rig.add(CSSIM_KIND_FUNNEL);
    const size_t replicator = rig.add(CSSIM_KIND_REPLICATOR);
    rig.link(replicator, etb);
    rig.link(funnel, replicator);
    EXPECT_EQ(rig.check(), "");
    rig.link(replicator, funnel, 0, 1);
    EXPECT_EQ(rig.check(),
              "the link from node2 to node3 is part of a loop; trace must flow one way");
}

TEST(Topology, PortsMustExistAndBeUsedOnce)
{
    Rig rig;
    const size_t etm = rig.add(CSSIM_KIND_ETM4);
    const size_t funnel = rig.add(CSSIM_KIND_FUNNEL);
    rig.link(etm, funnel, 8);
    EXPECT_EQ(rig.check(), "node3 has no input port 8; it has 8, numbered from 0");
    rig.links[0].to_port = 0;
    rig.link(etm, funnel, 1);
    EXPECT_EQ(rig.check(), "output port 0 of node2 has two links; put a replicator there");
}

TEST(Topology, SettingsAndAddressesAreChecked)
{
    Rig rig;
    rig.add(CSSIM_KIND_ETB, {{"ram-size", 3000}});
    EXPECT_EQ(rig.check(), "node1.ram-size cannot be 3000");
    rig.nodes[1] = cssim_node_config_make(CSSIM_KIND_ETB, "twin", 0x20000);
    rig.add(CSSIM_KIND_ETF);
    EXPECT_EQ(rig.check(), "twin and node2 are both at 0x20000; move one");
}

} // namespace
