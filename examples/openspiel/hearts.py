"""Tunes a rule-of-thumb bot for OpenSpiel's Hearts. It needs `pip install open_spiel`.

python examples/openspiel/hearts.py
"""

import random

import pyspiel

import tuning

QUEEN_OF_SPADES, HEARTS = 43, 2  # a card is 4 * rank + suit
KNOBS = {
    "lead_rank": 1.0,
    "lead_length": 0.0,
    "lead_heart": 0.0,
    "duck_rank": 0.0,
    "duck": 5.0,
    "take_rank": -1.0,
    "discard_rank": 0.0,
    "discard_heart": 2.0,
    "discard_queen": 2.0,
    "own_queen": 0.0,
}


def worth(card: int, legal: list[int], trick: list[int], weights: dict[str, float]) -> float:
    (rank, suit), queen = divmod(card, 4), card == QUEEN_OF_SPADES
    if not trick:
        length = sum(each % 4 == suit for each in legal)
        lead = -weights["lead_rank"] * rank + weights["lead_length"] * length
        return lead + weights["lead_heart"] * (suit == HEARTS) + weights["own_queen"] * queen
    if suit != trick[0] % 4:
        return (
            weights["discard_rank"] * rank
            + weights["discard_heart"] * (suit == HEARTS)
            + weights["discard_queen"] * queen
        )
    if card < max(each for each in trick if each % 4 == suit):
        return weights["duck"] + weights["duck_rank"] * rank + weights["discard_queen"] * queen
    return weights["take_rank"] * rank + weights["own_queen"] * queen


def play(seats: list[dict[str, float]], seed: int) -> list[float]:
    state, luck, trick = pyspiel.load_game("hearts", {"pass_cards": False}).new_initial_state(), random.Random(seed), []
    while not state.is_terminal():
        legal = state.legal_actions()
        if state.is_chance_node():
            state.apply_action(luck.choice(legal))
            continue
        card = max(legal, key=lambda card: worth(card, legal, trick, seats[state.current_player()]))
        trick = [*trick, card] if len(trick) < 3 else []
        state.apply_action(card)
    return state.returns()


if __name__ == "__main__":
    print(tuning.start(play, KNOBS, players=4, name="hearts", games=20_000))
