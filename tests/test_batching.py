import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from informed_np.core.batching import chunk_indices, map_in_chunks, vmap_in_chunks


@given(st.integers(1, 500), st.integers(1, 70))
def test_chunks_hold_each_item_in_order_and_less_than_a_row_of_padding(count, size):
    rows = chunk_indices(count, size)
    assert rows.shape[1] == size and 0 <= rows.size - count < size
    assert rows.ravel().tolist() == [*range(count), *[count - 1] * (rows.size - count)]


@pytest.mark.parametrize(("count", "chunk", "multiple_of", "size"), [(1, 4, 1, 1), (9, 8, 1, 5), (9, 8, 4, 8)])
def test_a_function_is_traced_once_on_even_chunks(count, chunk, multiple_of, size):
    x, traced = np.arange(2.0 * count).reshape(count, 2), []

    def function(batch):
        traced.append(batch["x"].shape)
        return batch["x"].sum(axis=1), batch["x"][:, :0]

    total, empty = jax.jit(lambda x: map_in_chunks(function, {"x": x}, chunk=chunk, multiple_of=multiple_of))(x)
    assert (total.tolist(), empty.shape, traced) == (x.sum(axis=1).tolist(), (count, 0), [(size, 2)])


def test_vmap_in_chunks_gives_what_a_loop_gives():
    a, b = np.random.default_rng(0).normal(size=(2, 7, 3))
    found = jax.jit(lambda a, b: vmap_in_chunks(jnp.outer, a, b, chunk=3))(a, b)
    np.testing.assert_allclose(found, [np.outer(*pair) for pair in zip(a, b, strict=True)], rtol=1e-6)
