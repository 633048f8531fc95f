"""Contexts, special values, powers and the errors of decimals."""
import decimal
import math
from decimal import Decimal, localcontext


def attempt(*actions):
    for action in actions:
        try:
            print(repr(action()))
        except Exception as error:
            print(type(error).__name__, error)


with localcontext() as context:
    context.prec, context.rounding = 5, decimal.ROUND_UP
    print(Decimal(1) / 3, +Decimal('1.000001'), f'{Decimal("0.121"):.2f}')
print(Decimal(1) / 3, decimal.Context(prec=2).create_decimal('1.25'), decimal.getcontext().rounding)
print(Decimal(2).ln(), Decimal(1).exp(), Decimal(1000).log10(), Decimal(2).log10(), Decimal('1.05') ** Decimal('0.5'), Decimal(2) ** -2, Decimal('1.0001') ** 100000)
print(Decimal('-1.50').as_tuple(), Decimal((1, (1, 5), -1)), Decimal('0.75').as_integer_ratio(), Decimal('12e4').to_eng_string(), Decimal(' 1_000 '))
print(Decimal('100.00').normalize(), Decimal('2.5').to_integral_value(), Decimal('1.5').scaleb(2), math.floor(Decimal('-0.5')), math.sqrt(Decimal(4)))
print(Decimal('NaN') + 1, Decimal('-inf') * 2, Decimal('NaN') == Decimal('NaN'), Decimal('inf') > 10 ** 99, Decimal('1e999999') + 1, Decimal('1e-999999999') + 1)
print(hash(Decimal('0.5')) == hash(0.5), hash(Decimal('-1e30')) == hash(-10 ** 30), '%.1f %d' % (Decimal('1.25'), Decimal('7.9')), divmod(7, Decimal(2)))
attempt(lambda: Decimal('1,5'), lambda: Decimal(None), lambda: Decimal(1) / 0, lambda: Decimal(0) / 0, lambda: Decimal(1) % 0, lambda: Decimal(-1).sqrt())
attempt(lambda: Decimal('1e30').quantize(Decimal('0.01')), lambda: Decimal('1e999999') * 10, lambda: Decimal('NaN') < 1, lambda: int(Decimal('inf')))
attempt(lambda: Decimal(1).quantize(0.01), lambda: Decimal(1) * 1.5, lambda: Decimal('1e40') // 3, lambda: format(Decimal(1), 'd'))
