"""Random MATLAB `network` objects, and their evaluation as the toolbox's manual gives it."""

import numpy as np
from mat_files import Object, cells, column

NONE = np.zeros((0, 0))
KINDS = ["fitnet", "patternnet", "cascadeforwardnet", "two_inputs", "timedelaynet", "distdelaynet"]
KINDS += ["layrecnet", "narxnet", "narnet", "closeloop"]
TRANSFER = {
    "tansig": np.tanh,
    "logsig": lambda n: 1 / (1 + np.exp(-n)),
    "purelin": lambda n: n,
    "poslin": lambda n: np.maximum(n, 0),
    "elliotsig": lambda n: n / (1 + abs(n)),
    "satlin": lambda n: np.clip(n, 0, 1),
    "satlins": lambda n: np.clip(n, -1, 1),
    "radbas": lambda n: np.exp(-n * n),
    "tribas": lambda n: np.maximum(1 - abs(n), 0),
    "softmax": lambda n: np.exp(n) / np.exp(n).sum(),
}


def port(draw, size, functions):
    """An input or an output, and the number of rows that its processing leaves."""
    rows, settings = size, []
    for function in functions:
        offset, gain = column(draw.normal(0, 3, rows)), column(draw.uniform(0.2, 2, rows))
        if function == "removeconstantrows":
            keep = np.delete(np.arange(rows), draw.integers(rows)) + 1
            settings.append({"keep": keep, "value": draw.normal(), "no_change": 0})
        elif function == "processpca":
            settings.append({"transform": draw.normal(0, 1, (rows - 1, rows))})
        elif function == "mapstd":
            settings.append({"xoffset": offset, "gain": gain, "ymean": 0.5})
        elif draw.random() < 0.5:
            settings.append({"xoffset": offset, "gain": gain, "ymin": -1})
        else:
            settings.append({"xmin": offset, "xmax": offset + 2 / gain, "ymin": -1, "ymax": 1})
        rows -= not function.startswith("map")
    fields = {"size": size, "range": np.tile([-3.0, 3], (size, 1)), "feedbackOutput": NONE}
    return fields | {"processFcns": cells(functions), "processSettings": cells(settings)}, rows


def network(draw, inputs, layers, links, output):
    """`layers` are sizes and functions. `links` has delays by layer and source, "x1" or "a1"."""
    count = len(layers)
    fields = {"numInputs": len(inputs), "numLayers": count, "inputs": [it for it, _ in inputs]}
    fields["layers"] = [{"size": n, "transferFcn": f, "netInputFcn": "netsum"} for n, f in layers]
    fields["biasConnect"] = column(draw.random(count) < 0.8)
    fields["b"] = cells([column(draw.normal(0, 0.5, size)) for size, _ in layers])
    fields["outputConnect"] = np.arange(count) == count - 1
    fields["outputs"] = cells([NONE] * (count - 1) + [output])
    for letter, kind, key, widths in [
        ("x", "input", "IW", [rows for _, rows in inputs]),
        ("a", "layer", "LW", [size for size, _ in layers]),
    ]:
        shape = (count, len(widths))
        connect, settings, weights = (
            np.zeros(shape),
            np.empty(shape, object),
            np.empty(shape, object),
        )
        for i, j in np.ndindex(shape):
            delays = links.get((i + 1, f"{letter}{j + 1}"), [])
            connect[i, j] = bool(delays)
            settings[i, j] = {"delays": np.array(delays), "weightFcn": "dotprod"}
            weights[i, j] = draw.normal(0, 0.3, (layers[i][0], widths[j] * len(delays)))
        fields |= {f"{kind}Connect": connect, f"{kind}Weights": settings, key: weights}
    return Object("network", fields)


