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
from informed_np.nn.pretrained.loading import reopen, sentence_encoder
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


def as_sentence_encoder(folder, pooling, most_tokens):
    (folder / "1_Pooling").mkdir(exist_ok=True)
    (folder / "1_Pooling/config.json").write_text(json.dumps({"word_embedding_dimension": 8, **pooling}))
    (folder / "sentence_bert_config.json").write_text(json.dumps({"max_seq_length": most_tokens}))


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda states: states[0]),
        ({"pooling_mode_mean_tokens": True}, lambda states: states.mean(axis=0)),
        ({"pooling_mode": "max"}, lambda states: states.max(axis=0)),
    ],
)
def test_a_sentence_encoder_pools_pytorchs_states_as_its_makers_do(folder, pooling, pool):
    as_sentence_encoder(folder, pooling, 64)
    pretrained, expected = inp.load_tower(folder), json.loads((folder / "pytorch.json").read_text())
    masks = pretrained.tokenize(expected["texts"]).mask
    truth = np.array([pool(np.array(states)[mask]) for states, mask in zip(expected["states"], masks, strict=True)])
    np.testing.assert_allclose(
        embed(expected["texts"], pretrained.id), truth / np.linalg.norm(truth, axis=1)[:, None], atol=1e-4
    )


def test_a_text_is_cut_at_its_makers_length_but_a_saved_model_reads_as_it_did(folder):
    before, text = inp.load_tower(folder).id, "cold " * 20
    whole = embed([text], before)
    as_sentence_encoder(folder, {"pooling_mode_cls_token": True}, 12)
    with pytest.warns(inp.InputWarning, match="reads 12 tokens"):
        assert not np.allclose(embed([text], inp.load_tower(folder).id), whole, atol=1e-3)
    as_sentence_encoder(folder, {"pooling_mode_lasttoken": True}, 12)
    assert reopen(before).id == before and not reopen(before).tokenize([text]).cut.any()


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", {"model_type": "mpnet"}, "architecture 'mpnet'"),
        ("config.json", {"model_type": "bert", "position_embedding_type": "alibi"}, "position embedding type 'alibi'"),
        ("1_Pooling/config.json", {"pooling_mode_lasttoken": True}, "pooling 'lasttoken'"),
    ],
)
def test_an_encoder_that_is_not_supported_is_refused_before_its_weights_are_fetched(
    folder, monkeypatch, file, content, message
):
    as_sentence_encoder(folder, {}, 64)
    (folder / file).write_text(json.dumps(content))
    asked = []

    def snapshot(name, *, allow_patterns, local_files_only=False, revision=None):
        if local_files_only:
            raise FileNotFoundError
        asked.extend(allow_patterns)
        return folder

    monkeypatch.setattr(huggingface_hub, "snapshot_download", snapshot)
    with pytest.raises(inp.InputError, match=message):
        sentence_encoder("lab/other")
    assert "config.json" in asked and not any("safetensors" in pattern for pattern in asked)


def test_the_pooling_is_fetched_for_a_cache_that_lacks_it(tmp_path, monkeypatch):
    commit, repository, real = "a" * 40, tmp_path / "models--lab--tiny", huggingface_hub.snapshot_download
    snapshot = shutil.copytree(ENCODERS / "bert", repository / "snapshots" / commit)

    def download(name, local_files_only=False, **options):
        if not local_files_only:
            as_sentence_encoder(snapshot, {"pooling_mode_cls_token": True}, 12)
        return real(name, local_files_only=True, **options)

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    assert sentence_encoder(f"lab/tiny@{commit}").pooling == "cls"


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
        ("config.json", '{"model_type": "bert", "position_embedding_type": "relative_key"}', "'relative_key' in"),
    ],
)
def test_a_bad_folder_is_named(folder, name, content, message):
    (folder / name).unlink() if content is None else (folder / name).write_text(content)
    with pytest.raises(inp.InputError, match=message):
        inp.load_tower(folder)
