"""A transformer with a linear head on its mean token: tuning it, running it and storing it."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from threading import Lock
from typing import Any, Self

import numpy as np
import torch
from tokenizers import Tokenizer
from torch.nn import functional
from transformers import AutoConfig, AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from fenlei.arrays import Array, Flags, Floats, State
from fenlei.display import encodable

MOST_TOKENS = 128  # of a text; stored models rely on it
_CHARACTERS_A_TOKEN = 8  # no more of a text is looked at
_TOKENS_A_BATCH, _EXAMPLES_A_STEP = 1024, 16
_TUNED_WEIGHTS = 30_000_000  # the top layers that hold so many are tuned, and the others frozen
_RATE, _HEAD_RATE = 0.1, 4e-3  # the first over the layers' width, so 1.3e-4 for BERT

Tokens = Sequence[Sequence[int]]
Tick = Callable[[float], None]
"""Is told of work done, in tokens through the whole network."""


class Classifier:
    """Thread-safe, once it is tuned."""

    def __init__(self, network: Any, tokenizer: Tokenizer, columns: int, multi_label: bool) -> None:
        tokenizer.no_padding()
        tokenizer.enable_truncation(MOST_TOKENS)
        self._tokenizer, self._multi_label, self._lock = tokenizer, multi_label, Lock()
        self._device = torch.accelerator.current_accelerator(True) or torch.device("cpu")
        head = torch.nn.Linear(network.config.hidden_size, columns)
        self._model = torch.nn.ModuleDict({"network": network.float(), "head": head})
        self._model.to(self._device).eval().requires_grad_(False)

    @classmethod
    def pretrained(cls, name: str, columns: int, multi_label: bool, **loading: bool) -> Self:
        loading["trust_remote_code"] = False
        config = AutoConfig.from_pretrained(name, **loading)
        # Its last layers serve the guessing of masked words, and a classifier does as well without.
        if any(each.endswith("ForMaskedLM") for each in config.architectures or ()):
            config.num_hidden_layers -= config.num_hidden_layers // 6
        tokenizer = AutoTokenizer.from_pretrained(name, **loading).backend_tokenizer
        with torch.random.fork_rng():
            torch.manual_seed(0)  # for any weights that the checkpoint lacks
            network = AutoModel.from_pretrained(name, config=config, **loading)
        return cls(network, tokenizer, columns, multi_label)

    def state(self) -> State:
        weights = self._model.state_dict().items()
        arrays = {name: each.cpu().numpy().astype(np.float16) for name, each in weights}
        arrays["tokenizer"] = np.frombuffer(self._tokenizer.to_str().encode(), np.uint8)
        config = json.loads(self._model.network.config.to_json_string(use_diff=False))
        kept = {
            key: each for key, each in config.items() if key not in ("_name_or_path", "auto_map")
        }
        return State({"config": kept, "multi_label": self._multi_label}, arrays)

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Only transformers' own architectures are built, so a model file brings no code."""
        arrays, config = dict(state.arrays), AutoConfig.for_model(**state.values["config"])
        tokenizer = Tokenizer.from_str(arrays.pop("tokenizer").tobytes().decode())
        network = AutoModel.from_config(config, trust_remote_code=False)
        made = cls(network, tokenizer, len(arrays["head.bias"]), state.values["multi_label"])
        made._model.load_state_dict({name: torch.tensor(each) for name, each in arrays.items()})
        return made

    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        openings = [encodable(text.strip()[: MOST_TOKENS * _CHARACTERS_A_TOKEN]) for text in texts]
        return [each.ids or [0] for each in self._tokenizer.encode_batch_fast(openings)]

    def logits(self, tokens: Tokens, tick: Tick = lambda _: None) -> Floats:
        """Rounded as they are stored, which also hides the last bits that a batch may move."""
        with self._lock, torch.no_grad():
            logits = self._model.head(self._features(tokens, tick))
        return np.asarray(logits.cpu().numpy().astype(np.float16), np.float32)

    @property
    def weights(self) -> int:
        """In its layers, by which the work for a token goes."""
        return _size(self._layers())

    @property
    def tuning_cost(self) -> float:
        """Of a token in an epoch, against running it: going back takes two more passes."""
        tuned = len(self._tuned_layers()) / len(self._layers())
        return 1.2 * (1 + 2 * tuned)

    def tune(self, tokens: Tokens, targets: Flags, epochs: int, seed: int, tick: Tick) -> None:
        wanted = torch.tensor(targets, dtype=torch.float32, device=self._device)
        layers, head = self._tuned_layers(), self._model.head
        groups = [{"params": layers.parameters()}, {"params": head.parameters(), "lr": _HEAD_RATE}]
        # From the texts' centre and the columns' rates: else the few steps go on learning those.
        centre = self._features(tokens[: 4 * _EXAMPLES_A_STEP], lambda _: None).mean(dim=0)
        head.weight.zero_()
        head.bias.copy_(((wanted.sum(dim=0) + 0.5) / (len(wanted) + 1)).logit() * self._multi_label)
        for each in (layers, head):
            each.requires_grad_(True).train()
        optimizer = torch.optim.AdamW(groups, _RATE / head.in_features, fused=True)
        steps = list(_steps(list(map(len, tokens)), epochs, np.random.default_rng(seed)))
        schedule = get_linear_schedule_with_warmup(optimizer, len(steps) // 10, len(steps))
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            for rows in steps:
                batch = [tokens[row] for row in rows]
                self._loss(head(self._pooled(batch) - centre), wanted[rows]).backward()
                torch.nn.utils.clip_grad_norm_(layers.parameters(), 1)
                optimizer.step()
                schedule.step()
                optimizer.zero_grad()
                tick(self.tuning_cost * sum(map(len, batch)))
        self._model.eval().requires_grad_(False)
        head.bias -= head.weight @ centre
        # As they are stored, so that a model answers alike before and after it is saved.
        self._model.half().float()

    def _loss(self, logits: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
        if self._multi_label:
            each = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
            return each.sum(dim=1).mean()
        return functional.cross_entropy(logits, wanted, label_smoothing=0.05)

    def _layers(self) -> torch.nn.ModuleList:
        lists = (m for m in self._model.network.modules() if isinstance(m, torch.nn.ModuleList))
        return max(lists, key=_size)

    def _tuned_layers(self) -> torch.nn.ModuleList:
        layers = self._layers()
        return layers[-max(_TUNED_WEIGHTS * len(layers) // _size(layers), 1) :]

    def _features(self, tokens: Tokens, tick: Tick) -> torch.Tensor:
        """A batch holds texts of one length, so nothing is spent on padding."""
        features = torch.zeros(len(tokens), self._model.head.in_features, device=self._device)
        by_length = defaultdict(list)
        for row, own in enumerate(tokens):
            by_length[len(own)].append(row)
        for length, rows in by_length.items():
            for start in range(0, len(rows), _TOKENS_A_BATCH // length):
                batch = rows[start : start + _TOKENS_A_BATCH // length]
                with torch.no_grad():
                    features[batch] = self._pooled([tokens[row] for row in batch])
                tick(length * len(batch))
        return features

    def _pooled(self, tokens: Tokens) -> torch.Tensor:
        longest, pad = max(map(len, tokens)), self._model.network.config.pad_token_id or 0
        ids = torch.tensor([[*own, *[pad] * (longest - len(own))] for own in tokens])
        mask = torch.arange(longest) < torch.tensor(list(map(len, tokens)))[:, None]
        ids, mask = ids.to(self._device), mask.to(self._device)
        with self._in_bfloat16():
            states = self._model.network(input_ids=ids, attention_mask=mask.long())[0]
        return (states.float() * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)

    def _in_bfloat16(self) -> torch.autocast:
        """Only where the processor has it: emulated, it is many times slower."""
        kind, has = self._device.type, torch.cpu.get_capabilities()
        native = kind == "cpu" and any(has.get(f"{each}bf16") for each in ("avx512_", "amx_"))
        native |= kind == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.autocast(kind, torch.bfloat16, enabled=native)


def _size(module: torch.nn.Module) -> int:
    return sum(each.numel() for each in module.parameters())


def _steps(lengths: Sequence[int], epochs: int, rng: np.random.Generator) -> Iterator[Array]:
    """The rows of each step, which have about one length."""
    for _ in range(epochs):
        order = np.argsort(lengths * rng.uniform(0.85, 1.15, len(lengths)))
        batches = np.array_split(order, -(-len(order) // _EXAMPLES_A_STEP))
        yield from (batches[place] for place in rng.permutation(len(batches)))
