#include "rig.h"

#include <regex>

namespace
{

Bytes pack(const std::string &atoms)
{
    Bytes packets(atoms.size() + 8);
    packets.resize(shim_pack_atoms(atoms.c_str(), packets.data()));
    return packets;
}

std::string unpack(uint8_t packet)
{
    static const std::map<uint8_t, std::string> fixed = {
        {0xF5, "NEEEE"}, {0xD5, "NNNNN"}, {0xD6, "NENEN"}, {0xD7, "ENENE"},
        {0xDC, "NEEE"},  {0xDD, "NNNN"},  {0xDE, "NENE"},  {0xDF, "ENEN"}};
    if (fixed.count(packet)) {
        return fixed.at(packet);
    }
    if ((packet & 0x1F) <= 20) {
        return std::string((packet & 0x1F) + 3, 'E') + (packet & 0x20 ? "N" : "E");
    }
    std::string atoms(packet >= 0xF8 ? 3 : 1 + (packet < 0xF6), 'N');
    for (size_t i = 0; i < atoms.size(); i++) {
        atoms[i] = packet >> i & 1 ? 'E' : 'N';
    }
    return atoms;
}

TEST(Atoms, FourTakenBranchesDoNotUseFormat6)
{
    EXPECT_EQ(pack("EEEE"), (Bytes{0xFF, 0xF7}));
    EXPECT_EQ(pack("EEEN"), (Bytes{0xE0}));
    EXPECT_EQ(pack("EEEEE"), (Bytes{0xC1}));
    EXPECT_EQ(pack(std::string(25, 'E')), (Bytes{0xD4, 0xF7}));
}

TEST(Atoms, EachPacketIsTheFirstThatFitsFromTheLeft)
{
    const std::regex rule("E{3,23}N|E{5,24}|NEEEE|NNNNN|NENEN|ENENE|NEEE|NNNN|NENE|ENEN|.{1,3}");
    std::mt19937_64 random(1);

    for (int round = 0; round < 3000; round++) {
        std::string atoms(random() % 70, 'N');
        const uint64_t taken_percent = random() % 101;
        for (char &atom : atoms) {
            atom = random() % 100 < taken_percent ? 'E' : 'N';
        }
        std::vector<std::string> packed;
        for (const uint8_t packet : pack(atoms)) {
            packed.push_back(unpack(packet));
        }
        ASSERT_EQ(packed, std::vector<std::string>(
                              std::sregex_token_iterator(atoms.begin(), atoms.end(), rule), {}))
            << atoms;
    }
}

} // namespace
