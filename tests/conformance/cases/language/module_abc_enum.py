"""Abstract classes, the abstract containers and enumerations."""
import abc
import enum
from collections import abc as containers
from collections import deque


def attempt(*actions):
    for action in actions:
        try:
            print(repr(action()))
        except Exception as error:
            print(type(error).__name__, error)


class Shape(abc.ABC):
    @abc.abstractmethod
    def area(self): ...

    @property
    @abc.abstractmethod
    def name(self): ...


class Square(Shape):
    name = 'square'

    def area(self):
        return 4


class Foreign:
    def __len__(self):
        return 0


class Upper(containers.MutableMapping):
    def __init__(self):
        self.store = {}

    def __getitem__(self, key):
        return self.store[key.upper()]

    def __setitem__(self, key, value):
        self.store[key.upper()] = value

    def __delitem__(self, key):
        del self.store[key.upper()]

    def __iter__(self):
        return iter(self.store)

    def __len__(self):
        return len(self.store)


Shape.register(Foreign)
attempt(Shape, lambda: Square().area(), lambda: isinstance(Foreign(), Shape), lambda: issubclass(int, Shape))
upper = Upper()
upper.update({'a': 1}, b=2)
print(list(upper.items()), upper.get('c', 3), 'a' in upper, upper.pop('a'), upper.setdefault('d', 4), upper == {'B': 2, 'D': 4})
for kind in 'Iterable Iterator Sized Hashable Callable Sequence MutableSequence Mapping Set Generator'.split():
    values = [[], (), '', {}, set(), deque(), range(1), iter([]), (n for n in ()), 1, None, len, Foreign(), upper]
    print(kind, ''.join(str(int(isinstance(value, getattr(containers, kind)))) for value in values))


class Colour(enum.Enum):
    RED = 1
    GREEN = enum.auto()
    CRIMSON = 1

    def loud(self):
        return self.name + '!'


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 5


class Kind(str, enum.Enum):
    TEXT = 'text'


class Access(enum.Flag):
    READ = enum.auto()
    WRITE = enum.auto()
    BOTH = READ | WRITE
    RUN = enum.auto()


class Planet(enum.Enum):
    EARTH = (6, 'blue')

    def __init__(self, mass, colour):
        self.mass = mass


print(Colour, list(Colour), Colour.CRIMSON, Colour(2), Colour['RED'].loud(), len(Colour), list(Colour.__members__))
print(Colour.RED == 1, Colour.RED is Colour(1), {Colour.RED: 'key'}[Colour.RED], Colour.RED in Colour, f'{Colour.RED:>12}')
print(Level.HIGH, repr(Level.HIGH), Level.HIGH + 1, Level.LOW < Level.HIGH, f'{Level.HIGH:03}', sorted(Level, reverse=True))
print(Kind.TEXT, Kind.TEXT == 'text', Kind('text').upper(), Planet.EARTH.mass, Planet.EARTH.value)
print(list(Access), repr(Access.READ | Access.RUN), ~Access.READ, Access.READ in Access.BOTH, repr(Access(0)), Access.BOTH)
print(list(enum.Enum('Size', 'S M')), list(enum.StrEnum('Side', ['LEFT'])), list(enum.IntFlag('Bit', {'A': 1, 'B': 2})(3)))
attempt(lambda: Colour(9), lambda: Colour['BLUE'], lambda: setattr(Colour, 'RED', 2), lambda: enum.unique(Colour))
attempt(lambda: Colour.RED < Colour.GREEN)
