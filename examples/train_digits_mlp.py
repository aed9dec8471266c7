"""Trains the curves in digits_mlp.csv: a random search over MLPs on scikit-learn's digits.

The score is the validation log loss after each epoch, so lower is better.
"""

import csv
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

TRIALS = 80
EPOCHS = 27


def random_model(trial):
    rng = np.random.default_rng(trial)
    return MLPClassifier(
        hidden_layer_sizes=(int(2 ** rng.uniform(3, 7)),) * int(rng.integers(1, 3)),
        activation=str(rng.choice(["relu", "tanh"])),
        learning_rate_init=10 ** rng.uniform(-4, -1),
        alpha=10 ** rng.uniform(-6, 0),
        batch_size=int(2 ** rng.integers(4, 9)),
        random_state=trial,
    )


def main():
    images, labels = load_digits(return_X_y=True)
    train_x, valid_x, train_y, valid_y = train_test_split(
        images / 16, labels, test_size=0.3, stratify=labels, random_state=0
    )
    with Path(__file__).with_name("digits_mlp.csv").open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["trial", "step", "score"])
        for trial in range(TRIALS):
            model = random_model(trial)
            for epoch in range(EPOCHS):
                model.partial_fit(train_x, train_y, classes=range(10))
                loss = log_loss(valid_y, model.predict_proba(valid_x))
                table.writerow([trial, epoch, f"{loss:.5f}"])


if __name__ == "__main__":
    main()
