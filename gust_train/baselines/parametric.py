"""A model that is only a few numbers, which its card holds in plain text."""

from typing import Any, ClassVar, Generic, Self, TypeVar

import torch
from torch import Tensor

from gust_train.models.card import ModelCard, Record
from gust_train.models.model import Model

Law = TypeVar("Law", bound=Record)


class ParametricModel(Model, Generic[Law]):
    kind: ClassVar[str]
    law_type: type[Law]

    def __init__(self, card: ModelCard, device: torch.device) -> None:
        super().__init__(card, device)
        self.law = self.law_type.model_validate(card.architecture)

    @classmethod
    def of(cls, law: Law, device: torch.device, **card_fields: Any) -> Self:
        return cls(ModelCard(kind=cls.kind, architecture=law.model_dump(), **card_fields), device)

    @classmethod
    def restore(cls, card: ModelCard, tensors: dict[str, Tensor], device: torch.device) -> Self:
        return cls(card, device)

    def tensors(self) -> dict[str, Tensor]:
        return {}
