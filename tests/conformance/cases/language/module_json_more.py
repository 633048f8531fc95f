"""The hooks, classes and errors of JSON."""
import json
from collections import OrderedDict
from decimal import Decimal


def attempt(*actions):
    for action in actions:
        try:
            print(repr(action()))
        except Exception as error:
            print(type(error).__name__, error)


class Encoder(json.JSONEncoder):
    def default(self, value):
        return sorted(value) if isinstance(value, set) else super().default(value)


class Decoder(json.JSONDecoder):
    def __init__(self, **options):
        super().__init__(object_hook=sorted, **options)


loop = []
loop.append(loop)
attempt(lambda: json.dumps({'a': {2, 1}}, cls=Encoder, indent='\t'), lambda: Encoder().encode(Decimal(1)), lambda: json.loads('{"b": 1, "a": 2}', cls=Decoder))
attempt(lambda: json.loads('[1.10, 2, NaN]', parse_float=Decimal, parse_int=str, parse_constant=len), lambda: json.JSONDecoder().raw_decode('["é"] rest'))
attempt(lambda: json.loads('{"a": 1}', object_pairs_hook=OrderedDict), lambda: json.loads('"a\nb"', strict=False), lambda: json.dumps([[], {}], indent=0))
attempt(lambda: json.dumps({(1,): 1}), lambda: json.dumps({(1,): 1}, skipkeys=True), lambda: json.dumps({1: 1, 'a': 2}, sort_keys=True), lambda: json.dumps(loop))
attempt(lambda: json.dumps(float('inf'), allow_nan=False), lambda: json.dumps(b''), lambda: json.loads(None), lambda: json.loads('1', encoding='utf-8'))
for text in ('{"茶":\n 1 2}', '{"a" 1}', '"\\x"', '"\\u12"', '"open', '"a\tb"', '01', '-', '1.', '{"a": 1,}', '\ufeff1', 'nul'):
    attempt(lambda: json.loads(text))
try:
    json.loads('\n\n  x')
except json.decoder.JSONDecodeError as error:
    print(error.msg, error.pos, error.lineno, error.colno)
