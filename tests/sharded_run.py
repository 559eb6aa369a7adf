"""Train and score a small model on whatever devices there are. `test_devices.py` starts it."""

import json
import sys

from informed_np.cli import runtime

folder, stop_at, *cluster = sys.argv[1:]
if cluster:
    runtime.join_hosts(cluster[0], 2, int(cluster[1]))


def run():
    import jax

    import informed_np as inp
    from informed_np.core.system import devices
    from informed_np.training.checkpoints import Checkpoints

    save, saved, shards = Checkpoints.save, [], []

    def save_then_stop(self, step, *state):
        save(self, step, *state)
        saved.append(step)
        if step == int(stop_at):
            self.close()
            print(json.dumps({"saved": saved}))
            sys.exit()

    def loss(model, batch, key):
        jax.debug.inspect_array_sharding(batch.targets.x, callback=lambda s: shards.append(s.shard_shape((8, 8, 1))[0]))
        return inp.batch_loss(model, batch, key)

    Checkpoints.save = save_then_stop
    family, key = inp.sinusoids(), jax.random.key(0)
    episodes = family.test.episodes(family.test.draw(key, 7), key, 3, 4)
    model = inp.build("conjugate", family.layout, key, components=2, rank=1, width=8)
    sampler = inp.SinusoidSampler(family.train, None, family.masking, batch=8, context=2, targets=8)
    validate = jax.tree_util.Partial(inp.mean_nll, episodes, key)
    trained = inp.train(
        model, loss, sampler, validate, inp.TrainSettings(30, 0.01, validate_every=10), key, checkpoints=folder
    )
    nll = inp.sweep(trained.model, episodes, {"b": "b"}, key, sizes=[3], joint=False).nll.tolist()
    print(json.dumps({"saved": saved, "nll": nll, "tasks_a_device": shards[-1], **devices.describe()}))


run()
