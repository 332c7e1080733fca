"""The default models on each runtime: CPU time, and agreement with transformers in float32.

python benchmarks/runtimes.py siglip MEMORY.db...   (its crops)
python benchmarks/runtimes.py detr PICTURE...       (all of one size)

Set OMP_NUM_THREADS=1. For a CPU with AVX2 alone, also set ONEDNN_MAX_CPU_ISA=AVX2
ATEN_CPU_CAPABILITY=avx2 MKL_ENABLE_INSTRUCTIONS=AVX2, which ONNX Runtime does not heed.
The onnx rows need `pip install onnx onnxruntime openvino`, and merge no tokens.
"""

import argparse
import io
import os
import re
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from PIL import Image

from robomem.detection import Detection
from robomem.geometry import Array
from robomem.models import ModelConfig, Models
from robomem.perception.captions import SHIPPED

Run = Callable[[list[Array]], Any]
Rows = Iterator[tuple[str, Callable[[], Run]]]
Network = Callable[[Any], list[Any]]  # pixels to outputs, as tensors


def siglip_rows(inputs: list[Array], folder: Path) -> Rows:
    def load(precision: Any, merging: bool) -> Run:
        return Models(ModelConfig(precision=precision, token_merging=merging)).embedder.embed_images

    plain: Any = Models(ModelConfig(precision="float32", token_merging=False)).embedder
    yield "torch float32", lambda: plain.embed_images
    for precision, name in (("auto", "int8"), ("bfloat16", "bfloat16")):
        yield f"torch {name} merging", partial(load, precision, True)
        yield f"torch {name}", partial(load, precision, False)

    def pixels(crop: Array) -> Any:
        return plain._processor.image_processor(crop, return_tensors="pt").pixel_values

    def through(make: Callable[[], Network]) -> Run:
        network = make()
        return lambda crops: np.vstack([network(pixels(crop))[0] for crop in crops])

    tower = _Outputs(plain._model.vision_model, "pooler_output")
    for name, make in onnx_rows(tower, [pixels(inputs[0])], folder, static=False):
        yield name, partial(through, make)


def detr_rows(inputs: list[Array], folder: Path) -> Rows:
    def each(detector: Any) -> Run:
        return lambda pictures: [detector.detect(picture) for picture in pictures]

    def load(precision: Any) -> Run:
        return each(Models(ModelConfig(precision=precision)).detector)

    plain: Any = Models(ModelConfig(precision="float32")).detector
    yield "torch float32", partial(each, plain)
    yield "torch int8", partial(load, "auto")
    yield "torch bfloat16", partial(load, "bfloat16")

    def through(make: Callable[[], Network]) -> Run:
        def run(inputs: Any) -> Any:
            logits, boxes = network(inputs.pixel_values)
            return SimpleNamespace(logits=logits, pred_boxes=boxes)

        network, plain._run = make(), run
        return each(plain)

    size = plain._size(plain._processor, Image.fromarray(inputs[0]))
    samples = [plain._processor(p, return_tensors="pt", **size).pixel_values for p in inputs[:2]]
    model = _Outputs(plain._model, "logits", "pred_boxes")
    for name, make in onnx_rows(model, samples, folder, static=True):
        yield name, partial(through, make)


class _Outputs(torch.nn.Module):
    def __init__(self, model: Any, *names: str) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, pixels: Any) -> Any:
        outputs = self.model(pixel_values=pixels)
        return tuple(outputs[name] for name in self.names)


