# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What does `pretrained` learn from?
#
# A model that is to work in any city must have seen many kinds of air. This optional stage (`make pretrained`) reads
# networks on four continents, with the reader that a user's files go through, and adds the cities of China. **It
# downloads about 110 MB, and several hundred more for the Chinese archive**, unless they are there already.

# %% tags=["parameters"]
experiment = "world"  # the folder of results that the corpus's notebooks share
output = "scratch"  # the pipeline passes its own folder, so a run by hand leaves results/ alone

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from pm25 import Dataset, Stage, panels
from pm25.core.network import WEATHER
from pm25.data.china import read_china
from pm25.data.download import locate
from pm25.data.world import Corpus, before_the_tests, cities_outside, read_network

stage = Stage("corpus", experiment, output)
corpus = stage.settings(Corpus)

# %% [markdown]
# The study tests on Beijing, Tianjin and Hebei, so those stay out. A Chinese city is taken only if neither its name nor
# its position puts it there, and never if it has no position. Haze spans provinces, so every Chinese record also ends
# before the validation periods of `beijing` and `regional` begin.

# %%
folder = locate("world")
networks = {name: read_network(source, folder) for name, source in corpus.networks.items()}
networks["china"] = cities_outside(read_china(), corpus)
networks = {name: before_the_tests(network, corpus) for name, network in networks.items()}

# %% [markdown]
# A network is scored only by weights that saw none of it. Even so the design is a choice, and needs rows of its own:
# it is made on the half year before each network's last year. The last year is kept for the report.

# %%
YEAR_HOURS = 365 * 24
rows = []
for name, network in networks.items():
    test_start = len(network.times) - YEAR_HOURS
    data = Dataset(network, 24, max(test_start - YEAR_HOURS // 2, 0), test_start)
    data.save(stage.target(f"fits/corpus/{name}.npz"))
    facts = {
        "network": name,
        "sites": len(network.sites),
        "first": network.times[0].date(),
        "last": network.times[-1].date(),
        "values": np.isfinite(network.pm25).sum(),
        "mean": np.nanmean(network.pm25, dtype=float),
        "positions": network.coordinates is not None,
        "weather": any(variable in network.values for variable in WEATHER),
    }
    rows.append(facts)
table = pd.DataFrame(rows)
stage.save("networks", table)
table.round(1)

# %% [markdown]
# The networks differ in more than their level. Here is each one's mean day, as a share of its mean. A single model can
# serve them all only if it reads the local cycle from the history that it is given.

# %%
figure, axes = panels(len(networks), columns=5, height=2.0, sharey=True)
for axis, (name, network) in zip(axes, networks.items(), strict=True):
    by_hour = network.frame().mean(axis=1).groupby(network.times.hour).mean()
    axis.plot(by_hour / by_hour.mean())
    axis.set(title=name, xticks=range(0, 24, 6))
figure.supxlabel("Local hour")
figure.supylabel("PM2.5 over its mean")
plt.show()
