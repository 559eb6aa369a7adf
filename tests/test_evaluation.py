import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import informed_np as inp
from informed_np.evaluation.metrics import metrics_table
from informed_np.evaluation.scores import paper_targets
from informed_np.experiments.common.findings import change
from informed_np.experiments.common.summary import relative_delta_auc, summary_table, with_gap
from informed_np.report.page import Page, Section
from informed_np.report.tables import select

KEY = jax.random.key(0)
FAMILY = inp.sinusoids()
TRACES = []


@jax.tree_util.register_dataclass
@dataclasses.dataclass
class Counter(inp.Predictor):
    """Predicts N(number of context points + 10 × number of known fields, 1)."""

    def condition(self, context, knowledge, key):
        TRACES.append(1)
        return context.mask.sum() + 10.0 * knowledge.present.sum()

    def marginals(self, posterior, x):
        return inp.Marginals.of(jnp.full((len(x), 1, 1), posterior), 1.0)

    def sample(self, posterior, x, key):
        return inp.Draw(jnp.full(x.shape, posterior), jnp.ones(x.shape))

    def log_joint(self, posterior, targets, key):
        return self.marginals(posterior, targets.x).log_prob(targets.y).sum()


def test_the_sweep_shows_each_cell_what_it_says_and_traces_once():
    episodes = FAMILY.test.episodes(FAMILY.test.draw(KEY, 11), KEY, 15, 20)
    scores = inp.sweep(Counter(), episodes, FAMILY.patterns, KEY, targets=4, paper=True)
    assert len(TRACES) == 1
    assert len(scores) == 7 * 6 * 11
    cell, y = select(scores, knowledge="ab", n_context=3), np.asarray(episodes.targets.y[..., 0])
    np.testing.assert_allclose(cell.nll, -stats.norm.logpdf(y[:, :4], 23).mean(axis=1), rtol=1e-5)
    np.testing.assert_allclose(cell.nll_joint, 4 * cell.nll, rtol=1e-5)
    with_context = np.hstack([episodes.context.y[:, :3, 0], y[:, 3:]])
    np.testing.assert_allclose(cell.nll_paper, -stats.norm.logpdf(with_context, 23).sum(axis=1), rtol=1e-5)
    with pytest.raises(inp.InputError, match="from 0 to 15"):
        inp.sweep(Counter(), episodes, FAMILY.patterns, KEY, sizes=[16])


def test_the_papers_targets_include_the_context():
    context, targets = inp.Points.of([1, 2, 3], [0, 0, 0]), inp.Points.of([4, 5, 6, 7], [0, 0, 0, 0])
    np.testing.assert_array_equal(paper_targets(context, targets, 2).x[:, 0], [1, 2, 6, 7])


def table(model, knowledge, n, nll, seed=0):
    cell = {"model": model, "split": "test", "knowledge": knowledge, "n_context": n, "seed": seed}
    return pd.DataFrame(cell | {"task": range(len(nll)), "nll": nll})


def test_gaps_are_paired_by_task_even_on_a_subset():
    scores = pd.concat([table("m", "none", 0, [1.1, 5.3]), table("exact", "none", 0, [1.0, 5.0, 90.0])[::-1]])
    row = select(metrics_table(with_gap(scores)), model="m", metric="gap").iloc[0]
    assert (row.value, row.stderr, row.n_tasks) == pytest.approx((0.2, stats.sem([0.1, 0.3]), 2))


def test_seeds_are_averaged_within_tasks_and_their_spread_is_given():
    scores = pd.concat([table("m", "none", 0, [1.0, 3.0], seed=0), table("m", "none", 0, [2.0, 4.0], seed=1)])
    row = metrics_table(scores).iloc[0]
    assert (row.value, row.stderr, row.n_tasks, row.seed_std) == pytest.approx((2.5, 1.0, 2, np.std([2, 3], ddof=1)))


def test_gains_and_relative_area():
    cells = {
        ("none", 0): [4, 8],
        ("none", 1): [2, 2],
        ("none", 3): [0, -2],
        ("b", 0): [2, 2],
        ("b", 1): [1, 1],
        ("b", 3): [0, -2],
    }
    scores = pd.concat([table("m", *cell, np.array(nll, float)) for cell, nll in cells.items()], ignore_index=True)
    gains = select(summary_table(scores), knowledge="b").set_index("metric").value
    assert (gains["nll_gain_n0"], gains["nll_gain"]) == pytest.approx((4, 10 / 6))
    # The uninformed areas are 5 and 5, and the informed ones 2.5 and 0.5.
    area = relative_delta_auc(scores.assign(nll_paper=scores.nll)).iloc[0]
    assert (area.value, area.stderr) == pytest.approx((-0.7, 0.2))


def test_findings_follow_the_numbers():
    assert change(-0.3, 0.1).startswith("lowers nll by 0.300")
    assert change(0.3, 0.1).startswith("raises nll by 0.300")
    assert "the same within error" in change(-0.15, 0.1)


def test_text_in_a_page_stays_text():
    evil = "<script>x</script>"
    page = Page(evil, evil, [evil], [Section("s", evil, evil, table=pd.DataFrame({evil: [evil]}))])
    html = page.render({"out": evil})["report.html"].decode()
    assert "<script>" not in html
    assert html.count("&lt;script&gt;") == 9


def test_chunks_change_nothing():
    model, x = inp.build("conjugate", FAMILY.layout, KEY, components=4), jnp.linspace(-2, 2, 23)[:, None]

    @jax.jit
    def both():
        posterior = model.condition(inp.Points.of([0.5], [1.0]), inp.Knowledge.of(FAMILY.layout.schema), KEY)
        chunked = inp.summarise(model, posterior, x, inp.Marginals.log_prob, 2 * x, chunk=5)
        return chunked, model.marginals(posterior, x).log_prob(2 * x)

    np.testing.assert_allclose(*both(), rtol=1e-4)
