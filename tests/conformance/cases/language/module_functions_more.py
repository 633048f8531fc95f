"""The rest of functools, itertools, math, random and the digests."""
import base64
import binascii
import functools
import hashlib
import itertools as it
import math
import operator
import random


def attempt(*actions):
    for action in actions:
        try:
            print(repr(action()))
        except Exception as error:
            print(type(error).__name__, error)


@functools.total_ordering
class Version:
    def __init__(self, number):
        self.number = number

    def __eq__(self, other):
        return self.number == other.number

    def __lt__(self, other):
        return self.number < other.number

    @functools.cached_property
    def label(self):
        print('computed')
        return f'v{self.number}'

    @functools.cache
    def unhashable(self): ...


@functools.singledispatch
def kind(value):
    return 'other'


@kind.register
def _(value: int):
    return 'int'


one, two = Version(1), Version(2)
print(one <= two, one >= two, two > one, one >= Version(1), one.label, one.label, kind(True), kind('a'), kind.__name__)
print(functools.partial(max, 1, key=abs), operator.attrgetter('label.upper')(one)(), operator.itemgetter(1, 'a'))
attempt(one.unhashable, lambda: functools.reduce(max, []), lambda: functools.partial(1), lambda: it.islice('a', -1), lambda: it.chain(1).__next__())
source = iter(range(10))
print(list(it.islice(source, 1, 6, 3)), next(source), list(it.islice(source, 2, 2)), next(source), list(it.product()), list(it.product('a', [])))
print([''.join(p) for p in it.permutations('abcd')], list(it.permutations('ab', 3)), list(it.combinations('abcd', 3)), list(it.combinations('', 0)))
print(math.fsum([1e100, 1.0, -1e100, 1e-100]), math.fsum([2.0 ** 53, 1.0, 2.0 ** -100]), math.hypot(1e300, 1e300), math.dist((1, 2), (4, 6)), math.hypot(0.1, 0.2, 0.3))
print(math.perm(5, 2), math.comb(3, 5), math.gcd(), math.lcm(2, 3, 4), math.frexp(8), math.ldexp(1, -1), math.ulp(1), math.erf(0.5), math.asinh(0.5), math.log(8, 2))
attempt(lambda: math.floor(math.nan), lambda: math.ceil(math.inf), lambda: math.pow(0, -1), lambda: math.pow(10, 400), lambda: math.factorial(-1))
attempt(lambda: math.factorial(2.0), lambda: math.log(2, 1), lambda: math.sin(math.inf), lambda: math.fmod(1, 0), lambda: math.fsum([math.inf, -math.inf]))
for seed in (7, -7, 'text', b'bytes', 1.5, 2 ** 200):
    random.seed(seed)
    print(random.sample(range(10), 4), random.sample(range(1000), 7), random.choices('abc', k=3), random.choices('abc', [1, 0, 5], k=3))
    print(random.randrange(100, 0, -7), random.getrandbits(70), random.gauss(0, 1), random.gauss(0, 1), random.normalvariate(5, 2))
    print(random.expovariate(2), random.triangular(0, 9, 2), random.randbytes(3), random.sample('ab', 3, counts=[2, 2]), random.weibullvariate(1, 2))
state, first = random.getstate(), random.random()
random.setstate(state)
print(random.random() == first)
attempt(lambda: random.sample([1], 2), lambda: random.sample({1}, 1), lambda: random.randrange(0), lambda: random.randint(3, 1))
print(hashlib.sha1(b'a').hexdigest(), hashlib.new('SHA512', b'a').copy().hexdigest()[:9], hashlib.sha384().block_size, binascii.crc32(b'abc'))
for text in ('YQ==YQ==', 'Y!Q==', 'YWJjZ', 'YQ=', 'YR==', '茶'):
    attempt(lambda: base64.b64decode(text))
print(base64.encodebytes(b'x' * 60), base64.b16encode(b'\xab'), binascii.unhexlify('aB'))
