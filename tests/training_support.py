"""What tests of rollouts share."""

from small_islands_train.ppo.games import TrainingGames


def moves_played(monkeypatch):
    """A list that grows by the learner's actions. Samples name only the first of equal moves."""
    played, step = [], TrainingGames.step

    def noting(games, actions):
        played.extend(actions.tolist())
        step(games, actions)

    monkeypatch.setattr(TrainingGames, "step", noting)
    return played
