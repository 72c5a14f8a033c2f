"""The baseline for the papers' presets: the same weights in ordinary torch modules, on padded,
length-sorted batches, decoded by pytorch-crf."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
import torchcrf
from machine import race
from spacy.language import Language
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from spacy_bigcnn.nn.encoders.bigcnn import BiGCNN, GatedStack
from spacy_bigcnn.nn.trainable import Trainable


class PlainStack(nn.Module):
    def __init__(self, stack: GatedStack) -> None:
        super().__init__()
        self.gates, self.layers, self.paddings = stack.gates, nn.ModuleList(), []
        for convolutions in stack.convolutions:
            step, layer = convolutions.shifts[1], nn.ModuleList()
            for size, kernel in enumerate(convolutions.kernels, start=1):
                width = kernel.out_features
                layer.append(nn.Conv1d(width, width, size, dilation=abs(step)))
                taps = kernel.weight.data.view(width, size, width).transpose(1, 2)
                layer[-1].weight.data = (taps.flip(2) if step < 0 else taps).contiguous()
                layer[-1].bias.data = kernel.bias.data
            self.layers.append(layer)
            self.paddings.append([(-step * k, 0) if step < 0 else (0, step * k) for k in range(len(layer))])

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        for layer, paddings, gate in zip(self.layers, self.paddings, self.gates):
            channels = (x * mask[:, :, None]).transpose(1, 2)
            convolved = [
                conv(F.pad(channels, pad)).transpose(1, 2).flatten(0, 1) for conv, pad in zip(layer, paddings)
            ]
            x = gate(x.flatten(0, 1), convolved).view(x.shape)
        return x


class PlainTagger(nn.Module):
    def __init__(self, tagger: Trainable) -> None:
        super().__init__()
        self.tagger, self.network = tagger, tagger.network
        encoder = self.network.encoder
        if isinstance(encoder, BiGCNN):
            self.stacks = nn.ModuleList(map(PlainStack, encoder.stacks))
        else:
            self.lstm = nn.LSTM(encoder.forwards[0].input_size, encoder.output_width // 2, bidirectional=True)
            for plain, own in zip(self.lstm.parameters(), encoder.parameters(), strict=True):
                plain.data = own.data
        self.crf = torchcrf.CRF(self.network.crf.num_tags, batch_first=True)
        scores = torch.from_numpy(self.network.crf.to_transitions().scores).float().clamp(min=-1e4)
        for parameter, part in zip(
            self.crf.parameters(), (scores[-1, :-1], scores[:-1, -1], scores[:-1, :-1])
        ):
            parameter.data = part.clone()

    def forward(self, texts: Sequence[str]) -> tuple[Tensor, Tensor]:
        """Padded emissions and their mask."""
        folded, network = self.tagger.folding(texts), self.network
        rng = np.random.default_rng() if self.training else None
        features = self.tagger.architecture.features
        x = network.narrowing(
            torch.cat([network.embed(name, f(folded, rng)) for name, f in features.items()], 1)
        )
        lengths = folded.lengths.tolist()
        x = pad_sequence(list(x.split(lengths)), batch_first=True)
        mask = torch.from_numpy(np.arange(x.shape[1]) < folded.lengths[:, None]).to(x.device)
        if hasattr(self, "stacks"):
            hidden = torch.cat([stack(x, mask) for stack in self.stacks], dim=2)
        else:
            packed = pack_padded_sequence(x, lengths, batch_first=True, enforce_sorted=False)
            hidden = pad_packed_sequence(self.lstm(packed)[0], batch_first=True)[0]
        return network.output(hidden), mask

    @torch.inference_mode()
    def tag(self, texts: Sequence[str], batch_size: int) -> list[list[int]]:
        """The paths, for the texts from shortest to longest."""
        self.eval()
        texts = sorted(texts, key=len)
        batches = (texts[n : n + batch_size] for n in range(0, len(texts), batch_size))
        return [path for batch in batches for path in self.crf.decode(*self(batch))]


def race_against_plain(nlp: Language, texts: Sequence[str]) -> dict[str, int]:
    """Characters a second for `nlp.pipe`, and for the plain modules at their best batch size."""
    shim = nlp.get_pipe("ner").shim
    plain = PlainTagger(shim.trainable).to(shim.device).eval()
    with torch.inference_mode():
        padded, mask = plain(texts[:8])
    own = shim.predictor.emissions(shim.folding(texts[:8])) * shim.predictor.model.temperature
    # The same network, to within what 8-bit products change.
    assert np.abs(padded[mask].numpy(force=True) - own).mean() < 0.05 * np.abs(own).mean()
    sizes = (16, 32, 64) if shim.device == "cpu" else (64, 256, 1024)
    runners = {size: partial(plain.tag, batch_size=size) for size in sizes}
    speeds = race({"ours": lambda part: [doc.ents for doc in nlp.pipe(part)], **runners}, texts)
    best = max(sizes, key=speeds.__getitem__)
    return {"ours": speeds["ours"], "plain": speeds[best], "plain batch": best}
