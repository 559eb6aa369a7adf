import json
import shutil

import huggingface_hub
import jax
import numpy as np
import pytest
import safetensors.numpy
from flax import nnx

import informed_np as inp
from conftest import ENCODERS
from informed_np.text import embedding
from informed_np.text.embedding import embed


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(ENCODERS / "bert", tmp_path / "encoder")


@pytest.mark.parametrize("name", ["bert", "roberta"])
def test_states_match_pytorchs_with_padding_and_without(name):
    pretrained, expected = inp.load_tower(ENCODERS / name), json.loads((ENCODERS / name / "pytorch.json").read_text())
    run = jax.jit(lambda encoder, tokens: jax.vmap(encoder)(tokens.ids, tokens.mask))
    batch, alone = pretrained.tokenize(expected["texts"]), pretrained.tokenize(expected["texts"][:1])
    assert alone.mask.all() and not batch.mask[0].all()
    np.testing.assert_allclose(
        run(pretrained.tower, batch)[batch.mask], np.array(expected["states"])[batch.mask], atol=1e-4
    )
    np.testing.assert_allclose(run(pretrained.tower, alone)[0], expected["states"][0][: alone.mask.sum()], atol=1e-4)


def test_tuning_moves_the_layer_norms_and_nothing_else(tmp_path):
    pretrained, key = inp.load_tower(ENCODERS / "roberta"), jax.random.key(0)
    tokens = pretrained.tokenize(["Warm.", "It will be cold."])
    schema = inp.Schema((inp.Field("text", "tokens", tokens.ids.shape[1]),))
    knowledge = inp.Knowledge((tokens.ids + 1.0) * tokens.mask, np.ones((2, 1), bool), schema)
    points = inp.Points(np.zeros((2, 1, 1)), np.array([1.0, -1.0]).reshape(2, 1, 1), np.ones((2, 1, 1), bool))
    batch = inp.Episode(points[:, :0], points, knowledge)
    layout = inp.Layout(inp.Tuned.schema(schema, pretrained.tower))
    model = inp.Tuned(inp.build("inp", layout, key, width=8, draws=8), pretrained.tower)
    settings = inp.TrainSettings(300, 1e-2, weight_decay=0.1, validate_every=300)
    trained = inp.train(model, inp.batch_loss, lambda _: batch, lambda m: inp.mean_nll(batch, key, m), settings, key)

    before, after = (dict(nnx.to_flat_state(nnx.state(m.tower))) for m in (model, trained.model))
    moved = {path for path in before if not np.array_equal(before[path][...], after[path][...])}
    assert moved == {path for path in before if "norm" in str(path)}
    assert (len(moved), len(before)) == (6, 20)
    # Without the text, no prediction of ±1 with this model's noise floor could score below 0.
    assert trained.history.validation.item() < 0


def test_embeddings_are_computed_once_and_survive_an_interrupt(monkeypatch, tmp_path):
    monkeypatch.setenv("INFORMED_NP_CACHE", str(tmp_path))
    encoder, texts, pool, calls = (
        inp.load_tower(ENCODERS / "bert").id,
        [f"at {n}" for n in range(40)],
        embedding._pool,
        [],
    )

    def interrupted(*arguments):
        calls.append(1)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return pool(*arguments)

    monkeypatch.setattr(embedding, "_pool", interrupted)
    with pytest.raises(KeyboardInterrupt):
        embed(texts, encoder)
    vectors = embed(texts, encoder)
    np.testing.assert_array_equal(embed(texts[::-1], encoder), vectors[::-1])
    assert len(calls) == 3
    assert not np.allclose(embed(texts[:1], inp.load_tower(ENCODERS / "roberta").id), vectors[:1])

    (tmp_path / "embeddings.sqlite").write_text("damaged" * 100)
    with pytest.warns(inp.InputWarning, match="can't be kept"):
        np.testing.assert_allclose(embed(texts[:2], encoder), vectors[:2], atol=1e-5)


def test_a_text_past_the_encoders_length_warns_every_time():
    for _ in range(2):
        with pytest.warns(inp.InputWarning, match="reads 66 tokens"):
            embed(["cold " * 100], inp.load_tower(ENCODERS / "bert").id)


def test_an_encoder_is_known_by_its_weights_and_not_its_files(folder):
    weights = safetensors.numpy.load_file(folder / "model.safetensors")
    renamed = {"bert." + name.replace("LayerNorm.weight", "LayerNorm.gamma"): w for name, w in weights.items()}
    safetensors.numpy.save_file(renamed, folder / "model.safetensors")
    assert inp.load_tower(folder).id.fingerprint == inp.load_tower(ENCODERS / "bert").id.fingerprint
    weights["encoder.layer.1.output.dense.bias"] += 1
    safetensors.numpy.save_file(weights, folder / "model.safetensors")
    assert inp.load_tower(folder).id.fingerprint != inp.load_tower(ENCODERS / "bert").id.fingerprint


def test_a_hub_name_gives_its_revision_and_a_cached_one_needs_no_network(tmp_path, monkeypatch):
    commit, repository = "a" * 40, tmp_path / "models--lab--tiny"
    shutil.copytree(ENCODERS / "bert", repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    assert (
        str(inp.load_tower("lab/tiny").id)
        == str(inp.load_tower("lab/tiny", commit).id)
        == f"lab/tiny at revision {commit}"
    )
    with pytest.raises(inp.InputError, match=r"lab/tiny at revision b+ .*can't be fetched.*--tower=FOLDER"):
        inp.load_tower("lab/tiny", "b" * 40)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.safetensors", None, "has no model.safetensors"),
        ("tokenizer.json", None, "has no tokenizer.json"),
        ("model.safetensors", "cut", "damaged or incomplete"),
        ("config.json", "{", "damaged or incomplete"),
        ("config.json", '{"model_type": "gpt2"}', "'gpt2' in the pretrained encoder .* bert, roberta"),
    ],
)
def test_a_bad_folder_is_named(folder, name, content, message):
    (folder / name).unlink() if content is None else (folder / name).write_text(content)
    with pytest.raises(inp.InputError, match=message):
        inp.load_tower(folder)