def onnx_rows(
    model: _Outputs, samples: list[Any], folder: Path, *, static: bool
) -> Iterator[tuple[str, Callable[[], Network]]]:
    """A row's loading time includes the export or the quantisation if it is first to need it."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

    @cache
    def exported(int8: bool) -> str:
        from onnxruntime import quantization

        path = str(folder / f"{int8}.onnx")
        if not int8:
            torch.onnx.export(model.eval(), (samples[0],), path, input_names=["x"], dynamo=False)
        elif static:
            feeds = ({"x": sample.numpy()} for sample in samples)
            reader = SimpleNamespace(get_next=lambda: next(feeds, None))
            options = {"per_channel": True, "activation_type": quantization.QuantType.QUInt8}
            quantization.quantize_static(
                exported(False), path, reader, op_types_to_quantize=["Conv"], **options
            )
        else:
            quantization.quantize_dynamic(exported(False), path, ["MatMul"], per_channel=True)
        return path

    def onnx_runtime(int8: bool) -> Network:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        session = onnxruntime.InferenceSession(exported(int8), options, ["CPUExecutionProvider"])
        return lambda x: [torch.tensor(y) for y in session.run(None, {"x": x.numpy()})]

    def open_vino(precision: str, int8: bool) -> Network:
        import openvino

        options = {
            "INFERENCE_PRECISION_HINT": precision,
            "INFERENCE_NUM_THREADS": torch.get_num_threads(),
            "ENABLE_CPU_PINNING": False,
        }
        compiled = openvino.Core().compile_model(exported(int8), "CPU", options)
        return lambda x: [torch.tensor(y) for y in compiled(x.numpy()).to_tuple()]

    if all(find_spec(name) for name in ("onnx", "onnxruntime", "openvino")):
        yield "onnx OpenVINO bfloat16", partial(open_vino, "bf16", False)
        yield "onnx Runtime int8", partial(onnx_runtime, True)
        yield "onnx OpenVINO int8", partial(open_vino, "bf16", True)
        yield "onnx Runtime float32", partial(onnx_runtime, False)
        yield "onnx OpenVINO float32", partial(open_vino, "f32", False)


def compare_embeddings(found: Array, exact: Array) -> str:
    names = np.load(SHIPPED)["vectors"].astype("f4")
    cosines = np.sum(found * exact, axis=1) / np.linalg.norm(found, axis=1)
    same = (found @ names.T).argmax(axis=1) == (exact @ names.T).argmax(axis=1)
    return f"cosine {cosines.mean():.3f}, same label {same.sum()} of {len(same)}"


def compare_boxes(found: list[list[Detection]], exact: list[list[Detection]]) -> str:
    def overlap(a: Detection, b: Detection) -> float:
        low, high = np.maximum(a.box[:2], b.box[:2]), np.minimum(a.box[2:], b.box[2:])
        both = (high - low).clip(0).prod()
        return float(both / (sum(np.subtract(d.box[2:], d.box[:2]).prod() for d in (a, b)) - both))

    best = [
        max((overlap(a, b) for b in ours if a.label == b.label), default=0)
        for ours, theirs in zip(found, exact, strict=True)
        for a in theirs
    ]
    kept = [value for value in best if value > 0.5]
    mean = sum(kept) / max(1, len(kept))
    return f"{len(kept)} of {len(best)} boxes at IoU {mean:.3f}, {sum(map(len, found))} drawn"


def read_crops(memory: str, count: int) -> list[Array]:
    with closing(sqlite3.connect(f"{Path(memory).resolve().as_uri()}?mode=ro", uri=True)) as db:
        rows = db.execute("SELECT jpeg FROM crops").fetchall()
    chosen = np.linspace(0, len(rows) - 1, count).astype(int)
    return [np.array(Image.open(io.BytesIO(rows[i][0])).convert("RGB")) for i in chosen]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("model", choices=["siglip", "detr"])
    parser.add_argument("files", nargs="+")
    parser.add_argument("--crops", type=int, default=24, help="from each memory")
    parser.add_argument("--rows", default="", help="a regular expression; the first always runs")
    options = parser.parse_args()
    compare: Callable[[Any, Any], str]
    if options.model == "siglip":
        inputs = [crop for file in options.files for crop in read_crops(file, options.crops)]
        rows, compare = siglip_rows, compare_embeddings
    else:
        inputs = [np.array(Image.open(file).convert("RGB")) for file in options.files]
        rows, compare = detr_rows, compare_boxes
    exact = None
    print("| Runtime | Loading, CPU s | CPU ms a picture | Against float32 |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, load in rows(inputs, Path(folder)):
            if exact is not None and not re.search(options.rows, name):
                continue
            start = time.process_time()
            run = load()
            run(inputs[:1])
            loaded = time.process_time()
            found = run(inputs)
            each = (time.process_time() - loaded) / len(inputs)
            exact = found if exact is None else exact
            cells = name, f"{loaded - start:.1f}", f"{each * 1000:.0f}", compare(found, exact)
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
