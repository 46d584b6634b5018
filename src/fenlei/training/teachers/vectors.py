"""Word vectors as a teacher: as the encoder does, but from the sums of a document's vectors."""

import numpy as np

from fenlei.pretrained.encoder.encoder import unit
from fenlei.training.dataset import Dataset
from fenlei.training.embeddings import Embeddings
from fenlei.training.parameters import Parameters
from fenlei.training.teachers.encoder import EncoderTeacher


class VectorsTeacher(EncoderTeacher):
    kind = "vectors"

    def __init__(self, dataset: Dataset, parameters: Parameters) -> None:
        super().__init__(dataset.knowledge, _embeddings(dataset), parameters)


def _embeddings(dataset: Dataset) -> Embeddings:
    documents, phrases = np.split(unit(dataset.vectors), [dataset.documents])
    centre = documents.mean(axis=0)
    points = unit(documents - centre) * documents.any(axis=1, keepdims=True)
    anchors = np.zeros((len(dataset.knowledge.categories), len(centre)), np.float32)
    np.add.at(anchors, dataset.phrase_columns, phrases)
    anchors = unit(anchors)
    covered = anchors.any(axis=1, keepdims=True)
    anchors = (
        unit(anchors - (anchors.sum(axis=0) + centre) / np.float32(covered.sum() + 1)) * covered
    )
    examples = dataset.examples
    return Embeddings(np.arange(examples), points[:examples], points[examples:], anchors)
