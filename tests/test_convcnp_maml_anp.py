"""What is particular to convcnp, maml and anp."""

import dataclasses

import jax
import numpy as np
import pytest
from flax import nnx

import informed_np as inp
from informed_np.nn import unet

KEY, SCHEMA = jax.random.key(0), inp.Schema.numbers("a")
KNOWS = inp.Knowledge.of(SCHEMA, {"a": 0.5})
CONTEXT, AT = inp.Points.of([-1.5, 0.2, 0.9], [0.3, 0.6, -0.9], size=4), np.array([[-1.9], [0.0], [1.3]], np.float32)


@jax.jit
def moments(model, context, x):
    marginals = model.marginals(model.condition(context, KNOWS, KEY), x)
    return marginals.mean(), marginals.std()


def test_the_convolutions_are_xlas():
    signal, layout = jax.random.normal(KEY, (8, 3)), ("NWC", "WIO", "NWC")
    down, up = nnx.Linear(15, 2, rngs=nnx.Rngs(0)), nnx.Linear(3, 10, use_bias=False, rngs=nnx.Rngs(0))
    kernel = down.kernel[...].reshape(5, 3, 2)
    expected = jax.lax.conv_general_dilated(signal[None], kernel, (2,), [(2, 2)], dimension_numbers=layout)
    np.testing.assert_allclose(unet.convolve(down, signal), expected[0], atol=1e-3)
    kernel = up.kernel[...].reshape(3, 5, 2).transpose(1, 0, 2)[::-1]
    expected = jax.lax.conv_general_dilated(signal[None], kernel, (1,), [(2, 3)], (2,), dimension_numbers=layout)
    np.testing.assert_allclose(unet.expand(up, signal), expected[0], atol=1e-3)


@pytest.mark.parametrize("stationary", [True, False])
def test_only_a_stationary_convcnp_is_translation_equivariant(stationary):
    model = inp.build("convcnp", inp.Layout(SCHEMA), KEY, channels=8, levels=2, nodes=16, stationary=stationary)
    for n in (0, 1, 3):
        for shift in (0.37, -40.0):
            moved = dataclasses.replace(CONTEXT, x=CONTEXT.x + shift).first(n)
            change = np.subtract(moments(model, moved, AT + shift), moments(model, CONTEXT.first(n), AT))
            assert (np.abs(change).max() < 1e-4) == stationary


def test_a_far_reading_does_not_pull_the_grid_off_the_others():
    model = inp.build("convcnp", inp.Layout(SCHEMA), KEY, channels=8, levels=2, nodes=16)
    with_far = inp.Points.of([-1.5, 0.2, 0.9, 20], [0.3, 0.6, -0.9, 1])
    np.testing.assert_allclose(moments(model, with_far, AT), moments(model, CONTEXT, AT), atol=1e-5)


def test_maml_descends_and_does_not_diverge_at_rates_far_too_high():
    model = inp.build("maml", inp.Layout(SCHEMA), KEY)
    for log_rate, growth in ((-3.0, 1), (8.0, 3)):
        model.log_rates[...] = jax.numpy.full(3, log_rate)
        start, adapted = (moments(model, CONTEXT.first(n), CONTEXT.x)[0][:3] for n in (0, 3))
        assert np.linalg.norm(adapted - CONTEXT.y[:3]) < growth * np.linalg.norm(start - CONTEXT.y[:3])


@pytest.mark.parametrize("name", ["cnp", "anp", "convcnp", "maml"])
def test_an_empty_cell_is_not_a_zero(name):
    options = {"channels": 8, "levels": 2, "nodes": 16} if name == "convcnp" else {"width": 8}
    model = inp.build(name, inp.Layout(SCHEMA, outputs=2), KEY, **options)
    gap, zero = (inp.Points.of([0.1, 0.7], [[1.0, cell], [0.5, 0.2]]) for cell in (np.nan, 0.0))
    dirty = dataclasses.replace(gap, y=gap.y.at[0, 1].set(np.inf))
    np.testing.assert_array_equal(moments(model, dirty, AT), moments(model, gap, AT))
    assert np.abs(np.subtract(moments(model, zero, AT), moments(model, gap, AT))).max() > 1e-3
