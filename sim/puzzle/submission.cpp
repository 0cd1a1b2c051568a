// A bot for CodinGame's Smash the Code, exported by evaltune.
//
// Each turn it strikes, which is to play its highest-scoring move now, if that is worth it. Otherwise it tries every
// line of the next few pairs, and plays towards the grid that `evaluate` likes best.
//
// To go on tuning it: tune start THIS_FILE --game puzzle
#pragma GCC optimize("O3,inline")  // the contest compiles with no optimisation
#ifdef __x86_64__
#pragma GCC target("popcnt")
#endif
#include <cstdint>
#include <cstdio>

@KNOBS@

const int COLUMNS = 6, ROWS = 12, COLOURS = 5, SKULL = 0;
const int VISIBLE_PAIRS = 8;
const int MOST_POSITIONS = @POSITIONS@;  // a turn; the search is made shallower to stay within it
const int ILLEGAL = -1;                  // in place of a move's points

// ---- Sets of cells: 16 bits a column, from the left. A column's low 12 bits are its rows, from the bottom.

using Cells = unsigned __int128;

const Cells BOTTOM_ROW = Cells(0x0001'0001) << 64 | 0x0001'0001'0001'0001;
const Cells BOARD = BOTTOM_ROW * 0xFFF;

inline int count(Cells cells) { return __builtin_popcountll(cells) + __builtin_popcountll(cells >> 64); }
inline Cells lowest(Cells cells) { return cells & -cells; }
inline Cells column(int x) { return Cells(0xFFFF) << 16 * x; }
inline Cells withNeighbours(Cells cells) { return cells | cells << 1 | cells >> 1 | cells << 16 | cells >> 16; }

inline Cells groupOf(Cells start, Cells blocks) {
    Cells group = 0, grown = start & blocks;
    while (grown != group) {
        group = grown;
        grown = withNeighbours(group) & blocks;
    }
    return group;
}

// ---- The rules

struct Grid {
    Cells blocks[1 + COLOURS];  // the skulls, and then each colour
};

struct Pair {
    int first, second;
};

struct Move {
    int x, rotation;
};

const Move NO_MOVE = {-1, 0};
const int SECOND_BLOCK_OFFSET[] = {1, 0, -1, 0};  // by rotation

inline Cells coloured(const Grid& grid) {
    return grid.blocks[1] | grid.blocks[2] | grid.blocks[3] | grid.blocks[4] | grid.blocks[5];
}
inline Cells freeCells(const Grid& grid) { return BOARD & ~(coloured(grid) | grid.blocks[SKULL]); }

// Takes those cells out, and lets what is above them fall. Each pass closes the lowest hole of every column.
inline void clear(Grid& grid, Cells holes) {
    while (holes) {
        Cells stops = holes | BOTTOM_ROW << 15;  // so that no column borrows from the next
        Cells resting = (stops - BOTTOM_ROW) & ~stops;
        for (int kind = 0; kind <= COLOURS; ++kind)
            grid.blocks[kind] = (grid.blocks[kind] & resting) | (grid.blocks[kind] >> 1 & BOARD & ~resting);
        holes = (stops & (stops - BOTTOM_ROW) & BOARD) >> 1;
    }
}

// Plays out the chain that the new blocks start, and returns its points.
inline int settle(Grid& grid, Cells moved) {
    int points = 0;
    for (int step = 0;; ++step) {
        Cells cleared = 0;
        int colours = 0, bonus = step ? 4 << step : 0;
        for (int colour = 1; colour <= COLOURS; ++colour) {
            for (Cells unseen = moved & grid.blocks[colour]; unseen;) {
                Cells group = groupOf(lowest(unseen), grid.blocks[colour]);
                unseen &= ~group;
                int size = count(group);
                if (size < 4) continue;
                cleared |= group;
                bonus += size < 11 ? size - 4 : 8;
            }
            colours += (cleared & grid.blocks[colour]) != 0;
        }
        if (!cleared) return points;
        if (colours > 1) bonus += 1 << (colours - 1);
        points += 10 * count(cleared) * (bonus < 1 ? 1 : bonus > 999 ? 999 : bonus);
        clear(grid, cleared | (withNeighbours(cleared) & grid.blocks[SKULL]));
        moved = BOARD;
    }
}

// Returns the cell that it lands in, or 0 if the column is full.
inline Cells dropBlock(Grid& grid, int x, int colour) {
    Cells cell = lowest(freeCells(grid) & column(x));
    grid.blocks[colour] |= cell;
    return cell;
}

// Returns the move's points, or ILLEGAL.
inline int play(Grid& grid, Pair pair, Move move) {
    bool upsideDown = move.rotation == 3;
    Cells lower = dropBlock(grid, move.x, upsideDown ? pair.second : pair.first);
    Cells upper = dropBlock(grid, move.x + SECOND_BLOCK_OFFSET[move.rotation], upsideDown ? pair.first : pair.second);
    return lower && upper ? settle(grid, lower | upper) : ILLEGAL;
}

struct Moves {
    Move list[22];
    int size;
};

// Those that stay between two columns. With two blocks of one colour, half the rotations repeat the others.
inline Moves movesOf(Pair pair, int firstColumn = 0, int lastColumn = COLUMNS - 1) {
    Moves moves;
    moves.size = 0;
    for (int x = firstColumn; x <= lastColumn; ++x)
        for (int rotation = 0; rotation < (pair.first == pair.second ? 2 : 4); ++rotation) {
            int other = x + SECOND_BLOCK_OFFSET[rotation];
            if (other >= firstColumn && other <= lastColumn) moves.list[moves.size++] = {x, rotation};
        }
    return moves;
}

// ---- The evaluation. A settled grid has no group larger than three.

Pair pairs[VISIBLE_PAIRS];
double demand[VISIBLE_PAIRS + 1][1 + COLOURS];  // by pairs played and colour: what its groups are multiplied by

inline void weighComingColours() {
    for (int colour = 1; colour <= COLOURS; ++colour) {
        double coming = 0;
        demand[VISIBLE_PAIRS][colour] = 1;
        for (int place = VISIBLE_PAIRS - 1; place >= 0; --place) {
            coming = (pairs[place].first == colour) + (pairs[place].second == colour) + queue_decay * coming;
            demand[place][colour] = 1 + queue_weight * coming;
        }
    }
}

// One block stands for each group: a triple's middle, or a pair's lower or left block.
struct Groups {
    Cells singles, doubles, triples;
};

inline Groups groupsOf(Cells blocks) {
    Cells up = blocks & blocks >> 1, down = blocks & blocks << 1;
    Cells right = blocks & blocks >> 16, left = blocks & blocks << 16;
    Cells middles = (up & down) | (left & right) | ((up | down) & (left | right));
    return {blocks & ~(up | down | left | right), (up | right) & ~withNeighbours(middles), middles};
}

// A group is open if it touches a free cell.
inline double groupsValue(const Groups& groups, Cells blocks, Cells free) {
    Cells open = withNeighbours(withNeighbours(free) & blocks);
    return open_1 * count(groups.singles & open) + open_2 * count(groups.doubles & open) +
           open_3 * count(groups.triples & open) + closed_1 * count(groups.singles & ~open) +
           closed_2 * count(groups.doubles & ~open) + closed_3 * count(groups.triples & ~open);
}

// The colours resting on a group of three that would make a group of four if it went.
inline int combosOn(Cells group, const Grid& grid) {
    if (!(group << 1 & ~group & coloured(grid))) return 0;
    Grid after = grid;
    clear(after, group);
    Cells landing = group & ~(group << 1);
    int combos = 0;
    for (int colour = 1; colour <= COLOURS; ++colour) {
        bool clears = false;
        for (Cells landed = landing & after.blocks[colour]; landed; landed &= landed - 1)
            clears |= count(groupOf(lowest(landed), after.blocks[colour])) >= 4;
        combos += clears;
    }
    return combos;
}

inline double evaluate(const Grid& grid, int played) {
    Cells free = freeCells(grid);
    double value = 0;
    int triples = 0, combos = 0, misalignment = 0, offCentre = 0, widths = 0;
    for (int colour = 1; colour <= COLOURS; ++colour) {
        Cells blocks = grid.blocks[colour];
        Groups groups = groupsOf(blocks);
        value += demand[played][colour] * groupsValue(groups, blocks, free);
        triples += count(groups.triples);
        for (Cells middles = groups.triples; middles; middles &= middles - 1)
            combos += combosOn(withNeighbours(lowest(middles)) & blocks, grid);

        int leftmost = COLUMNS, rightmost = 0;
        for (int x = 0; x < COLUMNS; ++x) {
            int here = count(blocks & column(x));
            int offset = align_both_sides && x > colour ? x - colour : colour - x;
            if (offset > align_slack) misalignment += here * offset;
            offCentre += here * (x < COLUMNS / 2 ? COLUMNS / 2 - 1 - x : x - COLUMNS / 2);
            if (here && x < leftmost) leftmost = x;
            if (here) rightmost = x;
        }
        if (rightmost - leftmost > width_slack) widths += rightmost - leftmost;
    }
    int heights = 0, skullSquares = 0;
    for (int y = 1; y < ROWS; ++y) {
        heights += y * count(coloured(grid) & BOTTOM_ROW << y);
        skullSquares += y * y * count(grid.blocks[SKULL] & BOTTOM_ROW << y);
    }
    bool nearlyFull = count(free) < space_cells;
    return value + triple * triples + align * misalignment + height * heights + centre * offCentre + width * widths +
           skull_height * skullSquares + space * nearlyFull + combo * combos;
}

// ---- Luck, for prune_random. It follows from the turn and the pairs, so the bot always plays a position alike.

uint64_t luck;

inline void seedLuck(int turn) {
    luck = turn;
    for (int block = 0; block < 2 * VISIBLE_PAIRS; ++block) {
        luck ^= block % 2 ? pairs[block / 2].second : pairs[block / 2].first;
        luck = (luck ^ luck >> 31) * 0x2545F4914F6CDD1D;
        luck ^= luck >> 29;
    }
}

inline double randomFraction() {
    luck = luck * 6364136223846793005 + 1442695040888963407;
    return (luck >> 32) / 4294967296.0;
}

// ---- The search

const double DOOMED = -1e15;  // the value of a line that ends because nothing fits; longer ones are a little better

struct Search {
    Moves moves[VISIBLE_PAIRS];  // by pair
    int depth, positions;
    Move best;
    double bestValue;
};

inline bool goesOnAtRandom(const Search& search, int played, bool improved) {
    if (!prune_random || played == VISIBLE_PAIRS || search.positions >= MOST_POSITIONS) return false;
    return randomFraction() * played < (improved ? prune_good : prune_bad);
}

void tryMoves(Search& search, const Grid& grid, int level, int pointsSoFar, double valueSoFar, Move first) {
    int played = level + 1;
    for (int place = 0; place < search.moves[level].size; ++place) {
        Move move = search.moves[level].list[place];
        Grid after = grid;
        int points = play(after, pairs[level], move);
        if (points == ILLEGAL) continue;
        ++search.positions;
        if (level == 0) first = move;
        int total = pointsSoFar + points;
        bool isDeepEnough = played >= search.depth;
        double reached = 0;
        if (isDeepEnough || prune_random)
            reached = mix_points * points + mix_total_points * total + mix_position * evaluate(after, played);
        double value = isDeepEnough ? reached : DOOMED + played;
        if (value > search.bestValue) {
            search.best = first;
            search.bestValue = value;
        }
        if (!isDeepEnough || goesOnAtRandom(search, played, reached > valueSoFar))
            tryMoves(search, after, played, total, reached, first);
    }
}

Move bestMove(const Grid& grid, int depth, int firstColumn, int lastColumn) {
    Search search;
    search.depth = depth;
    search.positions = 0;
    search.best = NO_MOVE;
    search.bestValue = 2 * DOOMED;
    int64_t lines = 1;
    for (int level = 0; level < VISIBLE_PAIRS; ++level) {
        search.moves[level] = movesOf(pairs[level], firstColumn, lastColumn);
        lines *= search.moves[level].size;
        if (level < search.depth && lines > MOST_POSITIONS) search.depth = level;
    }
    tryMoves(search, grid, 0, 0, mix_position * evaluate(grid, 0), NO_MOVE);
    return search.best;
}

// ---- When to stop building

bool threatens(const Grid& enemy, int level) {
    if (level >= enemy_depth) return false;
    Moves moves = movesOf(pairs[level]);
    for (int place = 0; place < moves.size; ++place) {
        Grid after = enemy;
        int points = play(after, pairs[level], moves.list[place]);
        if (points > strike_defence_enemy || (points != ILLEGAL && threatens(after, level + 1))) return true;
    }
    return false;
}

bool isWorthStriking(int points, const Grid& own, const Grid& enemy) {
    bool isBuried = points > strike_skull_points && count(own.blocks[SKULL]) >= strike_skull_count;
    bool isCramped = points > strike_space_points && count(freeCells(own)) < strike_space_cells;
    bool isFatal = strike_fatal && points >= (count(freeCells(enemy)) + 1) * strike_fatal_per_cell;
    return points > strike_points || isBuried || isCramped || isFatal ||
           (points > strike_defence_points && threatens(enemy, 0));
}

Move choose(int turn, const Grid& own, const Grid& enemy) {
    Moves moves = movesOf(pairs[0]);
    Move biggest = moves.list[0];
    int mostPoints = ILLEGAL;
    for (int place = 0; place < moves.size; ++place) {
        Grid after = own;
        int points = play(after, pairs[0], moves.list[place]);
        if (points > mostPoints) {
            biggest = moves.list[place];
            mostPoints = points;
        }
    }
    if (mostPoints == ILLEGAL || isWorthStriking(mostPoints, own, enemy)) return biggest;

    weighComingColours();
    seedLuck(turn);
    if (turn < opening_turns) {
        Move opening = bestMove(own, opening_depth, opening_first_column, opening_last_column);
        if (opening.x >= 0) return opening;
    }
    return bestMove(own, search_depth, 0, COLUMNS - 1);
}

// ---- The contest's protocol

bool readGrid(Grid& grid) {
    char word[16];
    if (scanf("%15s", word) != 1) return false;  // the score
    for (int y = ROWS - 1; y >= 0; --y) {
        if (scanf("%15s", word) != 1) return false;
        for (int x = 0; x < COLUMNS; ++x)
            if (word[x] != '.') grid.blocks[word[x] - '0'] |= Cells(1) << (16 * x + y);
    }
    return true;
}

int main() {
    for (int turn = 0;; ++turn) {
        for (Pair& pair : pairs)
            if (scanf("%d %d", &pair.first, &pair.second) != 2) return 0;
        Grid own = {}, enemy = {};
        if (!readGrid(own) || !readGrid(enemy)) return 0;
        Move move = choose(turn, own, enemy);
        printf("%d %d\n", move.x, move.rotation);
        fflush(stdout);
    }
}
