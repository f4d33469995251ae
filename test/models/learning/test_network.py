import numpy as np
from scipy.optimize import approx_fprime
from scipy.special import log_softmax

from emotion_perception.models.learning.network import _gradients, fit_network, logits_of


def test_gradients_match_finite_differences():
    random = np.random.default_rng(0)
    layers = [random.normal(size=shape) for shape in ((4, 5), (6, 4), (5, 2))]
    rows, targets = random.normal(size=(6, 3)), random.dirichlet((1, 1), 6)
    gradients = _gradients(layers, rows, targets, np.ones(100), random)
    for index, gradient in enumerate(gradients):

        def loss(weights, index=index):
            tried = [*layers[:index], weights.reshape(layers[index].shape), *layers[index + 1 :]]
            return -(targets * log_softmax(logits_of(tried, rows), axis=1)).sum() / len(rows)

        expected = approx_fprime(layers[index].ravel(), loss)
        np.testing.assert_allclose(gradient.ravel(), expected, atol=1e-4)


def test_it_learns_what_no_line_can_separate():
    random = np.random.default_rng(0)

    def draw():
        rows = random.normal(size=(1024, 2)).astype(np.float32)
        return rows, np.eye(2, dtype=np.float32)[(rows.prod(axis=1) > 0).astype(int)]

    layers = fit_network(draw, (32, 16), 100, 0.1, random)
    rows, targets = draw()
    assert np.mean(logits_of(layers, rows).argmax(axis=1) == targets.argmax(axis=1)) > 0.9
