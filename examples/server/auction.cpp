// Two bidders and twenty items, each worth something else to each. The higher bid pays, and the larger profit wins.
#include <iostream>
#include <random>
#include <string>

// The number after the nth "name": in the line. For text knobs, use a JSON library.
double field(const std::string& line, const std::string& name, int nth = 0) {
    size_t at = 0;
    for (int i = 0; i <= nth; i++) at = line.find('"' + name + "\":", at) + name.size() + 3;
    return std::strtod(line.c_str() + at, nullptr);
}

int main() {
    for (std::string line; std::getline(std::cin, line);) {
        std::minstd_rand luck(field(line, "seed"));
        double share[2], thrift[2], profit[2] = {0, 0};
        for (int seat : {0, 1}) share[seat] = field(line, "share", seat), thrift[seat] = field(line, "thrift", seat);
        for (int left = 20; left > 0; left--) {
            double worth[2], bid[2];
            for (int seat : {0, 1}) {
                worth[seat] = luck() % 1000;
                bid[seat] = worth[seat] * share[seat] * (1 - thrift[seat] * left / 20);
            }
            int winner = bid[1] > bid[0];
            profit[winner] += worth[winner] - bid[winner];
        }
        std::cout << '[' << profit[0] << ", " << profit[1] << ']' << std::endl;  // endl flushes
    }
}
