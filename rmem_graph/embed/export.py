"""Download a model, export it to ONNX, quantise it and check it against sentence-transformers.

Runs as `python -m rmem_graph.embed.export MODEL`, so that torch's memory ends with the process. The outcome, good or
bad, is the folder's `manifest.json`, written last.
"""

import json
import os
import re
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rmem_graph.embed.model import ModelSpec
from rmem_graph.embed.runtime import OnnxEmbedder, ReferenceEmbedder
from rmem_graph.files import locked, write_atomically

MIN_COSINE = 0.99

# The projection that ends each feed-forward block sees outliers that int8 cannot hold.
_FEED_FORWARD_OUTPUT = re.compile(r"mlp/(?:Wo|down_proj|fc2)|(?<!attention)/output/dense|ffn/lin2")
_PROBES = (
    "why did it fail?",
    "降噪之后，微弱的叫声和雨声一起被去掉了。",
    "| run | lr | recall@10 |\n| a1 | 3e-4 | 0.712 |",
    "We dropped the estimator because staggered dates give early adopters negative weights.",
    " ".join(f"Run {run} at site {run % 7} lost {run * 3} calls while the rain lasted." for run in range(30)),
)


def _trace(reference: ReferenceEmbedder, target: Path) -> None:
    """The whole pipeline, pooling included, as one graph from token ids to a vector."""
    import torch

    class Pipeline(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = reference.model

        def forward(self, ids: torch.Tensor) -> Any:
            return self.model({"input_ids": ids, "attention_mask": torch.ones_like(ids)})["sentence_embedding"]

    sample = reference.model.tokenizer([_PROBES[-1][:900]], return_tensors="pt", truncation=True)["input_ids"]
    with torch.no_grad():
        axes = {"ids": {1: "tokens"}}
        torch.onnx.export(
            Pipeline().eval(),
            (sample,),
            str(target),
            input_names=["ids"],
            dynamic_axes=axes,
            dynamo=False,
            opset_version=17,
        )


def _quantise(source: Path, target: Path, *, reduce_range: bool) -> None:
    import onnx
    from onnxruntime.quantization import QuantType, quantize_dynamic

    sensitive = [node.name for node in onnx.load(source).graph.node if _FEED_FORWARD_OUTPUT.search(node.name)]
    quantize_dynamic(
        source,
        target,
        op_types_to_quantize=["MatMul", "Gather"],
        weight_type=QuantType.QInt8,
        per_channel=True,
        reduce_range=reduce_range,
        nodes_to_exclude=sensitive,
    )


def _export(spec: ModelSpec, reference: ReferenceEmbedder) -> dict[str, Any]:
    """The fastest form that agrees with the reference. Seven-bit weights help CPUs whose int8 sums saturate."""
    exact, target = spec.folder / "float32.onnx", spec.folder / "model.onnx"
    tokenizer = reference.model.tokenizer.backend_tokenizer
    forms: list[tuple[str, Callable[[], object]]] = [
        ("onnx-int8", lambda: _quantise(exact, target, reduce_range=False)),
        ("onnx-int8", lambda: _quantise(exact, target, reduce_range=True)),
        ("onnx-float32", lambda: shutil.copyfile(exact, target)),
    ]
    try:
        expected = [reference.embed(_PROBES, query=query) for query in (False, True)]
        _trace(reference, exact)
        tokenizer.no_padding()
        tokenizer.enable_truncation(reference.model.max_seq_length)
        tokenizer.save(str(spec.folder / "tokenizer.json"), pretty=False)
        for runtime, build in forms:
            build()
            exported = OnnxEmbedder(spec.name, spec.folder, reference.prompts, 1)
            cosine = min(float((exported.embed(_PROBES, query=bool(i)) * expected[i]).sum(1).mean()) for i in (0, 1))
            if cosine >= MIN_COSINE:
                return {"runtime": runtime, "cosine": round(cosine, 4)}
        raise ValueError(f"its vectors drift from the reference (cosine {cosine:.3f})")
    finally:
        exact.unlink(missing_ok=True)


def _cause(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:300]


def prepare(spec: ModelSpec) -> dict[str, Any]:
    """The manifest. Libraries raise many types here, and each is reported through it."""
    try:
        reference = ReferenceEmbedder(spec, "cpu")
    except Exception as error:
        return {"error": _cause(error), "time": time.time()}
    manifest = {"prompts": reference.prompts}
    try:
        return manifest | _export(spec, reference)
    except Exception as error:
        return manifest | {"runtime": "sentence-transformers", "export_error": _cause(error)}


def main(model: str) -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    spec = ModelSpec.of(model)
    with locked(spec.folder / "lock", seconds=3600):
        if "runtime" not in spec.manifest():
            write_atomically(spec.folder / "manifest.json", json.dumps(prepare(spec)).encode())


if __name__ == "__main__":
    main(sys.argv[1])
