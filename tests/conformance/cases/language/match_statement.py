"""Every kind of pattern."""
class Point:
    __match_args__ = ('x', 'y')

    def __init__(self, x, y):
        self.x, self.y = x, y


def describe(value):
    match value:
        case None | True:
            return 'constant'
        case 0 | -1.5 | 'zero':
            return 'literal'
        case int(n) | float(n) if n > 100:
            return f'large {n}'
        case []:
            return 'empty'
        case [[a, b] as pair, *_]:
            return f'nested {a} {b} {pair}'
        case (first, *middle, last):
            return f'{first} {middle} {last}'
        case {'kind': 'user', 'name': str() as name, **rest}:
            return f'user {name} {rest}'
        case Point(0, y=y) | Point(y, 0):
            return f'axis {y}'
        case Point(z=_):
            return 'never'
        case str(text):
            return f'text {text}'
        case other:
            return type(other).__name__


for value in (None, True, 1, 0, -1.5, 101, 200.5, (), [[1, 2], 3], range(4), [1], 'ab', {'kind': 'user'},
              {'kind': 'user', 'name': 'Li', 'age': 3}, Point(0, 4), Point(5, 0), Point(1, 1)):
    print(describe(value))
try:
    match Point(1, 2):
        case Point(1, 2, 3):
            pass
except TypeError as error:
    print(error)
