"""The edges of the built-in types: each line is evaluated, and its value or its error printed."""
EXPRESSIONS = r"""
-7 // 2, -7 % 2, 7 % -2, divmod(-7.5, 2), 2 ** -1, (-2) ** 63, -2 ** 63 // -1, -2 ** 63 % -1, 1 << 63, -1 >> 99
10 ** 30 / 3, 10 ** 400 // 10 ** 399, (2 ** 53 + 1) / 1, 2 ** 53 + 1 == 2.0 ** 53, 10 ** 400 > 1e308, 0 / -5
10 ** 400 / 1
10 ** 400 * 1.0
2.0 ** 9999
0 ** -1
1 % 0
1 << -1
pow(3, -1, 7), pow(2, 100, -7), True + True, True & False, ~True, -True, abs(-2 ** 63)
round(2.675, 2), round(0.5), round(-0.4, 0), round(1250, -2), round(1350.0, -2), round(250.5, -2), round(1e300, 5), round(-0.001, 1)
hash(-1), hash(1.0), hash(0.5), hash(2 ** 61), hash((1, 2)), hash(frozenset([1, 2])), hash(-2.5), hash(True)
(0.75).as_integer_ratio(), (255).bit_count(), (-128).to_bytes(1, 'big', signed=True), float.fromhex('0x1.8p1'), (1.5).hex()
int('１２'), int(' -1_000 '), int('0x_ff', 16), int('0b11', 0), int('zz', 36), int(b'12'), float(' 1_0.5 '), float('-Infinity'), float('.5e1')
int('010', 0)
int('1__0')
int(None)
float([])
int(float('nan'))
1e15, 1e16, 1e-4, 1e-5, 123456789012345.6, -0.0, 5e-324, 0.1 + 0.2, 100.0
format(1234567, '_d'), format(255, '#010_x'), format(-5, '=+8'), format(1234.5, '012,.1f'), format(12, '08,'), format(65, 'c'), format(True, '>5'), format(True)
format(0.5, '.0%'), format(1e10, 'g'), format(1.0, '.3'), format(1234.0, '.3'), format(-0.001, 'z.1f'), format(float('inf'), '08.2f'), format(3, '.2f'), format('ab', '05')
format('a', 'd')
format(1, '.2d')
format(1.5, 'abc')
format(None, '>5')
format([1], '')
'%5.2s|%-5d|%05d|%+.3d|%#x|%#o|%e|%c%c|%r|%%|%*d' % ('abc', 1, -2, 3, 255, 8, 1.5, 65, 'b', 'q', 4, 5)
'%(a)s %(b)5.1f' % {'a': (1,), 'b': 2}, '%s' % [1], '%d' % 2.9, 'x' % {}, b'%s-%d' % (b'\xff', 1)
'%d' % 'a'
'%s %s' % (1,)
'%s' % (1, 2)
'%z' % 1
'{0[a]}{1.real:{w}}{{}}{x!r:>4}'.format({'a': 1}, 2, w=3, x='y')
'{}{0}'.format(1)
'{1}'.format(1)
'{'.format()
f'{1 + 1 = }{"a"!r:^7}{1.5:{"0"}{6}.{2}f}{"é"!a}'
' a  b c '.rsplit(None, 1), ' a b '.split(None, 0), 'a,b,c'.rsplit(',', 1), 'a\r\nb\n'.splitlines(True), 'ab'.center(5, '*'), '-4'.zfill(4), 'a\tb'.expandtabs(4)
'abc'.find('', 3), 'abc'.find('', 4), 'abc'.count(''), '数据数'.find('数', 1), 'abc'.startswith(('x', 'b'), 1), 'abc'.replace('', '-', 2), 'abc'.rpartition('x')
'数据é😀'[::-2], '数据é😀'[1:-1], 'abc'[5:], 'abc'[::-1], 'abcdef'[4:1:-1], 'abc'[-9:10 ** 30]
'abc'.translate(str.maketrans('a', 'x', 'c')), 'a_1'.isidentifier(), 'a\n'.isprintable(), 'a\\'.isprintable()
''.join([1])
'a'.split('')
'a'.startswith(1)
'a'['b']
'中文'.encode('gbk'), b'\xd6\xd0'.decode('gb2312'), 'a中'.encode('utf-16'), b'\\u4e2d\\n'.decode('unicode_escape'), '中\n'.encode('unicode_escape')
b'a\xe4\xb8'.decode()
'é'.encode('ascii')
'a'.encode('nothing')
bytearray(b'ab') + b'c', b'c' + bytearray(b'ab'), bytearray(b'a b').split(), b'\xa0a '.strip(), b'\xe9a'.upper(), b'abc'.index(98), b'ab'.hex(':')
range(10)[::-3], range(5, 0, -2)[-1], 4 in range(0, 10, 2), range(0) == range(3, 1), list(reversed(range(1, 8, 3))), slice(1, None).indices(5)
range(1.5)
[1, 2] * -1, 2 * (1,), [1, 2] < [1, 2, 0], (1, 'a') == (1.0, 'a'), [3, 1, 3].index(3, 1), [[]] * 2
[1] + (2,)
[1] * 1.5
[1] < ['a']
[].pop()
(1,).index(2)
sorted([1, 2.5, True, -0.0, 0]), sorted('bAa', key=str.lower, reverse=True), sorted([(1, 'b'), (1, 'a'), (0, 'z')]), sorted([0.0, -1.5, -0.0, -2.5])
sorted([1, None])
max(1, 2, default=0)
{33, 1, 9, 17, 100}, set(range(20, 0, -3)), {1, 2, 3} ^ {3, 44}, {10, 2} | {18}, {5, 13, 21} & {21, 5, 8, 9}, {(1, 2), (2, 1), (0, 0)}, frozenset({1}) | {2}, {1} < {1, 2}
{1: 'a', 1.0: 'b', True: 'c'}, {'a': 1} | {'b': 2}, {'a': 1}.items() >= {('a', 1)}, {1: 2, 3: 4}.keys() - [1], list(reversed({1: 2, 3: 4}.items())), dict.fromkeys('ab')
dict([(1, 2, 3)])
dict([1])
{**[]}
dict(a=1, **{'a': 2})
(lambda a, /, b, *, c=1: 0)(1, 2, 3)
(lambda a, b, c: 0)()
(lambda a, /: 0)(a=1)
[*'ab', *(1,)], (*[1],), {*[1]}
OSError(2, 'No such file', 'x').args, str(OSError(2, 'No such file', 'x')), str(KeyError('a')), repr(ValueError(1, 2)), StopIteration(3).value, SystemExit().code
list(zip([1], [1, 2], strict=True))
next(iter(()))
isinstance(1, 1)
type(iter([])).__name__, type(len).__name__, str.upper.__name__, callable(int), repr(int.__mro__), bin(-5), ascii('数')
"""
for expression in EXPRESSIONS.strip().splitlines():
    try:
        print(repr(eval(expression)))
    except Exception as error:
        print(type(error).__name__, error)
