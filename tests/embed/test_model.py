import json
import subprocess
import sys

import numpy as np
import pytest

from rmem_graph import Memory
from rmem_graph.config import Config
from rmem_graph.embed import provider
from rmem_graph.embed.export import MIN_COSINE, prepare
from rmem_graph.embed.model import ModelSpec
from rmem_graph.embed.provider import Provider
from rmem_graph.embed.runtime import ReferenceEmbedder


def test_the_int8_export_agrees_with_sentence_transformers(real_model, example):
    texts = [path.read_text("utf-8") for path in sorted(example.glob("research-wiki/ideas/*.md"))]
    texts += ["短", (example / "memory/devlog.md").read_text("utf-8")]
    cosines = (Provider(Config(example)).get().embed(texts) * ReferenceEmbedder(real_model, "cpu").embed(texts)).sum(
        axis=1
    )
    assert real_model.manifest()["runtime"] == "onnx-int8"
    assert cosines.min() >= MIN_COSINE


def test_a_question_is_answered_across_languages_without_torch(real_model, root, write):
    write(
        {
            "a.md": "# Power\nThe solar panel cannot charge the battery in overcast weeks.",
            "b.md": "# Labels\nWe removed duplicate annotations.",
        }
    )
    script = """
import sys, rmem_graph
hit = rmem_graph.Memory(sys.argv[1]).ask("阴天时太阳能够用吗？").hits[0]
print(hit.path, {"torch", "transformers"} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", script, root], capture_output=True, text=True).stdout == "a.md set()\n"


@pytest.fixture
def small_model(tmp_path):
    """A random BERT with mean pooling and prompts, saved as a sentence-transformers folder."""
    from sentence_transformers import SentenceTransformer
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    words = ["[PAD]", "[UNK]", "query", "passage", ":", "rain", "calls", "run", "the"]
    tokenizer = Tokenizer(models.WordLevel({word: number for number, word in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]", unk_token="[UNK]").save_pretrained(
        tmp_path / "bert"
    )
    config = BertConfig(
        vocab_size=len(words), hidden_size=32, num_hidden_layers=1, num_attention_heads=2, intermediate_size=32
    )
    BertModel(config).save_pretrained(tmp_path / "bert")
    SentenceTransformer(str(tmp_path / "bert"), prompts={"query": "query: ", "document": "passage: "}).save(
        str(tmp_path / "model")
    )
    spec = ModelSpec.of(str(tmp_path / "model"))
    spec.folder.mkdir(parents=True)
    return spec


def prepared(spec, root, **settings):
    (spec.folder / "manifest.json").write_text(json.dumps(prepare(spec)))
    return Provider(Config(root, model=spec.source, **settings))


def test_a_local_model_keeps_its_own_pooling_and_prompts(small_model, root):
    exported, reference = prepared(small_model, root).get(), ReferenceEmbedder(small_model, "cpu")
    assert small_model.manifest()["runtime"].startswith("onnx")
    for query in (False, True):
        assert (
            exported.embed(["rain calls"], query=query) @ reference.embed(["rain calls"], query=query).T
        ).item() > MIN_COSINE
    assert not np.allclose(exported.embed(["rain calls"], query=True), exported.embed(["rain calls"]))


def test_an_export_that_drifts_falls_back_to_the_reference_and_says_so(small_model, root, monkeypatch):
    monkeypatch.setattr("rmem_graph.embed.export.MIN_COSINE", 1.5)
    found = prepared(small_model, root)
    assert isinstance(found.get(), ReferenceEmbedder)
    assert "drift" in found.notices()[0]


def test_a_gpu_that_cannot_be_used_leaves_the_work_to_the_cpu(small_model, root):
    found = prepared(small_model, root, device="cuda:99")
    assert found.for_backlog(5000) is found.get()
    assert "GPU could not be used" in found.notices()[0]


def test_a_gpu_takes_only_a_large_backlog_and_is_then_released(small_model, root, monkeypatch):
    monkeypatch.setattr(provider, "_may_have_gpu", lambda: True)
    monkeypatch.setattr(provider, "best_device", lambda: "cpu:0")  # the reference runtime, as on a GPU
    found = prepared(small_model, root)
    assert [isinstance(found.for_backlog(size), ReferenceEmbedder) for size in (10, 5000, 10, 0)] == [
        False,
        True,
        True,
        False,
    ]


def test_a_download_cut_short_gives_keyword_answers_and_is_retried(
    small_model, root, write, rmem, monkeypatch, tmp_path
):
    weights = tmp_path / "model" / "model.safetensors"
    whole = weights.read_bytes()
    weights.write_bytes(whole[:1000])
    monkeypatch.setenv("RMEM_MODEL", small_model.source)
    write({"a.md": "Rain hides calls."})
    assert "run `rmem index` once while online" in rmem("index").stderr
    answer = rmem.json("ask", "rain")
    assert (answer["hits"][0]["path"], answer["vector_coverage"]) == ("a.md", 0)
    weights.write_bytes(whole)
    assert Memory(root).index().vector_coverage == 1


def test_offline_with_no_model_it_answers_and_says_how_to_get_one(root, write, monkeypatch, tmp_path):
    monkeypatch.delenv("RMEM_MODEL")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    write({"a.md": "Rain hides calls."})
    memory = Memory(root)
    assert "is being prepared" in memory.ask("rain").notices[0]
    assert memory.index().vector_coverage == 0
    answer = memory.ask("rain")
    assert answer.hits[0].path == "a.md"
    assert "RMEM_MODEL" in answer.notices[0]
