#include "simulation.h"

#include <sys/wait.h>
#include <unistd.h>

void in_child_process(const std::function<void()> &test)
{
    int status = -1;

    (void)std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
        try {
            test();
        } catch (const std::exception &error) {
            ADD_FAILURE() << error.what();
        }
        (void)std::fflush(nullptr);
        _exit(testing::Test::HasFailure());
    }
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
}

void simulate(Initiator &initiator, const std::function<void()> &script)
{
    initiator.script = script;
    sc_start(1, SC_SEC);
    EXPECT_TRUE(initiator.has_ended);
}

std::string error_of_simulation()
{
    try {
        sc_start(1, SC_MS);
    } catch (const sc_report &report) {
        return report.get_msg();
    }
    return "";
}

int sc_main(int argc, char **argv)
{
    testing::InitGoogleTest(&argc, argv);
    return RUN_ALL_TESTS();
}
