import numpy as np
from scipy.stats import ortho_group

from idiomine.methods.paper.alignment import compute_rotation


def test_compute_rotation_with_zero_row_recovers_rotation():
    source_vectors, expected = np.random.default_rng(0).normal(size=(50, 8)), ortho_group.rvs(8, random_state=0)
    target_vectors = source_vectors @ expected
    source_vectors[0] = 0
    np.testing.assert_allclose(compute_rotation(source_vectors, target_vectors), expected, atol=1e-5)
