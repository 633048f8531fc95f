"""Names resolve, and are checked for a value, as on CPython, wherever the compiler keeps them."""
def attempt(action):
    try:
        print(action())
    except Exception as error:
        print(type(error).__name__, error)


def maybe(flag):
    if flag:
        x = 1
    return x


def after_loop(items):
    for item in items:
        pass
    return item


def after_try():
    try:
        x = int('a')
    except ValueError as error:
        pass
    attempt(lambda: error)
    return x


def reads_own_target(x, y):
    x = y and x
    y = [y, x] if x else {y: x}
    x = [x for _ in range(2)]
    x = 1 < len(x) < len(x) + 1
    z = 1
    z = z + (z := 10) + z
    z += (z := 5)
    return x, y, z


def returned_before_finally():
    x = 'first'
    try:
        return x
    finally:
        x = 'second'


def leaves_blocks():
    log = []
    for i in range(4):
        try:
            try:
                if i == 1:
                    continue
                if i == 3:
                    break
                raise KeyError(i)
            except KeyError as error:
                log.append(repr(error))
                continue
            finally:
                log.append(i)
        finally:
            log.append('outer')
    else:
        log.append('else')
    return log


def comprehension_scopes():
    x = 'kept'
    late = [lambda: x for x in range(3)]
    runs = [[lambda: y for y in range(n)] for n in (1, 3)]
    total = 0
    sums = [total := total + n for n in range(4)]
    lazily = list(last := n for n in 'ab')
    return x, [f() for f in late], [run[0]() for run in runs], sums, total, lazily, last


def with_locals(a, b=2):
    c = 3
    return sorted(locals().items()), eval('a + c'), [eval('n') for n in (7,)], '{a}{b}'.format(**locals())


for action in (lambda: maybe(0), lambda: maybe(1), lambda: after_loop([]), after_try, lambda: reads_own_target(2, 3),
               returned_before_finally, leaves_blocks, comprehension_scopes, lambda: with_locals(1)):
    attempt(action)

size = 'global'


class Box:
    size = 2
    doubled = [size for _ in range(size)]
    __secret = 1

    def peek(self, __argument=5):
        self.__own = __argument
        return size, self.__secret, vars(self), __class__.__name__


print(Box.doubled, Box().peek(), hasattr(Box, '__secret'))
space = {}
exec('def twice(n):\n    return n * factor\nfactor = 2', space)
own = {'n': 4}
exec('m = twice(n)', space, own)
print(own, eval(compile('m + 1', 'sum', 'eval'), {}, own))
a = b = [0]
a[0], a = 1, 2
print(a, b)
text = ''
for part in 'abc':
    earlier = text
    text += part
    text += text
print(earlier, text)
len = lambda _: 'shadowed'
print(len(''))
del len
print(len(''))
