"""Running a sentence-transformers model so that a text's vector doesn't depend on its batch."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Lock
from typing import Any

import numpy as np
import torch

from fenlei.arrays import Floats

_MOST_TOKENS = 256  # in a window; stored models rely on it
_TOKENS_A_BATCH = 512
_FEWEST_TOKENS_A_BATCH = 8  # smaller matrices are multiplied by other code, which rounds otherwise
_RUNNING = Lock()  # a tokenizer changes its own settings as it works, and so do we PyTorch's


class Transformer:
    """A batch holds windows of one length and runs on one thread: padding, or threads that share a
    product, would move a vector's last bits. Threads take a batch each.
    """

    def __init__(self, model: Any) -> None:
        self._model = model.float().eval().requires_grad_(False)
        self.window = int(min(model.max_seq_length or _MOST_TOKENS, _MOST_TOKENS))
        model.max_seq_length = self.window
        self._prompt = model.prompts.get(model.default_prompt_name)
        self._threads = torch.get_num_threads()
        if torch.backends.mkldnn.is_available():
            for layer in model.modules():
                if type(layer) is torch.nn.Linear and layer.bias is not None:
                    weights = layer.weight.to_mkldnn(), layer.bias.to_mkldnn()
                    layer.forward = partial(_by_onednn, *weights)

    def lengths(self, texts: Sequence[str]) -> list[int]:
        """In tokens, with those that mark the ends."""
        with _RUNNING:
            return list(map(len, self._model.tokenizer(list(texts), verbose=False)["input_ids"]))

    def run(self, windows: Sequence[str], all_cores: bool = False) -> Floats:
        """A vector for each window, which is cut where it is too long."""
        by_length = defaultdict(list)
        for place, length in enumerate(self.lengths(windows)):
            by_length[min(max(length, 1), self.window)].append(place)
        batches = []
        for length, places in by_length.items():
            size = _TOKENS_A_BATCH // length
            for start in range(0, len(places), size):
                batch = places[start : start + size]
                batches.append(batch * -(-_FEWEST_TOKENS_A_BATCH // (len(batch) * length)))
        with _RUNNING:
            inputs = [
                self._model.preprocess([windows[place] for place in batch], prompt=self._prompt)
                for batch in batches
            ]
            threads = torch.get_num_threads()
            workers = ThreadPoolExecutor(self._threads if all_cores else 1)
            try:
                made = np.concatenate(list(workers.map(self._forward, inputs)))
            finally:
                workers.shutdown(cancel_futures=True)
                torch.set_num_threads(threads)
        return made[np.unique(np.concatenate(batches), return_index=True)[1]]

    def _forward(self, inputs: dict[str, Any]) -> Floats:
        torch.get_num_threads()  # a new thread takes its default at the first call
        torch.set_num_threads(1)
        with torch.inference_mode():
            return np.asarray(self._model(dict(inputs))["sentence_embedding"].numpy())


def _by_onednn(weight: torch.Tensor, bias: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
    """`Linear.forward` by oneDNN, which is about twice as fast as MKL on AMD's processors."""
    return torch.nn.functional.linear(rows.contiguous().to_mkldnn(), weight, bias).to_dense()
