"""Other models that a config may name, as tiny random ones of the real classes."""

import json

import numpy as np
import pytest
import torch
import transformers as hf
from tokenizers.pre_tokenizers import ByteLevel

import robomem
from robomem.models import ModelConfig, Models
from stage import ROOM, open_memory, shoot, show

PICTURE = shoot(ROOM, 0).color
SMALL = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}
VISION = SMALL | {"image_size": 64, "patch_size": 16}
TEXT = SMALL | {"vocab_size": 600, "bos_token_id": 512, "eos_token_id": 513}


def tokenizer(length):
    letters = sorted(ByteLevel.alphabet())
    tokens = [*letters, *(f"{c}</w>" for c in letters), "<|startoftext|>", "<|endoftext|>"]
    vocabulary = {token: i for i, token in enumerate(tokens)}
    return hf.CLIPTokenizer(vocabulary, [], pad_token="!", model_max_length=length)


def clip():
    model = hf.CLIPModel(hf.CLIPConfig(text_config=TEXT, vision_config=VISION, projection_dim=16))
    return model, hf.CLIPProcessor(hf.CLIPImageProcessor(size=64, crop_size=64), tokenizer(77))


def owlv2():
    config = hf.Owlv2Config(text_config=TEXT, vision_config=VISION, projection_dim=32)
    images = hf.Owlv2ImageProcessor(size={"height": 64, "width": 64})
    model = hf.Owlv2ForObjectDetection(config)
    torch.nn.init.zeros_(model.box_head.dense2.weight)  # so that each box is its patch
    return model, hf.Owlv2Processor(images, tokenizer(16))


def grounding_dino():
    words = ["[PAD]", *map(str, range(99)), "[UNK]", "[CLS]", "[SEP]", "[MASK]", "mug", "desk"]
    words += [*map(str, range(100, 1006)), "."]
    config = hf.GroundingDinoConfig(
        backbone_config=hf.SwinConfig(
            embed_dim=8, depths=[1, 1, 1], num_heads=[1, 1, 1], out_indices=[2, 3]
        ),
        text_config=SMALL | {"model_type": "bert", "vocab_size": len(words)},
        **{"d_model": 32, "encoder_layers": 1, "decoder_layers": 2, "num_queries": 8},
        **{"encoder_ffn_dim": 64, "decoder_ffn_dim": 32, "num_feature_levels": 2},
    )
    text = hf.BertTokenizer({word: i for i, word in enumerate(words)})
    processor = hf.GroundingDinoProcessor(hf.GroundingDinoImageProcessor(), text)
    return hf.GroundingDinoForObjectDetection(config), processor


def yolos():
    config = hf.YolosConfig(**SMALL, num_detection_tokens=5, id2label={0: "mug", 1: "desk"})
    return hf.YolosForObjectDetection(config), hf.YolosImageProcessor()


def saved(make, folder):
    torch.manual_seed(0)
    for part in make():
        part.save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("make", [owlv2, grounding_dino, yolos])
def test_another_detector_gives_named_boxes_in_the_picture(tmp_path, make, precision):
    settings = {
        "detector_threshold": 0,
        "detector_prompts": ("mug", "desk"),
        "precision": precision,
    }
    found = Models(ModelConfig(detector=saved(make, tmp_path), **settings)).detector.detect(PICTURE)
    assert found
    assert {d.label for d in found} <= {"mug", "desk"}
    centres = np.array([np.add(d.box[:2], d.box[2:]) / 2 for d in found])
    assert centres.min() >= 0 and 30 < centres.max() <= 241


def test_another_embedder_is_used_again_by_a_later_reader(tmp_path):
    folder = saved(clip, tmp_path / "clip")
    settings = {"models.embedder": folder, "tracks.min_evidence": 0, "search.min_score": 0}
    with open_memory(tmp_path / "m.db", **settings) as memory:
        show(memory, [shoot(ROOM, 0)])
        assert memory.store.value("SELECT DISTINCT length(vector) FROM embeddings") == 16 * 2
        first = [(match.id, match.score) for match in memory.find("something odd")]
    with robomem.Memory(tmp_path / "m.db", robomem.load_config(None, {"search.min_score": 0})) as m:
        assert first and [(match.id, match.score) for match in m.find("something odd")] == first


def test_a_model_of_the_wrong_kind_is_refused(tmp_path):
    with pytest.raises(robomem.SetupError, match=r"cannot be used as models\.embedder"):
        _ = Models(ModelConfig(embedder=saved(yolos, tmp_path))).embedder


def test_a_checkpoint_that_lacks_weights_is_refused(tmp_path):
    config = tmp_path / saved(yolos, tmp_path) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"num_hidden_layers": 2}))
    with pytest.raises(robomem.SetupError, match="lacks"):
        _ = Models(ModelConfig(detector=str(tmp_path))).detector


def test_a_device_that_is_not_there_is_refused():
    with pytest.raises(robomem.InputError, match=r"models\.device=auto"):
        _ = Models(ModelConfig(device="cuda:99")).detector
