// A short round trip through some towns, by simulated annealing.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <numeric>
#include <random>
#include <vector>

constexpr double FIRST_HEAT = 1.0;  // tune: 0.001..10 log -- As a share of the usual distance between two towns
constexpr double LAST_HEAT = 0.05;  // tune: 0.0001..1 log
constexpr int STEPS = 50000;

int main() {
    int count;
    std::cin >> count;
    std::vector<double> x(count), y(count);
    for (int i = 0; i < count; i++) std::cin >> x[i] >> y[i];
    std::vector<int> tour(count);
    std::iota(tour.begin(), tour.end(), 0);
    auto gap = [&](int a, int b) {
        a = tour[a % count], b = tour[b % count];
        return std::hypot(x[a] - x[b], y[a] - y[b]);
    };
    double usual = 0;
    for (int i = 0; i < count; i++) usual += gap(i, i + 1) / count;

    std::mt19937 luck(1);
    for (int step = 0; step < STEPS; step++) {
        double heat = usual * FIRST_HEAT * std::pow(LAST_HEAT / FIRST_HEAT, 1.0 * step / STEPS);
        int a = luck() % count, b = luck() % count;
        if (a > b) std::swap(a, b);
        double added = gap(a, b) + gap(a + 1, b + 1) - gap(a, a + 1) - gap(b, b + 1);
        if (a < b && added < -heat * std::log((luck() + 1.0) / 4294967296.0))
            std::reverse(tour.begin() + a + 1, tour.begin() + b + 1);
    }
    for (int town : tour) std::cout << town << '\n';
}
