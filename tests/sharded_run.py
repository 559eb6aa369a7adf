"""Train and score a small model on whatever devices there are. `test_devices.py` starts it.

    python tests/sharded_run.py RUNS [COORDINATOR HOST]

RUNS is a JSON list of a checkpoint folder and the step to stop at, or 0, for each run. It prints a list of results.
"""

import json
import sys

import jax

import informed_np as inp
from informed_np.cli.hosts import join_hosts
from informed_np.core.system import devices
from informed_np.training.checkpoints import Checkpoints

save = Checkpoints.save


def run(folder, stop_at):
    saved, shards = [], []

    def save_then_stop(self, step, *state):
        save(self, step, *state)
        saved.append(step)
        if step == stop_at:
            raise KeyboardInterrupt

    def loss(model, batch, key):
        jax.debug.inspect_array_sharding(batch.targets.x, callback=lambda s: shards.append(s.shard_shape((8, 8, 1))[0]))
        return inp.batch_loss(model, batch, key)

    Checkpoints.save = save_then_stop
    family, key = inp.sinusoids(), jax.random.key(0)
    episodes = family.test.episodes(family.test.draw(key, 7), key, 3, 4)
    model = inp.build("cnp", family.layout, key, width=8)
    sampler = inp.SinusoidSampler(family.train, None, family.masking, batch=8, context=2, targets=8)
    validate = jax.tree_util.Partial(inp.mean_nll, episodes, key)
    settings = inp.TrainSettings(30, 0.01, validate_every=10)
    try:
        trained = inp.train(model, loss, sampler, validate, settings, key, checkpoints=folder)
    except KeyboardInterrupt:
        return {"saved": saved}
    nll = inp.sweep(trained.model, episodes, {"b": "b"}, key, sizes=[3], joint=False).nll.tolist()
    return {"saved": saved, "nll": nll, "tasks_a_device": shards[-1], **devices.describe()}


if __name__ == "__main__":
    runs, *cluster = sys.argv[1:]
    if cluster:
        join_hosts(cluster[0], 2, int(cluster[1]))
    print(json.dumps([run(*each) for each in json.loads(runs)]))
