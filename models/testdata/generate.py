"""Writes the checkpoints and PyTorch answers that the Go tests are held to. Run by `make fixtures`."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModelForMaskedLM, AutoModelForSequenceClassification, T5EncoderModel
from transformers.modeling_outputs import SequenceClassifierOutput

HERE = Path(__file__).parent
CLASSES = 5
VOCABULARY = 400
# Of unequal lengths, so that a batch of them is padded.
TEXTS = [
    "habari",
    "natokwa na damu nyingi tangu asubuhi",
    "when is my next clinic visit, and is it free?",
    "mtoi ako poa, niko na swali ya chanjo 2",
]
REAL = [
    "google-bert/bert-base-uncased",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "google/flan-t5-small",
]
BERT_SIZES = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "intermediate_size": 48,
    "max_position_embeddings": 66,
}


class T5Classifier(torch.nn.Module):  # type: ignore[misc]
    """T5's encoder under BERT's head, as kwanza builds it."""

    def __init__(self, encoder: Any) -> None:
        super().__init__()
        width = encoder.config.d_model
        self.base_model = encoder
        self.pooler = torch.nn.ModuleDict({"dense": torch.nn.Linear(width, width)})
        self.classifier = torch.nn.Linear(width, CLASSES)

    def forward(self, tokens: Any) -> Any:
        first = self.base_model(tokens).last_hidden_state[:, 0]
        return SequenceClassifierOutput(logits=self.classifier(self.pooler["dense"](first).tanh()))

    def save_pretrained(self, folder: Path) -> None:
        self.base_model.config.save_pretrained(folder)
        weights = {name.removeprefix("base_model."): weight.data for name, weight in self.named_parameters()}
        save_file(weights, folder / "model.safetensors")


def corpus() -> list[str]:
    files = [*sorted((HERE.parent / "starter" / "data").glob("*.jsonl")), HERE / "bank.jsonl"]
    texts = [json.loads(line)["text"].lower() for file in files for line in file.read_text().splitlines()]
    return [text for text in texts if text.isascii()]


def tiny_tokenizer(layout: str) -> Tokenizer:
    """Each layout gets the kind of tokenizer that its real checkpoints have."""
    specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    first, last = "<s>", "</s>"
    if layout == "t5":
        specials, first = ["<pad>", "</s>", "<unk>", "<extra_id_0>"], "<pad>"
    if layout == "bert":
        specials, first, last = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"], "[CLS]", "[SEP]"
        tokenizer = Tokenizer(models.WordPiece(unk_token="[UNK]"))
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        trainer = trainers.WordPieceTrainer(vocab_size=VOCABULARY, special_tokens=specials)
    elif layout == "roberta":
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(vocab_size=VOCABULARY, special_tokens=specials, initial_alphabet=alphabet)
    else:
        tokenizer = Tokenizer(models.Unigram())
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
        trainer = trainers.UnigramTrainer(vocab_size=VOCABULARY, special_tokens=specials, unk_token="<unk>")
    tokenizer.train_from_iterator(corpus(), trainer)
    return framed(tokenizer, first, last)


def framed(tokenizer: Tokenizer, first: str, last: str) -> Tokenizer:
    frame = [(token, tokenizer.token_to_id(token)) for token in (first, last)]
    tokenizer.post_processor = processors.TemplateProcessing(single=f"{first} $A {last}", special_tokens=frame)
    return tokenizer


def answers(model: Any, tokenizer: Tokenizer) -> dict[str, Any]:
    """The logits of each text alone, and the encoder's gradient norms for the sum of their squares."""
    tokenizer.no_padding()
    tokens = [tokenizer.encode(text).ids for text in TEXTS]
    logits = torch.cat([model.eval()(torch.tensor([ids])).logits for ids in tokens])
    logits.square().sum().backward()
    norms = {name: weight.grad.norm().item() for name, weight in model.base_model.named_parameters()}
    return {"texts": TEXTS, "tokens": tokens, "logits": logits.tolist(), "gradient_norms": norms}


def write(path: Path, value: dict[str, Any]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(value) + "\n")


def save(model: Any, tokenizer: Tokenizer, folder: Path) -> None:
    # Fresh biases are all 0 and norms all 1, which would hide a mix-up between them.
    with torch.no_grad():
        for weight in model.parameters():
            weight += 0.1 * torch.randn_like(weight)
    model.save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)


def tiny(layout: str) -> None:
    torch.manual_seed(1)
    tokenizer = tiny_tokenizer(layout)
    sizes: dict[str, Any] = {"vocab_size": tokenizer.get_vocab_size(), "num_labels": CLASSES}
    if layout == "t5":
        sizes |= {"d_model": 32, "num_layers": 2, "num_heads": 3, "d_kv": 8, "d_ff": 48}
        model = T5Classifier(T5EncoderModel(AutoConfig.for_model(layout, feed_forward_proj="gated-gelu", **sizes)))
    else:
        model = AutoModelForSequenceClassification.from_config(AutoConfig.for_model(layout, **sizes, **BERT_SIZES))
    save(model, tokenizer, HERE / layout)
    write(HERE / layout / "pytorch.json", answers(model, tokenizer))


def masked(layout: str) -> None:
    """A checkpoint with the head that it was pretrained with, and its loss on each text's first word."""
    torch.manual_seed(1)
    tokenizer = tiny_tokenizer(layout)
    config = AutoConfig.for_model(layout, vocab_size=tokenizer.get_vocab_size(), **BERT_SIZES)
    model = AutoModelForMaskedLM.from_config(config).eval()
    save(model, tokenizer, HERE / f"{layout}-masked")
    tokens = [tokenizer.encode(text).ids for text in TEXTS]
    losses = [-model(torch.tensor([ids])).logits[0, 1].log_softmax(0)[ids[1]].item() for ids in tokens]
    write(HERE / f"{layout}-masked" / "pytorch.json", {"tokens": tokens, "loss": sum(losses) / len(losses)})


def real(name: str) -> None:
    """A pretrained encoder has no head, so it gets one by a formula that the Go test repeats."""
    tokenizer = Tokenizer.from_pretrained(name)
    if "t5" in name:
        model, tokenizer = T5Classifier(T5EncoderModel.from_pretrained(name)), framed(tokenizer, "<pad>", "</s>")
    else:
        model = AutoModelForSequenceClassification.from_pretrained(name, num_labels=CLASSES)
    with torch.no_grad():
        for part, weight in model.named_parameters():
            if "pooler" in part or part.startswith("classifier"):
                weight.copy_(((torch.arange(weight.numel()) * 7919 % 1009 - 504) / 10000).reshape(weight.shape))
    result = answers(model, tokenizer)
    del result["gradient_norms"]
    write(HERE / "real" / f"{name.split('/')[1]}.json", {"encoder": name, **result})


if __name__ == "__main__":
    for layout in ("bert", "roberta", "xlm-roberta", "t5"):
        tiny(layout)
    for layout in ("bert", "xlm-roberta"):
        masked(layout)
    for name in REAL:
        real(name)
