"""Metaclasses, descriptors, slots, hooks and subclasses of the built-in types."""
def attempt(action):
    try:
        print(repr(action()))
    except Exception as error:
        print(type(error).__name__, error)


class Registry(type):
    made = []

    def __new__(meta, name, bases, namespace, **options):
        meta.made.append((name, options))
        return super().__new__(meta, name, bases, namespace)

    def __call__(cls, *args):
        instance = super().__call__(*args)
        instance.stamped = True
        return instance

    def __len__(cls):
        return 3

    def __repr__(cls):
        return f'<{cls.__name__}>'


class Plugin(metaclass=Registry, tag=1):
    def __init_subclass__(cls):
        super().__init_subclass__()
        cls.child = cls.__name__


class Csv(Plugin):
    pass


print(Registry.made, Csv.child, Csv().stamped, len(Csv), Csv, type(Csv).__name__, Plugin.__subclasses__())


class Positive:
    def __set_name__(self, owner, name):
        self.name = '_' + name

    def __get__(self, instance, owner):
        return self if instance is None else getattr(instance, self.name)

    def __set__(self, instance, value):
        if value < 0:
            raise ValueError(self.name)
        setattr(instance, self.name, value)


class Slim:
    __slots__ = ('_size', 'label')
    size = Positive()

    @property
    def fixed(self):
        return 1


slim = Slim()
for size in (1, 2, -1):
    attempt(lambda: setattr(slim, 'size', size) or slim.size)
for action in (lambda: slim.label, lambda: setattr(slim, 'other', 1), lambda: slim.__dict__, lambda: setattr(slim, 'fixed', 2),
               lambda: Slim(1), lambda: setattr(int, 'x', 1), lambda: type('Bad', (object, Slim), {})):
    attempt(action)


class Changing:
    def value(self):
        return 'method'


def read(instance):
    return instance.value() if callable(instance.value) else instance.value


class Child(Changing):
    pass


child = Child()
seen = [read(child), read(child)]
Changing.value = lambda self: 'replaced'
seen.append(read(child))
child.value = lambda: 'own'
seen.append(read(child))
Changing.value = property(lambda self: 'property')
seen.append(read(child))
print(seen)


class Record(dict):
    __getattr__ = dict.get

    def __missing__(self, key):
        return key * 2

    def __setitem__(self, key, value):
        super().__setitem__(key.lower(), value)


class Stack(list):
    def __init__(self, name, items):
        super().__init__(items)
        self.name = name


class Pair(tuple):
    def __new__(cls, a, b):
        return super().__new__(cls, (a, b))


class Shout(str):
    def __str__(self):
        return self.upper()


class Money(int):
    def __add__(self, other):
        return Money(int(self) + other)

    def __radd__(self, other):
        return 'reflected'

    def __repr__(self):
        return f'${int(self)}'


record = Record(a=1)
record['B'] = 2
stack = Stack('s', 'ab')
stack += [1]
print(record, record.a, record.z, record['q'], {**record}, record == {'a': 1, 'b': 2}, bool(Record()))
print(stack, stack.name, stack[1:], type(stack).__name__, Pair(1, 2) < (1, 3), {(1, 2): 'found'}[Pair(1, 2)])
print(Shout('a'), repr(Shout('a')), f'{Shout("a")}', '%s' % Shout('a'), Shout('a') + 'b', {'a': 1}[Shout('a')])
print(Money(2) + 3, 3 + Money(2), Money(2) * 2, Money(2), f'{Money(2):03d}', [0, 1, 2][Money(2)])
attempt(lambda: hash(stack))


class Traced:
    def __getattribute__(self, name):
        return 'seen ' + name if name == 'a' else object.__getattribute__(self, name)

    def __getattr__(self, name):
        return 'missing ' + name

    def __setattr__(self, name, value):
        self.__dict__[name] = value * 2

    def __del__(self):
        print('finalized')


traced = Traced()
traced.b = 2
print(traced.a, traced.b, traced.c)
del traced


def guarded():
    try:
        yield 1
    finally:
        print('closed')


for item in guarded():
    break
print(list[int], dict[str, list[int]] | None, isinstance(None, int | None), type[int])
