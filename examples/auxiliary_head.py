"""An auxiliary head that predicts the next rival's card, trained beside PPO by a loss of our own.

small-islands train examples/auxiliary_head.toml --out runs/head
small-islands arena runs/head,network=examples/auxiliary_head.py:Guessing greedy
"""

from torch import Tensor, nn
from torch.nn import functional

from small_islands_agents.network import Network, Output, Shape
from small_islands_env.features import Features
from small_islands_train.ppo import Minibatch


class Guessing(Network):
    independent_moves = True  # as in `Network`, so the update may skip unlikely moves

    def __init__(self, shape: Shape, cards: int = 96) -> None:
        super().__init__(shape)
        self.guess = nn.Linear(shape.position_width, 1 + cards)  # card 0 is "none chosen yet"

    def forward(self, features: Features) -> Output:
        outputs = super().forward(features)
        return Output(*outputs, extras={"card": self.guess(outputs.extras["position"])})


def loss(minibatch: Minibatch, outputs: Output, weight: float = 0.1) -> dict[str, Tensor]:
    """The terms are added to PPO's, and logged. One without a gradient is only logged."""
    card = minibatch.privileged_cards[:, 0, 0, 0]  # the next rival's, played, of the first deck
    logits = outputs.extras["card"]
    return {
        "rival_card": weight * functional.cross_entropy(logits, card),
        "rival_card_accuracy": (logits.argmax(dim=1) == card)[card > 0].float().mean().nan_to_num(),
    }
