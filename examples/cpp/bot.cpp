// A small Smash the Code bot that looks one pair ahead. Its numbers are poor on purpose: tune them.
#include <algorithm>
#include <array>
#include <iostream>
#include <string>
#include <vector>

double linkValue = 0.0;    // tune: link -20..60 -- Per pair of touching blocks of one colour
double heightValue = 1.0;  // tune: height -10..5 -- Per block, times its height
double pointValue = 0.1;   // tune: points 0.01..5 log -- Per point scored
int smallChain = 0;        // tune: small_chain 0..400 -- Moves that score less than this count as nothing

using Grid = std::array<std::string, 6>;  // a string a column, bottom first
using Cell = std::pair<int, int>;
const Cell STEPS[] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};

char at(const Grid& grid, int x, int y) {
    return x >= 0 && x < 6 && y >= 0 && y < int(grid[x].size()) ? grid[x][y] : '.';
}

std::vector<Cell> groupAt(const Grid& grid, int x, int y) {
    std::vector<Cell> group{{x, y}};
    for (size_t done = 0; done < group.size(); ++done)
        for (auto [dx, dy] : STEPS) {
            Cell next{group[done].first + dx, group[done].second + dy};
            if (at(grid, next.first, next.second) == grid[x][y] && !std::count(group.begin(), group.end(), next))
                group.push_back(next);
        }
    return group;
}

// Clears every chain, and returns its points without the colour and group bonuses.
int settle(Grid& grid) {
    for (int points = 0, power = 1;; power = std::min(999, std::max(8, 2 * power))) {
        Grid next = grid;
        int cleared = 0;
        for (int x = 0; x < 6; ++x)
            for (int y = 0; y < int(grid[x].size()); ++y) {
                if (grid[x][y] == '0' || groupAt(grid, x, y).size() < 4) continue;
                next[x][y] = '.', ++cleared;
                for (auto [dx, dy] : STEPS)
                    if (at(grid, x + dx, y + dy) == '0') next[x + dx][y + dy] = '.';
            }
        if (!cleared) return points;
        for (auto& column : next) column.erase(std::remove(column.begin(), column.end(), '.'), column.end());
        grid = next;
        points += 10 * cleared * power;
    }
}

double evaluate(const Grid& grid) {
    double value = 0;
    for (int x = 0; x < 6; ++x)
        for (int y = 0; y < int(grid[x].size()); ++y) {
            int links = (at(grid, x + 1, y) == grid[x][y]) + (at(grid, x, y + 1) == grid[x][y]);
            value += heightValue * y + (grid[x][y] == '0' ? 0 : linkValue * links);
        }
    return value;
}

Grid readGrid() {
    Grid grid;
    std::string row;
    std::cin >> row;  // the score
    for (int y = 0; y < 12 && std::cin >> row; ++y)
        for (int x = 0; x < 6; ++x)
            if (row[x] != '.') grid[x].insert(0, 1, row[x]);
    return grid;
}

int main() {
    for (char a, b, later; std::cin >> a >> b;) {
        for (int block = 0; block < 14; ++block) std::cin >> later;
        const Grid own = readGrid();
        readGrid();
        Cell best{0, 1};
        double bestValue = -1e18;
        for (int x = 0; x < 6; ++x)
            for (int rotation = 0; rotation < 4; ++rotation) {
                int other = x + STEPS[rotation].first;
                if (other < 0 || other > 5) continue;
                Grid grid = own;
                grid[x] += rotation == 3 ? b : a;
                grid[other] += rotation == 3 ? a : b;
                if (grid[x].size() > 12 || grid[other].size() > 12) continue;
                int points = settle(grid);
                double value = evaluate(grid) + (points < smallChain ? 0 : pointValue * points);
                if (value > bestValue) bestValue = value, best = {x, rotation};
            }
        std::cout << best.first << ' ' << best.second << std::endl;
    }
}
