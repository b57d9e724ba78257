"""Imports packages in the order given, then uses those with their own HDF5, FreeType or BLAS."""

import importlib
import sys

import numpy as np

packages = {name: importlib.import_module(name) for name in sys.argv[1:]}
evoke, h5py, pyplot = (packages[name] for name in ("evoke", "h5py", "matplotlib.pyplot"))

arrays = {"A": np.eye(3), "B": np.dstack([np.eye(3)] * 2), "D": np.eye(3)[:, 2:]}
cells = {name: np.fromiter([array], dtype=object) for name, array in arrays.items()}
importlib.import_module("hdf5storage").savemat(
    "model.mat", {"mdp": {**cells, "T": 2.0}}, store_python_metadata=False, truncate_existing=True
)


def terminate(_, item):  # as MATLAB does
    if "MATLAB_class" in item.attrs:
        item.attrs["MATLAB_class"] = np.array(item.attrs["MATLAB_class"], dtype="S16")


for _ in range(2):
    with h5py.File("model.mat", "a") as file:
        file.visititems(terminate)
    assert evoke.solve("model.mat")[0]["o"].tolist() == [[3, 3]]
    result = evoke.run("anhedonia", agents=2)
    assert result._repr_png_()[1:4] == b"PNG"
    signal = result.to_mne().get_data().ravel()
    assert np.isfinite(signal).all() and signal @ signal > 0
    pyplot.plot(signal[:1000])
    pyplot.savefig("beside.png")
