import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import informed_np as inp
from informed_np import masking
from informed_np.experiments.sinusoid.studies.wrong_knowledge import noisy, swapped

SCHEMA = inp.Schema(
    (inp.Field("dose", centre=1, scale=2), inp.Field("diet", "category", 3), inp.Field("v", "vector", 2))
)
FULL = inp.Knowledge.of(SCHEMA, {"dose": 5.0, "diet": 1, "v": [7.0, 8.0]})
KEYS = jax.random.split(jax.random.key(0), 4000)


def presence(mask):
    return np.asarray(jax.vmap(lambda key: mask(key, FULL).present)(KEYS))


def test_fields_are_laid_end_to_end_and_standardised():
    np.testing.assert_array_equal(FULL.values, [5, 0, 1, 0, 7, 8])
    np.testing.assert_array_equal(FULL.standardised(), [2, 0, 1, 0, 7, 8])
    np.testing.assert_array_equal(FULL.keep(np.array([False, False, True])).standardised(), [0, 0, 0, 0, 7, 8])


@given(st.sets(st.sampled_from(SCHEMA.names)))
def test_masked_is_the_same_as_missing(names):
    given_values = {"dose": 5.0, "diet": 1, "v": [7.0, 8.0]}
    missing = inp.Knowledge.of(SCHEMA, {name: given_values[name] for name in names})
    masked = masking.reveal(*names)(KEYS[0], FULL)
    np.testing.assert_array_equal(masked.values, missing.values)
    np.testing.assert_array_equal(masked.present, missing.present)


def test_drop_all_hides_whole_tasks_at_its_rate():
    present = presence(masking.drop_all(0.3))
    assert (present.all(axis=1) == present.any(axis=1)).all()
    assert present.mean() == pytest.approx(0.7, abs=0.025)


def test_composed_maskings_draw_independently():
    present = presence(masking.compose(masking.drop_fields(0.5), masking.drop_fields(0.5)))
    np.testing.assert_allclose(present.mean(axis=0), 0.25, atol=0.025)
    assert np.abs(np.corrcoef(present.T) - np.eye(3)).max() < 0.06


def test_reveal_some_gives_each_subset_its_share():
    subsets, counts = np.unique(presence(masking.reveal_some([1, 2])), axis=0, return_counts=True)
    assert sorted(subsets.sum(axis=1)) == [1, 1, 1, 2, 2, 2]
    np.testing.assert_allclose(counts / len(KEYS), 1 / 6, atol=0.025)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"dosse": 1}, "Did you mean 'dose'"),
        ({"v": [1]}, "takes 2"),
        ({"dose": np.nan}, "finite"),
        ({"diet": 3}, "0, 1, 2"),
    ],
)
def test_bad_knowledge_is_named(values, message):
    with pytest.raises(inp.InputError, match=message):
        inp.Knowledge.of(SCHEMA, values)


def test_corruption_has_the_stated_size():
    values = jax.random.normal(KEYS[0], (4000, 2)) * np.array([[1.0, 10.0]])
    batch = inp.Knowledge(values, np.ones((4000, 2), bool), inp.Schema.numbers("p", "q"))
    np.testing.assert_allclose((noisy(batch, KEYS[1], 0.5).values - values).std(axis=0), [0.5, 5], rtol=0.05)
    np.testing.assert_array_equal(swapped(batch).values[1:], values[:-1])


def test_points_treat_nan_as_a_gap_and_pad_with_zeros():
    points = inp.Points.of([1, 2], [[3, np.nan], [4, 5]], size=3)
    np.testing.assert_array_equal(points.y, [[3, 0], [4, 5], [0, 0]])
    np.testing.assert_array_equal(points.mask, [[1, 0], [1, 1], [0, 0]])
    with pytest.raises(inp.InputError, match="same number of rows"):
        inp.Points.of([1, 2], [3])
    with pytest.raises(AssertionError, match="shape"):
        points.checked(inputs=1, outputs=1)
