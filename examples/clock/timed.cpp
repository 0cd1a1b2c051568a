// A Smash the Code bot that thinks by the clock: it tries random lines of play until its turn's time is up.
// Its weights are a first guess, for you to tune.
#include <array>
#include <chrono>
#include <iostream>
#include <random>
#include <string>

const int TURN_MS = 90;             // tune-clock
const int DEPTH = 3;                // tune: 1..8 -- Pairs in a line of play
const double PATIENCE = 0.6;        // tune: 0.2..1 -- What points count for, each turn that they must wait
const double SMALL_CHAIN = 0.0;     // tune: 0..1500 -- Points below which a chain is a waste
const double NEIGHBOUR = 2.0;       // tune: -10..60 -- Per pair of touching blocks of one colour
const double HEIGHT = -3.0;         // tune: -10..2 -- Per block, times its height

const int COLUMNS = 6, ROWS = 12;
const char EMPTY = '.', SKULL = '0';
const int ACROSS[] = {1, 0, -1, 0}, UP[] = {0, 1, 0, -1};

struct Well {
    char cell[COLUMNS][ROWS];

    char at(int x, int y) const { return x >= 0 && x < COLUMNS && y >= 0 && y < ROWS ? cell[x][y] : EMPTY; }

    bool drop(int x, char colour) {
        for (int y = 0; y < ROWS; ++y)
            if (cell[x][y] == EMPTY) {
                cell[x][y] = colour;
                return true;
            }
        return false;
    }

    // Empties the group there and the skulls beside it, and returns the group's size.
    int erase(int x, int y, char colour) {
        if (at(x, y) == SKULL) cell[x][y] = EMPTY;
        if (at(x, y) != colour) return 0;
        cell[x][y] = EMPTY;
        int size = 1;
        for (int way = 0; way < 4; ++way) size += erase(x + ACROSS[way], y + UP[way], colour);
        return size;
    }

    int clearGroups() {
        int cleared = 0;
        Well unseen = *this;
        for (int x = 0; x < COLUMNS; ++x)
            for (int y = 0; y < ROWS; ++y)
                if (unseen.cell[x][y] > SKULL && unseen.erase(x, y, cell[x][y]) >= 4) cleared += erase(x, y, cell[x][y]);
        return cleared;
    }

    void fall() {
        for (auto& column : cell)
            for (int y = 0, top = 0; y < ROWS; ++y)
                if (column[y] != EMPTY) std::swap(column[top++], column[y]);
    }

    // The points of a move, without the bonuses for colours and large groups; -1 if the pair does not fit.
    int play(int x, int rotation, std::array<char, 2> pair) {
        int other = x + ACROSS[rotation];
        bool flipped = rotation == 3;
        if (other < 0 || other >= COLUMNS || !drop(x, pair[flipped]) || !drop(other, pair[!flipped])) return -1;
        int points = 0;
        for (int power = 1; int cleared = clearGroups(); power = power == 1 ? 8 : 2 * power) {
            points += 10 * cleared * power;
            fall();
        }
        return points;
    }

    double shape() const {
        double value = 0;
        for (int x = 0; x < COLUMNS; ++x)
            for (int y = 0; at(x, y) != EMPTY; ++y) {
                value += HEIGHT * y;
                if (cell[x][y] != SKULL) value += NEIGHBOUR * ((at(x + 1, y) == cell[x][y]) + (at(x, y + 1) == cell[x][y]));
            }
        return value;
    }
};

Well readWell() {
    Well well;
    std::string line;
    std::cin >> line;  // the score
    for (int y = ROWS - 1; y >= 0 && std::cin >> line; --y)
        for (int x = 0; x < COLUMNS; ++x) well.cell[x][y] = line[x];
    return well;
}

int main() {
    std::minstd_rand random;
    while (true) {
        std::array<char, 2> pairs[8];
        for (auto& pair : pairs)
            if (!(std::cin >> pair[0] >> pair[1])) return 0;
        const Well own = readWell();
        readWell();
        auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(TURN_MS);
        int bestMove = 1;
        double bestValue = -1e18;
        do {
            Well well = own;
            int firstMove = random() % 24;
            double gained = 0, weight = 1;
            for (int turn = 0; turn < DEPTH; ++turn, weight *= PATIENCE) {
                int move = turn ? random() % 24 : firstMove;
                int points = well.play(move / 4, move % 4, pairs[turn]);
                if (points < 0) break;
                if (points >= SMALL_CHAIN) gained += weight * points;
                double value = gained + well.shape();
                if (value > bestValue) {
                    bestValue = value;
                    bestMove = firstMove;
                }
            }
        } while (std::chrono::steady_clock::now() < deadline);
        std::cout << bestMove / 4 << ' ' << bestMove % 4 << std::endl;
    }
}
