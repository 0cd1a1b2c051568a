/* Programs that hardly think, for benchmarks/overhead.py. The first argument says which. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TURNS = 50 };
static char line[1 << 16];

static char *next(void) {
    if (!fgets(line, sizeof line, stdin)) exit(0);
    return line;
}

static void skip(int lines) {
    while (lines--) next();
}

static void say(const char *text) {
    fputs(text, stdout);
    fflush(stdout);
}

/* Fills the columns in turn. */
static void puzzle(void) {
    for (int turn = 0;; turn++) {
        skip(34);
        printf("%d 1\n", turn % 6);
        fflush(stdout);
    }
}

/* Takes the first action that it is offered after WAIT, but sows only one seed a day. */
static void forest(void) {
    skip(atoi(next()));
    for (int sown = -1;;) {
        int day = atoi(next());
        skip(3);
        skip(atoi(next()));
        char choice[64] = "WAIT\n";
        for (int place = 0, count = atoi(next()); place < count; place++) {
            next();
            int is_wanted = line[0] == 'G' || (line[0] == 'C' && day > 15) || (line[0] == 'S' && sown < day);
            if (is_wanted && choice[0] == 'W') strncpy(choice, line, sizeof choice - 1);
        }
        if (choice[0] == 'S') sown = day;
        say(choice);
    }
}

/* Starts each seat, and prints scores. */
static void referee(char **seats) {
    for (; *seats; seats++) {
        if (!vfork()) _exit(execl(*seats, *seats, NULL));
        wait(NULL);
    }
    say("1\n0\n");
}

static void relay(void) {
    while (strncmp(next(), "###Start", 8)) {}
    for (int move = 0; move < 2 * TURNS; move++) {
        printf("###Input %d\n%d\n###Output %d 1\n", move % 2, move, move % 2);
        fflush(stdout);
        next();
    }
    say("###End 0 1\n");
}

/* Moves a knight out and back, so that the game is drawn by repetition. */
static void engine(void) {
    const char *moves[] = {"g1f3", "g8f6", "f3g1", "f6g8"};
    for (int plies = 0; next();) {
        if (!strcmp(line, "uci\n")) say("option name x type spin default 1 min 0 max 2\nuciok\n");
        if (!strcmp(line, "isready\n")) say("readyok\n");
        if (!strncmp(line, "position", 8)) plies = strstr(line, "moves") ? (strlen(strstr(line, "moves")) - 6) / 5 : 0;
        if (!strncmp(line, "go", 2)) printf("bestmove %s\n", moves[plies % 4]), fflush(stdout);
    }
}

int main(int count, char **words) {
    const char *kind = count > 1 ? words[1] : "";
    if (!strcmp(kind, "puzzle")) puzzle();
    if (!strcmp(kind, "forest")) forest();
    if (!strcmp(kind, "referee")) referee(words + 2);
    if (!strcmp(kind, "relay")) relay();
    if (!strcmp(kind, "engine")) engine();
    if (!strcmp(kind, "solver")) say("Score = 1\n");
    while (!strcmp(kind, "echo") && next()) say("1\n");
    while (!strcmp(kind, "server") && next()) say("[1, 0]\n");
}
