#ifndef CSSIM_BENCHMARK_TIMING_H
#define CSSIM_BENCHMARK_TIMING_H

#include <algorithm>
#include <ctime>
#include <vector>

// In seconds of CPU time.
template <typename Work> double time_of(Work work)
{
    const std::clock_t start = std::clock();

    work();
    return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

inline double median(std::vector<double> times)
{
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

#endif
