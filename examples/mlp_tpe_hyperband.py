"""Tunes an MLP by epoch, with Optuna's TPE sampler and Hyperband. Needs the optuna extra."""

from optuna.samplers import TPESampler
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

from n4m_pure import Float, Hyperband, Int, Optimizer
from n4m_pure.adapters.optuna import Sampler

EPOCHS = 9

images, labels = load_digits(return_X_y=True)
train_x, valid_x, train_y, valid_y = train_test_split(images / 16, labels, random_state=0)


def objective(params):
    model = MLPClassifier(
        hidden_layer_sizes=(params["width"],), learning_rate_init=params["rate"], random_state=0
    )
    for _ in range(EPOCHS):
        model.partial_fit(train_x, train_y, classes=range(10))
        yield model.score(valid_x, valid_y)


study = Optimizer(
    {"width": Int(8, 128, log=True), "rate": Float(1e-4, 1e-1, log=True)},
    pruner=Hyperband(EPOCHS),
    sampler=Sampler(TPESampler(seed=0)),
    direction="maximize",
)
study.optimize(objective, n_trials=30)

epochs = sum(len(trial.scores) for trial in study.history.trials.values())
print(f"{epochs} of {30 * EPOCHS} epochs; best accuracy {study.best().score:.3f}")
print(study.best().params)
