import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import TSNE, _t_sne, trustworthiness

from gust_train.evaluation import tsne


def clusters(count):
    generator = np.random.default_rng(0)
    return generator.normal(0, 2, (4, 30))[np.arange(count) % 4] + generator.normal(size=(count, 30))


def joint_shares(features):
    return _t_sne._joint_probabilities(squareform(pdist(features, "sqeuclidean")), 10, 0)


def test_the_gradient_is_scikit_learns():
    features, points = clusters(45), np.random.default_rng(1).normal(size=(45, 3)).astype(np.float32)
    found = tsne.gradient(points.T.copy(), *tsne.affinities(features @ features.T, 10), 1.0)
    _, expected = _t_sne._kl_divergence(points.ravel(), joint_shares(features), 2, 45, 3)
    np.testing.assert_allclose(found.T.ravel(), expected, atol=2e-6)


def test_every_point_attends_to_as_many_others_as_the_perplexity():
    features = 100 * clusters(200)
    _, shares = tsne.affinities(features @ features.T, 10)
    assert np.exp(-(shares * np.log(shares)).sum(1)) == pytest.approx(10, rel=1e-3)


@pytest.mark.parametrize(
    "features", [clusters(120), np.random.default_rng(0).normal(size=(50, 200))], ids=["4", "none"]
)
def test_the_embedding_is_as_good_as_scikit_learns_with_clusters_and_without(features):
    count = len(features)
    ours = tsne.embedded(features, 10, seed=0)
    theirs = TSNE(3, perplexity=10, learning_rate=count / 48, method="exact", random_state=0).fit_transform(features)
    shares = joint_shares(features)
    own, other = (_t_sne._kl_divergence(each.ravel(), shares, 2, count, 3)[0] for each in (ours, theirs))
    assert own < 1.1 * other
    assert trustworthiness(features, ours) > trustworthiness(features, theirs) - 0.03
