"""Data classes, and annotations as values."""
import copy
import dataclasses
import typing
from dataclasses import InitVar, asdict, astuple, dataclass, field, fields, replace
from typing import Any, Callable, ClassVar, Dict, Generic, List, NamedTuple, Optional, Protocol, TypedDict, TypeVar, Union


def attempt(*actions):
    for action in actions:
        try:
            print(repr(action()))
        except Exception as error:
            print(type(error).__name__, error)


@dataclass(order=True, frozen=True)
class Price:
    cents: int
    currency: str = field(default='GBP', compare=False)


@dataclass
class Item:
    made: ClassVar[int] = 0
    name: str
    price: Price
    tags: List[str] = field(default_factory=list)
    scale: InitVar[int] = 1
    total: int = field(init=False, repr=False)

    def __post_init__(self, scale):
        self.total = self.price.cents * scale


@dataclass(kw_only=True, slots=True)
class Note:
    text: 'Optional[str]' = None


@dataclass
class Gift(Item):
    note: Optional[Note] = None


item = Item('tea', Price(250), scale=2)
print(item, item.total, [f.name for f in fields(Gift)], asdict(item), astuple(item), Gift('jam', Price(1), note=Note(text='hi')))
print(Price(1) == Price(1, 'EUR'), sorted([Price(2), Price(1)]), len({Price(1), Price(1)}), replace(Price(1), cents=2), Price.currency)
print(copy.deepcopy(item) == item, copy.copy(Price(3)), copy.copy(Note(text='a')), dataclasses.is_dataclass(item), item.tags is Item('a', Price(1)).tags)
print(dataclasses.make_dataclass('Pair', ['a', ('b', int, field(default=2))])(1))
attempt(lambda: setattr(item.price, 'cents', 1), lambda: hash(item), lambda: item < item, Item, lambda: Note('a'), lambda: asdict(1))
attempt(lambda: dataclasses.make_dataclass('Bad', [('a', list, [])]), lambda: dataclasses.make_dataclass('Bad', [('a', int, 1), 'b']))
T = TypeVar('T')


class Box(Generic[T]):
    def __init__(self, content: T):
        self.content = content


class IntBox(Box[int]):
    pass


class Sale(NamedTuple):
    """One sale."""
    city: str
    amount: float = 0.0

    def doubled(self):
        return self.amount * 2


class Movie(TypedDict, total=False):
    title: str


@typing.runtime_checkable
class Closable(Protocol):
    def close(self): ...


class Door:
    def close(self): ...


print(Dict[str, List[int]], Optional[int], Union[int, str, None], Union[int], Callable[[int], Any], typing.Tuple[int, ...], List[T][str])
print(Box[int], Box[int](1).content, IntBox(2).content, typing.Literal['a', 1], Optional[int] == Union[None, int], List[int] | None)
print(typing.get_origin(List[int]), typing.get_args(Optional[str]), typing.get_type_hints(Note), typing.cast(int, 'x'), typing.NewType('Id', int)(3))
print(Sale('a'), Sale('b', 2).doubled(), Sale.__annotations__, NamedTuple('Pair', [('a', int)])(1), Movie(title='x'))
print(isinstance(Door(), Closable), isinstance(1, Closable), isinstance([], List), isinstance({}, typing.Mapping), typing.TYPE_CHECKING)
attempt(lambda: isinstance([], List[int]))