def random_network(kind, draw):
    def some(*functions):
        return [it for it in functions if draw.random() < 0.6]

    hidden = [(int(draw.integers(2, 6)), str(f)) for f in draw.choice(list(TRANSFER)[:-1], 2)]
    inputs = [port(draw, 4, some("removeconstantrows", "mapstd", "processpca", "mapminmax"))]
    output, rows = port(draw, 3, some("removeconstantrows", "mapminmax"))
    last = str(draw.choice(["purelin", "tansig", "logsig"]))
    links = {(1, "x1"): [0], (2, "a1"): [0], (3, "a2"): [0]}
    if kind == "patternnet":
        (output, rows), last = port(draw, 12, []), "softmax"
    if kind == "cascadeforwardnet":
        links |= {(2, "x1"): [0], (3, "x1"): [0], (3, "a1"): [0]}
    if kind == "two_inputs":
        inputs.append(port(draw, 2, ["mapminmax"]))
        links[2, "x2"] = [0]
    if kind == "timedelaynet":
        links[1, "x1"] = [3, 0, 1]
    if kind == "distdelaynet":
        links[2, "a1"] = [0, 2]
    if kind == "layrecnet":
        links |= {(1, "a1"): [1, 2], (2, "a2"): [1]}
    if kind == "closeloop":
        links[1, "a3"] = [1, 2]
    if kind in ("narxnet", "narnet"):
        fed, fed_rows = port(draw, 3, ["mapminmax"])
        inputs = [*inputs[: kind == "narxnet"], (fed | {"feedbackOutput": 3}, fed_rows)]
        links |= {(1, "x1"): [1, 3], (1, f"x{len(inputs)}"): [1, 2]}
    return network(draw, inputs, [*hidden, (rows, last)], links, output)


def steps_of(fields):
    for function, it in zip(
        np.ravel(fields["processFcns"]), np.ravel(fields["processSettings"]), strict=True
    ):
        if not np.any(it.get("no_change", 0)):
            yield (
                function,
                {
                    key: np.ravel(value) if key != "transform" else value
                    for key, value in it.items()
                },
            )


def line_of(it):
    """Of mapminmax or mapstd."""
    gain = it["gain"] if "gain" in it else (it["ymax"] - it["ymin"]) / (it["xmax"] - it["xmin"])
    return it.get("xoffset", it.get("xmin")), gain, it.get("ymin", it.get("ymean"))


def processed(fields, x):
    for function, it in steps_of(fields):
        if function == "removeconstantrows":
            x = x[it["keep"] - 1]
        elif function == "processpca":
            x = it["transform"] @ x
        else:
            offset, gain, base = line_of(it)
            x = (x - offset) * gain + base
    return x


def restored(fields, a):
    for function, it in reversed(list(steps_of(fields))):
        if function == "removeconstantrows":
            whole = np.full(len(a) + 1, it["value"][0])
            whole[it["keep"] - 1] = a
            a = whole
        else:
            offset, gain, base = line_of(it)
            a = (a - base) / gain + offset
    return a


def simulate(net, x):
    """Steps x outputs, for steps x inputs. Taps before the start repeat the first step."""
    inputs, layers = np.ravel(net["inputs"]), np.ravel(net["layers"])
    parts = np.split(x, np.cumsum([int(np.sum(it["size"])) for it in inputs])[:-1], axis=1)
    p = [[processed(it, row) for row in part] for it, part in zip(inputs, parts, strict=True)]
    a = [np.zeros((len(x), int(np.sum(it["size"])))) for it in layers]
    for t, i in np.ndindex(len(x), len(layers)):
        n = np.ravel(np.ravel(net["b"])[i]) * np.ravel(net["biasConnect"])[i]
        for j in np.flatnonzero(net["inputConnect"][i]):
            delays = np.ravel(net["inputWeights"][i, j]["delays"]).astype(int)
            n = n + net["IW"][i, j] @ np.concatenate([p[j][max(t - d, 0)] for d in delays])
        for j in np.flatnonzero(net["layerConnect"][i]):
            delays = np.ravel(net["layerWeights"][i, j]["delays"]).astype(int)
            n = n + net["LW"][i, j] @ np.concatenate([a[j][t - d] * (t >= d) for d in delays])
        a[i][t] = TRANSFER[layers[i]["transferFcn"]](n)
    return np.array([restored(np.ravel(net["outputs"])[-1], row) for row in a[-1]])
